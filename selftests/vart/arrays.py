# SPDX-License-Identifier: MIT
"""The programs of programs.py that pass every kind of array."""
import ctypes

import numpy as np


def same(these, those):
    return len(these) == len(those) and all(map(np.array_equal, these, those))


def to_floats(arrays, tensors):
    return [x * np.float32(2.0 ** -t.get_attr("fix_point"))
            for x, t in zip(arrays, tensors)]


def filled(view, x):
    view[...] = x
    return view


def cropped(x):
    larger = np.full([size + 2 for size in x.shape], 99, x.dtype)
    return filled(larger[(slice(1, -1),) * x.ndim], x)


def unaligned(x):
    return filled(np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), 1), x)


# Each gives a new array with the same elements.
LAYOUTS = {
    "cropped": cropped,
    "mirrored": lambda x: np.flip(np.flip(x).copy()),
    "Fortran": lambda x: np.array(x, order="F"),
    "strided": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "big-endian": lambda x: x.astype(x.dtype.newbyteorder(">")),
    "little-endian": lambda x: x.copy().view(x.dtype.newbyteorder("<")),
    "unaligned": unaligned,
    "flat": lambda x: x.flatten(),
    "flat and strided": lambda x: np.repeat(x, 2)[::2],
}


def execute(case, inputs, outputs, **options):
    job = case.runner.execute_async(inputs, outputs, **options)
    assert case.runner.wait(job) == 0
    return outputs


def check_layouts(case, inputs, expected):
    floats = (to_floats(inputs, case.runner.get_input_tensors()),
              to_floats(expected, case.runner.get_output_tensors()))
    for ins, outs in (inputs, expected), floats:
        for name, lay_out in LAYOUTS.items():
            got = execute(case, [lay_out(x) for x in ins],
                          [lay_out(np.zeros_like(x)) for x in outs])
            assert same([x.ravel() for x in got],
                        [x.ravel() for x in outs]), (name, ins[0].dtype)


def layouts(case):
    check_layouts(case, case.inputs, case.expected)
    frozen = [np.frombuffer(x.tobytes(), np.int8) for x in case.inputs]
    assert same(case.run(inputs=frozen), case.expected)
    plain = [(ctypes.c_int8 * x.size)(*x.flat) for x in case.inputs]
    assert same(case.run(inputs=plain), case.expected)
    sevens = [np.broadcast_to(np.int8(7), x.shape) for x in case.inputs]
    assert same(case.run(inputs=sevens),
                case.run(inputs=[x.copy() for x in sevens]))

    outputs = execute(case, case.inputs, [cropped(x) for x in case.outputs()])
    for x in outputs:
        assert (filled(x, 99).base == 99).all()


def batches(case):
    frames = [[np.roll(x, n) for x in case.inputs] for n in range(3)]
    results = [case.run(inputs=frame) for frame in frames]
    assert not same(results[0], results[1])
    inputs = [np.concatenate(rows) for rows in zip(*frames)]
    wanted = [np.concatenate(rows) for rows in zip(*results)]

    for dynamic in False, True:
        assert same(execute(case, inputs, [np.zeros_like(x) for x in wanted],
                            enable_dynamic_array=dynamic), wanted)
    check_layouts(case, inputs, wanted)

    # The rows that no input is for keep their contents.
    spare = execute(case, [x[:2] for x in inputs],
                    [np.full_like(x, 5, order="F") for x in wanted])
    assert same([x[:2] for x in spare], [x[:2] for x in wanted])
    assert all((x[2] == 5).all() for x in spare)


def habits(case):
    """Each of these is odd, and is right with AMD's runner."""
    first = execute(case, case.inputs, case.outputs()[:1])
    assert same(first, case.expected[:1])

    outputs = case.outputs()
    execute(case, tuple(x[0] for x in case.inputs), outputs[0])
    assert same(outputs[:1], case.expected[:1])

    outputs = case.outputs()
    execute(case, [x.transpose(0, 3, 1, 2) for x in case.inputs],
            [x.T for x in outputs])
    assert same(outputs, case.expected)

    roomy = execute(case, case.inputs,
                    [np.concatenate([x, x]) for x in case.outputs()])
    assert same([x[:1] for x in roomy], case.expected)


def refusals(case):
    def refused(why, inputs=case.inputs, outputs=None):
        try:
            execute(case, inputs,
                    case.outputs() if outputs is None else outputs)
        except RuntimeError as error:
            assert why in str(error), error
        else:
            raise AssertionError(f"no exception for: {why}")

    def first(arrays, change):
        return [change(arrays[0])] + arrays[1:]

    name = case.runner.get_input_tensors()[0].name
    refused(f"input '{name}' has the shape (1,)",
            first(case.inputs, lambda x: x.ravel()[:1]))
    for why, change in [
        ("has the shape", lambda x: x[:, 1:].copy()),
        ("has the shape", lambda x: x[:0]),
        ("has the shape", lambda x: np.repeat(x, 2, 2)),
        ("is a list, not an array", lambda x: x.tolist()),
        ("is a NoneType", lambda x: None),
        ("holds uint8", lambda x: x.tobytes()),
        *((f"holds {np.dtype(t)}", lambda x, t=t: x.astype(t))
          for t in "d B e h i ? F O M8[s]".split()),
    ]:
        refused(why, first(case.inputs, change))
        refused(why, outputs=first(case.outputs(), change))

    refused("which is 3, but it has 1", case.inputs[:1])
    refused("which is 3, but it has 4", case.inputs + case.inputs[:1])
    refused("which is 4, but it has 0", outputs=[])
    refused("which is 4, but it has 8", outputs=case.outputs() * 2)
    refused("not a list", None)
    refused("read-only", outputs=first(
        case.outputs(), lambda x: np.frombuffer(x.tobytes(), np.int8)))
    refused("share memory", outputs=first(
        case.outputs(),
        lambda x: np.lib.stride_tricks.as_strided(x, strides=[0] * x.ndim)))

    doubled = [np.concatenate([x, x]) for x in case.inputs]
    refused("the inputs hold a batch of 2", doubled)
    refused("the first input holds a batch of 2",
            doubled[:1] + case.inputs[1:])
    case.check()
