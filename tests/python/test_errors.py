"""Bad calls raise the fitting built-in exception, with the cause and the way out."""

import numpy as np
import pytest
from conftest import KERNEL, noise

import pixkern as pk

IMAGE = noise(8, 9)


@pytest.mark.parametrize(
    ("image", "error", "words"),
    [
        (np.zeros((0, 4)), ValueError, "empty"),
        (np.zeros((4, 4, 0), np.uint8), ValueError, "0 channels"),
        (np.uint8(3), ValueError, "1 to 4 axes"),
        (np.zeros((1,) * 5), ValueError, "1 to 4 axes"),
        ([[1, 2], [3]], ValueError, "inhomogeneous"),
        ("photo.jpg", TypeError, "real numbers"),
        (None, TypeError, "real numbers"),
        (np.ma.masked_equal([[1, 2]], 1), TypeError, "filled"),
        (np.broadcast_to(np.uint8(0), (1 << 24, 1 << 23)), MemoryError, "allocate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_images(image, error, words):
    with pytest.raises(error, match=words):
        pk.correlate(image, KERNEL)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"mode": "wrap"}, TypeError, "correlate: there is no option 'mode'.*border"),
        ({"border": "edge"}, ValueError, "border is 'edge'; use one of.*'replicate'"),
        ({"border": 1}, TypeError, "border is 1; use one of 'constant'"),
        ({"fill": "red"}, TypeError, "fill is 'red'; use a number"),
        ({"fill": 256}, ValueError, "the fill 256 does not fit"),
        ({"extent": "half"}, ValueError, "'valid'"),
        ({"dtype": float}, TypeError, "dtype is 'float64'; use one of.*'float32'"),
        ({"layout": "whc"}, ValueError, "'nchw'"),
        ({"layout": "chw"}, ValueError, r"3 axes.*\(8, 9\)"),
        ({"device": "gpu"}, ValueError, "names no device"),
        ({"device": "\ud800"}, ValueError, "names no device"),
        ({"device": "cuda:99"}, RuntimeError, "cuda:99 is not available"),
        ({"out": noise(9, 8)}, ValueError, r"\(9, 8\) but the result has \(8, 9\)"),
        ({"out": np.zeros((8, 9))}, TypeError, "out has the dtype float64"),
        ({"out": noise(8, 9), "dtype": "int16"}, TypeError, "dtype is int16"),
        ({"out": np.broadcast_to(IMAGE, (8, 9))}, ValueError, "read-only"),
        ({"out": IMAGE.tolist()}, TypeError, "out has the type list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_options(options, error, words):
    with pytest.raises(error, match=words):
        pk.correlate(IMAGE, KERNEL, **options)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "words"),
    [
        (pk.gaussian_blur, [-1], ValueError, "gaussian_blur: sigma is -1"),
        (pk.gaussian_blur, [None], TypeError, "sigma is None"),
        (pk.gaussian_blur, [(1, 2)], ValueError, r"2 values for the shape \(8, 9\)"),
        (pk.box_blur, [2.5], TypeError, "size is 2.5; use a whole number"),
        (pk.box_blur, [(1, 2, 3)], TypeError, r"size is \[1, 2, 3\]"),
        (pk.box_blur, [2**40], ValueError, "out of range"),
        (pk.sobel, [0], TypeError, "axis is 0"),
        (pk.sobel, ["z"], ValueError, "'x', 'y'"),
        (pk.shift, [float("nan"), 0], ValueError, "dx is nan"),
    ],
)
def test_arguments(function, arguments, error, words):
    with pytest.raises(error, match=words):
        function(IMAGE, *arguments)


def test_an_empty_array_of_any_kind(kind):
    with pytest.raises(ValueError, match="empty"):
        pk.box_blur(kind.put(noise(0, 5)), 3)


def test_out_must_be_of_the_images_kind(kind):
    image = kind.put(IMAGE)
    with pytest.raises(TypeError, match="out"):
        pk.box_blur(image, 3, out=[] if kind.module == "numpy" else IMAGE.copy())
