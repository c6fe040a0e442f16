"""Any kind of array, with any strides, type and layout, gives what a plain NumPy one does."""

import tracemalloc

import numpy as np
import pytest
from conftest import KERNEL, assert_same, noise

import pixkern as pk

FILTERS = {
    "correlate": lambda image, **options: pk.correlate(image, KERNEL, extent="full", **options),
    "convolve": lambda image, **options: pk.convolve(image, KERNEL, dtype="int32", **options),
    "gaussian_blur": lambda image, **options: pk.gaussian_blur(image, 0, radius=2, **options),
    "box_blur": lambda image, **options: pk.box_blur(image, (5, 2), extent="valid", **options),
    "sobel": lambda image, **options: pk.sobel(image, "y", **options),
    "shift": lambda image, **options: pk.shift(image, 3, -2, border="wrap", **options),
}


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("shape", [(30, 41), (30, 41, 1), (30, 41, 3), (2, 30, 41, 4)])
def test_the_same_kind_comes_out(kind, name, shape):
    pixels = noise(*shape)
    image = kind.put(pixels)
    assert_same(kind.get(FILTERS[name](image)), FILTERS[name](pixels))
    assert_same(kind.get(image), pixels)


@pytest.mark.parametrize("dtype", ["uint16", "int16", "int32", "float32"])
def test_pixel_types_are_kept(kind, dtype):
    pixels = noise(9, 11, dtype=dtype)
    assert_same(kind.get(pk.shift(kind.put(pixels), 1, 0, border="wrap")), np.roll(pixels, 1, 1))


@pytest.mark.parametrize("dtype", ["float64", "float16", "int8", "bool"])
def test_other_real_types_become_float32(kind, dtype):
    pixels = noise(9, 11, dtype=dtype)
    assert_same(kind.get(pk.shift(kind.put(pixels), 0, 0)), pixels.astype(np.float32))


def test_int64_becomes_float32(mutable_kind):
    result = pk.correlate(mutable_kind.put(np.array([[1, 2**40]])), [[2]])
    assert_same(mutable_kind.get(result), np.float32([[2, 2**41]]))


def test_complex_numbers_are_refused(kind):
    with pytest.raises(TypeError, match="real numbers"):
        pk.box_blur(kind.put(np.ones((4, 4), np.complex64)), 3)


def test_a_row_comes_back_as_one(kind):
    row = kind.put(np.uint8([1, 2, 4, 8]))
    assert_same(kind.get(pk.correlate(row, [1] * 5, border="wrap")), np.uint8([19, 23, 16, 17]))
    assert_same(kind.get(pk.correlate(row[:1], [3])), np.uint8([3]))
    with pytest.raises(ValueError, match=r"image\[None\]"):
        pk.box_blur(row, 3, extent="full")


VIEWS = {
    "crop": lambda a: a[:, 3:-2, 5:-6],
    "some images": lambda a: a[::2],
    "some rows": lambda a: a[:, ::3],
    "some columns": lambda a: a[:, :, ::2],
    "some channels": lambda a: a[..., :3],
    "one channel": lambda a: a[0, :, :, 1],
    "one column": lambda a: a[0, :, 2:3, 1],
    "transposed": lambda a: a.swapaxes(1, 2),
    "images within rows": lambda a: a.swapaxes(0, 1),
}


@pytest.mark.parametrize("name", VIEWS)
def test_strides(mutable_kind, name):
    pixels, view = noise(3, 20, 31, 4), VIEWS[name]
    expected = pk.correlate(view(pixels).copy(), KERNEL)
    assert_same(mutable_kind.get(pk.correlate(view(mutable_kind.put(pixels)), KERNEL)), expected)

    canvas = mutable_kind.put(np.zeros_like(pixels))
    out = view(canvas)
    assert pk.correlate(mutable_kind.put(view(pixels)), KERNEL, out=out) is out
    view(painted := np.zeros_like(pixels))[...] = expected
    assert_same(mutable_kind.get(canvas), painted)


@pytest.mark.parametrize("axis", range(4))
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_negative_and_zero_strides(mutable_kind, axis, dtype):
    pixels, library = noise(2, 9, 12, 3, dtype=dtype), mutable_kind.library
    first = (slice(None),) * axis + (slice(1),)
    for change in (
        lambda module, a: module.flip(a, (axis,)),
        lambda module, a: module.broadcast_to(a[first], a.shape),
    ):
        result = pk.shift(change(library, mutable_kind.put(pixels)), 2, 1, border="wrap")
        assert_same(mutable_kind.get(result), np.roll(change(np, pixels), (1, 2), (1, 2)))


def test_what_else_numpy_can_hold(tmp_path):
    pixels = noise(6, 7, dtype=np.uint16)
    np.save(tmp_path / "a.npy", pixels)
    records = np.zeros(pixels.shape, [("tag", "u1"), ("value", "u2")])
    records["value"] = pixels
    for image in (
        np.load(tmp_path / "a.npy", mmap_mode="r"),
        np.frombuffer(b"?" + pixels.tobytes(), np.uint16, offset=1).reshape(pixels.shape),
        pixels.astype(">u2"),
        np.asfortranarray(pixels),
        records["value"],
        memoryview(pixels),
    ):
        result = pk.correlate(image, KERNEL)
        assert type(result) is np.ndarray and result.flags.c_contiguous and result.flags.writeable
        assert_same(result, pk.correlate(pixels, KERNEL))
    assert_same(pk.correlate(pixels.tolist(), [[1]]), pixels.astype(np.float32))


def test_a_crop_is_not_copied():
    image, out = noise(1000, 1000, 3), noise(900, 900, 3)
    image.flags.writeable = False
    tracemalloc.start()
    pk.correlate(image[50:850, 50:850], KERNEL, out=out[:800, :800])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000


@pytest.mark.parametrize(
    ("layout", "shape"),
    [("chw", (3, 20, 30)), ("nhw", (7, 20, 30)), ("nchw", (2, 5, 20, 30)), ("NCHW", (2, 1, 4, 4))],
)
def test_planes_are_filtered_one_by_one(kind, layout, shape):
    pixels = noise(*shape)
    planes = [FILTERS["correlate"](plane) for plane in pixels.reshape(-1, *shape[-2:])]
    expected = np.reshape(planes, shape[:-2] + planes[0].shape)
    assert_same(kind.get(FILTERS["correlate"](kind.put(pixels), layout=layout)), expected)


def test_planes_with_gaps(mutable_kind):
    pixels = noise(4, 5, 20, 30)
    for view in (
        lambda a: a[:, :3],
        lambda a: a[::2],
        lambda a: a[..., 2:9, 1:8],
        lambda a: a.swapaxes(1, 3),
        lambda a: a[:, :1, :, ::2],
    ):
        result = pk.correlate(view(mutable_kind.put(pixels)), KERNEL, layout="nchw")
        expected = pk.correlate(view(pixels).copy(), KERNEL, layout="nchw")
        assert_same(mutable_kind.get(result), expected)


@pytest.mark.parametrize("layout", ["chw", "nchw"])
def test_planes_that_are_interleaved_in_memory_stay_so(mutable_kind, layout):
    pixels, library = noise(*(2, 20, 30, 3)[-len(layout) :]), mutable_kind.library
    planes = library.moveaxis(mutable_kind.put(pixels), -1, -3)
    result = library.moveaxis(FILTERS["correlate"](planes, layout=layout), -3, -1)
    assert_same(mutable_kind.get(result), FILTERS["correlate"](pixels))
    assert result.is_contiguous() if mutable_kind.module == "torch" else result.flags.c_contiguous
    pk.correlate(planes, KERNEL, layout=layout, out=planes)
    assert_same(mutable_kind.get(library.moveaxis(planes, -3, -1)), pk.correlate(pixels, KERNEL))


def test_the_planes_of_an_image_share_its_sigma(kind):
    pixels, sigmas = noise(3, 2, 20, 30, dtype=np.float32), np.float32([0.5, 0, 2])
    result = kind.get(pk.gaussian_blur(kind.put(pixels), kind.put(sigmas), layout="nchw"))
    for actual, image, sigma in zip(result, pixels, sigmas, strict=True):
        expected = pk.gaussian_blur(image, sigma, layout="chw")
        np.testing.assert_allclose(actual, expected, rtol=0, atol=2 * 2e-6 * 255)


def test_planes_without_a_layout_are_told_what_to_pass(kind):
    with pytest.raises(ValueError, match=r'\(3, 480, 640\).*layout="chw".*layout="nhw"'):
        pk.gaussian_blur(kind.put(noise(3, 480, 640)), 1)
    with pytest.raises(ValueError, match='layout="nchw"'):
        pk.gaussian_blur(kind.put(noise(2, 3, 48, 64)), 1)


def test_out_may_be_the_image_and_sets_the_type(mutable_kind):
    pixels = noise(40, 50)
    image, wide = mutable_kind.put(pixels), mutable_kind.put(pixels.astype(np.int32))
    pk.sobel(image, "x", out=wide)
    assert_same(mutable_kind.get(wide), pk.sobel(pixels, "x").astype(np.int32))
    pk.correlate(image, KERNEL, out=image)
    assert_same(mutable_kind.get(image), pk.correlate(pixels, KERNEL))


def test_a_dtype_may_be_the_frameworks_own(kind):
    dtype = kind.put(np.int16([0])).dtype
    assert kind.get(pk.box_blur(kind.put(noise(4, 4)), 3, dtype=dtype)).dtype == np.int16


@pytest.mark.parametrize("shape", [(5, 7), (1500, 2001, 3), (40, 200, 300, 1)])
def test_device_sends_host_arrays_there_and_back(kind, device, shape):
    if kind.device != "cpu" and device == "cpu":
        with pytest.raises(ValueError, match="leave device out"):
            pk.correlate(kind.put(noise(*shape)), KERNEL, device=device)
    else:
        result = pk.correlate(kind.put(noise(*shape)), KERNEL, device=device)
        assert_same(kind.get(result), pk.correlate(noise(*shape), KERNEL))


def test_alpha_weights_keep_hidden_colour_out_of_a_blur():
    picture = np.uint8([[[200, 255], [10, 0], [200, 255]]])
    assert not pk.has_uniform_alpha(picture, 255) and pk.has_uniform_alpha(picture[:, ::2], 255)
    soft = pk.unpremultiply(pk.box_blur(pk.premultiply(picture, 255), 3), 255, "uint8")
    assert_same(soft, np.uint8([[[200, 85], [200, 170], [200, 85]]]))
