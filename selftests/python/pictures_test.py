# SPDX-License-Identifier: MIT
"""Pictures into tensors. The C library's tests check the conversion itself."""
import numpy as np

from rig import Test

# Four colours, and the same in BT.601, for the quarters of a picture.
RGB = np.uint8([[[191, 0, 0], [0, 191, 0]], [[0, 0, 191], [191, 191, 0]]])
YUV = np.uint8([[[65, 100, 212], [112, 72, 58]],
                [[35, 212, 114], [162, 44, 142]]])
HEIGHT, WIDTH = 48, 96


def enlarged(colours):
    return colours.repeat(HEIGHT // 2, 0).repeat(WIDTH // 2, 1)


def padded(array):
    wide = np.zeros((len(array), array.shape[1] + 6) + array.shape[2:], "u1")
    wide[:, 2:-4] = array
    return wide[:, 2:-4]


def pictures():
    rgb, yuv = enlarged(RGB), enlarged(YUV)
    y, uv = yuv[..., 0].copy(), yuv[::2, ::2, 1:].copy()
    u, v = uv[..., 0].copy(), uv[..., 1].copy()
    yuyv = np.dstack((y, yuv[:, ::2, 1:].reshape(y.shape)))
    for pixels, array in {
            "rgb": rgb, "BGR": rgb[..., ::-1].copy(),
            "rgba": np.dstack((rgb, y)),
            "bgra": np.dstack((rgb[..., ::-1], y)),
            "yuyv": yuyv, "uyvy": yuyv[..., ::-1].copy(),
            "nv12": np.append(y, uv).reshape(-1, WIDTH),
            "i420": np.append(y, [u, v]).reshape(-1, WIDTH)}.items():
        yield pixels, array
        yield pixels, padded(array)
        yield pixels, np.asfortranarray(array)
        yield pixels, array[::-1].copy()[::-1]
    yield from (("nv12", (y, uv)), ("nv12", (padded(y), uv)),
                ("i420", (y, u, v)), ("i420", (y, padded(u), padded(v))),
                ("i420", (padded(y), u, padded(v))))


class Pictures(Test):
    def setUp(self):
        super().setUp()
        self.tensor = self.net.job().inputs[0]
        self.norm = {"mean": 128, "scale": self.tensor.info.scale}

    def corners_are(self, expected):
        corners = self.tensor.array[0][[0, -1]][:, [0, -1]].astype(int) + 128
        self.assertLessEqual(abs(corners - expected).max(), 4, corners)

    def test_every_format_and_layout_shows_the_same(self):
        for index, (pixels, picture) in enumerate(pictures()):
            with self.subTest(index, pixels=pixels):
                self.tensor.array[...] = 0
                self.tensor.set_image(picture, pixels, **self.norm)
                self.corners_are(RGB)

    def test_options_and_placement(self):
        _, height, width, _ = self.tensor.info.shape
        self.tensor.set_image(enlarged(RGB), "rgb", order="bgr",
                              region=(WIDTH - 8, HEIGHT - 8, 8, 8),
                              **self.norm)
        self.corners_are(RGB[1, 1, ::-1])
        at = self.tensor.set_image(np.full((height, 4 * width), 9, np.uint8),
                                   "grey", fit="top_left", background=200,
                                   **self.norm)
        self.corners_are([[[9]], [[200]]])
        self.assertEqual(at.area[:3], (0, 0, width))
        np.testing.assert_allclose(at.to_picture([at.area]),
                                   [[0, 0, 4 * width, height]], atol=0.01)
        self.assertEqual(at.to_picture(np.zeros((0, 4))).shape, (0, 4))

    def test_a_picture_that_does_not_fit_its_format_is_refused(self):
        def zeros(*shape):
            return np.zeros(shape, np.uint8)

        for picture, pixels, words in (
                (zeros(8, 8), "rgb", (8, 8)), (zeros(8, 8, 3), "rgba", 4),
                (zeros(8, 7, 2), "yuyv", "even"),
                (zeros(8, 8), "nv12", (8, 8)),
                (zeros(6, 7), "i420", "even"), (zeros(0, 8), "grey", (0, 8)),
                ((zeros(8, 8), zeros(3, 8)), "nv12", (3, 8)),
                ((zeros(8, 8), zeros(4, 4)), "i420", "planes"),
                ((), "nv12", "planes"), (zeros(8, 8), "bayer", "bgr, ")):
            with self.subTest(words), self.refused(ValueError, words):
                self.tensor.set_image(picture, pixels)
        with self.refused(TypeError, "uint8", "float64"):
            self.tensor.set_image(np.zeros((8, 8)), "grey")
        with self.refused(ValueError, "region", "empty"):
            self.tensor.set_image(zeros(8, 8), "grey", region=(0, 0, 0, 0))
        with self.refused(OSError, "region"):
            self.tensor.set_image(zeros(8, 8), "grey", region=(4, 4, 8, 8))
