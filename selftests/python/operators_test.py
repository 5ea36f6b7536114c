# SPDX-License-Identifier: MIT
"""Custom operators in Python."""
import numpy as np

import accelq
from rig import Test, real


class Operators(Test):
    def model(self, function):
        return accelq.Model(self.net.path, operators={"fix2float": function})

    def test_one_replaces_a_built_in(self):
        seen = []

        def double(op, stored):
            seen.append((op, stored))
            return stored * (2.0 * op.inputs[0].scale)

        model = self.model(double)
        self.same(model.run(self.net.input)[0], 2 * self.net.reals[0])
        op, stored = seen[0]
        self.assertEqual((op.type, op.input_args, op.output),
                         ("fix2float", ("input",), model.outputs[0]))
        self.assertEqual(op.attrs["fix_point"], [op.inputs[0].fix_point])
        model.close()
        self.same(stored, self.net.outputs[0])

    def test_an_exception_fails_only_its_run(self):
        divisors = [1, 0]
        model = self.model(lambda op, x: x * (op.inputs[0].scale
                                              / divisors.pop()))
        with self.refused(accelq.Error, "fix2float", "Zero") as caught:
            model.run(self.net.input)
        self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)
        self.right(model.run(self.net.input))

    def test_a_wrong_result_is_refused(self):
        with self.refused(accelq.Error, self.net.reals[0].shape, (2,)):
            self.model(lambda op, x: [1, 2]).run(self.net.input)
        with self.refused(TypeError, "fix2float", "not callable"):
            self.model(None)

    def test_amds_sample_runs_with_its_own_layer(self):
        path = real("models/mnist_custom_op_vai30.B4096.isa1.xmodel")
        with self.refused(accelq.Error, "Mylayer", "not built in"):
            accelq.Model(path)
        model = accelq.Model(path, operators={
            "Mylayer": lambda op, x, slope: np.where(x < 0, x * slope, x)})
        self.assertEqual(accelq.describe(path).outputs, model.outputs)
        digit = np.fromfile(real("inputs/mnist0.fp-2.bin"), np.int8)
        self.assertEqual(model.run(digit.reshape(28, 28))[0].argmax(), 7)
