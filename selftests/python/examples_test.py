# SPDX-License-Identifier: MIT
"""The programs of python/examples."""
import contextlib
import io
import runpy
import sys
import textwrap
from unittest import mock

import numpy as np

from rig import HERE, Test, network, real


def lines_of(example, *arguments):
    with mock.patch.object(sys, "argv", [example, *arguments]):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            runpy.run_path(f"{HERE}/{example}", run_name="__main__")
    print(textwrap.indent(printed.getvalue(), "# "), end="")
    return printed.getvalue().splitlines()


class Examples(Test):
    def test_yolox_finds_the_ball_where_a_kv260_did(self):
        ball, *others = np.loadtxt(lines_of(
            "yolox.py", real("models/yolox_nano.B4096.isa1.xmodel"),
            real("images/orange_ball.JPEG")), ndmin=2)
        self.assertEqual(ball[5], 49)
        # A pixel that rounds the other way can move the score's logit by one
        # step, which is 0.06 here.
        self.assertAlmostEqual(ball[0], 0.5618, delta=0.07)
        self.assertEqual([box[5] for box in others], [60])
        np.testing.assert_allclose(ball[1:5], [458.1, 125.8, 821.9, 489.6],
                                   atol=1)

    def test_two_models_meet_their_deadlines(self):
        slow, fast = sorted(lines_of("two_models.py", self.net.path,
                                     network("old").path), reverse=True)
        self.assertRegex(fast, r"^fast: 20 frames, 0 late, class \d+$")
        self.assertRegex(slow, r"^slow: 4 frames, 0 late, class \d+$")
