# SPDX-License-Identifier: MIT
"""Models, the arrays that go in and come out, and views of tensors."""
import errno
import gc
import os
import pathlib
import pickle

import numpy as np

import accelq
from rig import Test, network, real


class Run(Test):
    def test_every_kind_of_array_gives_the_reference(self):
        model = accelq.Model(self.net.path, priority=255)
        self.assertEqual(model.info.priority, 255)
        stored = self.net.input
        reals = stored * np.float32(model.inputs[0].scale)
        unaligned = np.frombuffer(b"x" + reals.tobytes(), np.float32, offset=1)
        arrays = [stored, reals, reals[0], reals.tolist(),
                  np.asfortranarray(stored), np.asfortranarray(reals),
                  reals[:, ::-1].copy()[:, ::-1],
                  np.repeat(reals, 2, axis=2)[:, :, ::2],
                  unaligned.reshape(reals.shape),
                  pickle.loads(pickle.dumps(stored)),
                  pickle.loads(pickle.dumps(reals)),
                  *(reals.astype(t) for t in ("f2", ">f4", "f8", ">f8", "g"))]
        for index, array in enumerate(arrays):
            with self.subTest(index):
                model.run(np.zeros_like(stored))
                self.right(model.run(array))

    def test_outputs_have_names_and_are_the_callers(self):
        net = network("many")
        model = accelq.Model(pathlib.Path(net.path).read_bytes(), subgraph=0)
        by_name = dict(reversed(list(zip(model.inputs.names, net.inputs))))
        outputs = model.run(by_name)
        model.run(*(np.zeros_like(array) for array in net.inputs))
        self.right(outputs, net)
        copy = pickle.loads(pickle.dumps(outputs))
        self.right([copy[info.name] for info in model.outputs], net)
        with self.refused(KeyError, "nothing", model.outputs.names[2]):
            outputs["nothing"]
        with self.refused(ValueError, model.inputs.names[1], "nothing"):
            model.run({"nothing": net.input})
        with self.refused(TypeError, model.inputs.names[1], "got 1"):
            model.run(net.input)

    def test_the_whole_graph_runs(self):
        net = network("chain")
        self.right(accelq.Model(pathlib.Path(net.path)).run(net.input), net)

    def test_layers_are_the_calls(self):
        net = network("layered")
        self.right(accelq.Model(net.path, layers=True).run(net.input), net)
        with self.refused(accelq.Error, "no code for each layer"):
            accelq.Model(self.net.path, layers=True)

    def test_a_wrong_array_is_refused(self):
        model = accelq.Model(self.net.path)
        good = self.net.input
        for bad in good.ravel(), good[:, 1:], good.transpose(0, 3, 1, 2), 1:
            with self.refused(ValueError, good.shape, np.shape(bad)):
                model.run(bad)
        for kind in "complex64", "object":
            with self.refused(TypeError, "real numbers", kind):
                model.run(good.astype(kind))
        self.right(model.run(good))

    def test_bad_options_name_their_cause(self):
        path = self.net.path
        with self.refused(FileNotFoundError, "/nothing"):
            accelq.Model("/nothing")
        with self.refused(FileNotFoundError, "/dev/accelq7"):
            accelq.Device("/dev/accelq7")
        for kind, words, options in (
                (accelq.Error, "256", {"priority": 256}),
                (ValueError, "priority", {"priority": -1}),
                (TypeError, "priority", {"priority": "high"}),
                (ValueError, "cores", {"cores": 1 << 32}),
                (accelq.Error, "core", {"cores": 1 << 8}),
                (ValueError, "null", {"name": "a\0b"}),
                (accelq.Error, "subgraph 1", {"subgraph": 1})):
            with self.subTest(options), self.refused(kind, words):
                accelq.Model(path, **options)
        with self.assertRaises(accelq.Error) as caught:
            accelq.Model(b"no model")
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).errno,
                         errno.ENOEXEC)

    def test_the_environment_gives_the_defaults(self):
        os.environ["ACCELQ_PRIORITY"] = "7, eye=200"
        self.addCleanup(os.environ.pop, "ACCELQ_PRIORITY")
        for options, priority in (({}, 7), ({"name": "eye"}, 200),
                                  ({"priority": 0}, 0)):
            self.assertEqual(
                accelq.Model(self.net.path, **options).info.priority, priority)

    def test_a_description_is_what_a_load_shows(self):
        for name in "many", "chain", "old":
            for subgraph in None, network(name).last:
                path = network(name).path
                model = accelq.Model(path, subgraph=subgraph)
                self.assertEqual(
                    accelq.describe(path, subgraph=subgraph),
                    (model.info.fingerprint, model.info.num_subgraphs,
                     model.inputs, model.outputs))
        with self.refused(accelq.Error, path, "subgraph 1"):
            accelq.describe(path, subgraph=1)

    def test_mnist_reads_a_digit(self):
        model = accelq.Model(real("models/mnist_tf2_pynq.B4096.isa1.xmodel"))
        digit = np.fromfile(real("images/mnist_0_label7.pgm"), np.uint8)[-784:]
        scores, = model.run(digit.reshape(28, 28) / 255)
        self.assertEqual(scores.argmax(), 7)
        self.assertAlmostEqual(scores.sum(), 1, 5)


class Tensors(Test):
    def test_numbers_are_normalised_truncated_and_saturated(self):
        tensor = self.net.job().inputs[0]
        shape, step = tensor.info.shape, tensor.info.scale
        values = np.resize([1.9 * step, -1.9 * step, 1e300, -np.inf, np.nan],
                           shape)
        tensor.write(values)
        self.same(tensor.array,
                  np.resize(np.int8([1, -1, 127, -128, 0]), shape))
        for kind in np.uint8, np.int64, bool:
            tensor.write(np.ones(shape, kind))
            self.same(tensor.read(), np.ones(shape, np.float32))
        for kind in np.uint8, np.int8, float:
            tensor.write(np.full(shape, 100, kind), mean=(90, 100, 120),
                         scale=step)
            self.same(tensor.array, np.resize(np.int8([10, 0, -20]), shape))
        with self.refused(ValueError, "have 2 and 3"):
            tensor.write(values, mean=(1, 2), scale=(1, 2, 3))

    def test_views_are_what_the_dpu_reads_and_writes(self):
        for net in network("many"), network("old"):
            job = accelq.Model(net.path, subgraph=0).job()
            ins = [tensor.array for tensor in job.inputs]
            outs = [tensor.array for tensor in job.outputs]
            job.run()
            for view, array in zip(ins, net.inputs):
                view[...] = array
            job.run()
            for view, array in zip(outs, net.outputs):
                self.same(view, array)

    def test_views_outlive_everything(self):
        for subgraph, expected in ((0, self.net.outputs),
                                   (None, self.net.reals)):
            with accelq.Model(self.net.path, subgraph=subgraph) as model:
                with model.job() as job:
                    job.write(self.net.input)
                    job.run()
                    view = job.outputs[0].array[0]
            with self.refused(ValueError, "job is closed"):
                job.outputs[0].read()
            with self.refused(ValueError, "model is closed"):
                model.run(self.net.input)
            del model, job
            gc.collect()
            accelq.Model(self.net.path).run(np.zeros_like(self.net.input))
            self.same(view, expected[0][0])

    def test_the_last_reference_releases_all(self):
        def resources():
            with open("/proc/self/maps") as maps:
                return (maps.read().count("dmabuf"),
                        len(os.listdir("/proc/self/fd")))

        self.net.job().run()
        gc.collect()
        gc.disable()
        self.addCleanup(gc.enable)
        before = resources()
        model = accelq.Model(self.net.path, device=accelq.Device())
        model.run(self.net.input)
        view = model.job().inputs[0].array
        self.assertGreater(resources(), before)
        del model, view
        self.assertEqual(resources(), before)

    def test_a_dma_buf_joins_two_jobs(self):
        net = network("chain")
        first = net.job()
        second = accelq.Model(net.path, subgraph=1).job()
        earlier = second.inputs[0].array
        earlier[...] = 5
        fd, offset = first.outputs[0].export_dmabuf()
        with self.refused(accelq.Error, "do not fit in a buffer"):
            second.inputs[0].import_dmabuf(fd, 1 << 30)
        second.inputs[0].import_dmabuf(fd, offset)
        os.close(fd)
        accelq.submit_all([first, second])
        accelq.wait_all([first, second])
        self.right(second.read(), net)
        self.same(second.inputs[0].array, first.outputs[0].array)
        self.same(earlier, np.full_like(earlier, 5))
