"""The bilateral filter with guides and planes, in each kind of array."""

import numpy as np
import pytest
from conftest import assert_same, kind_named, noise
from hypothesis import given
from hypothesis import strategies as st

import pixkern as pk

BORDERS = ["constant", "replicate", "reflect", "mirror", "wrap"]
#: Each image layout with those that its guide may have.
LAYOUTS = [
    *[("hw", "hw"), ("hw", "hwc"), ("hwc", "hw"), ("hwc", "hwc"), ("chw", "hw"), ("chw", "chw")],
    *[("nhw", "nhw"), ("nhw", "nhwc"), ("nhwc", "nhw"), ("nchw", "nhw"), ("nchw", "nchw")],
]


def defined(image, guide, sigma_space, sigma_range, radius):
    """For (N, H, W, C), with l2 and the mirror border."""
    margin, (height, width) = [(0, 0), (radius, radius), (radius, radius), (0, 0)], image.shape[1:3]
    values, keys = (np.pad(array.astype(float), margin, "reflect") for array in (image, guide))
    sums, total = 0, 0
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        there = np.s_[:, y : y + height, x : x + width]
        space = ((x - radius) ** 2 + (y - radius) ** 2) / sigma_space**2
        colour = ((keys[there] - guide) ** 2).sum(-1, keepdims=True) / sigma_range**2
        weight = np.exp(-(space + colour) / 2)
        sums, total = sums + weight * values[there], total + weight
    return sums / total


def arranged(pixels, layout):
    return np.ascontiguousarray(np.einsum(f"nhwc->{layout}", pixels))


def noise_for(layout, channels, dtype):
    return noise(2 if "n" in layout else 1, 21, 30, channels if "c" in layout else 1, dtype=dtype)


def assert_close(actual, expected):
    assert actual.dtype == np.float32 and actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=255e-5)


@pytest.mark.parametrize(("layout", "guide_layout"), LAYOUTS)
def test_layouts(kind, layout, guide_layout):
    image, guide = noise_for(layout, 3, np.float32), noise_for(guide_layout, 4, np.uint8)[:, ::-1]
    pixels, keys = kind.put(arranged(image, layout)), kind.put(arranged(guide, guide_layout))
    alone = pk.bilateral(pixels, 1.5, 70, layout=layout)
    assert_close(kind.get(alone), arranged(defined(image, image, 1.5, 70, 3), layout))
    guided = pk.bilateral(pixels, 1.5, 70, radius=2, guide=keys, layout=layout)
    assert_close(kind.get(guided), arranged(defined(image, guide, 1.5, 70, 2), layout))


def test_strided_arrays_other_types_and_out(mutable_kind):
    image, guide = noise(1, 20, 30, 3, dtype=np.float32), noise(1, 20, 60, 2, dtype=np.float64)
    expected = defined(image, guide[:, :, ::2], 1, 50, 2)[0].transpose(2, 0, 1)
    planes = mutable_kind.put(image[0]).swapaxes(0, 2).swapaxes(1, 2)
    keys = mutable_kind.put(arranged(guide, "chw"))[..., ::2]
    assert_close(mutable_kind.get(pk.bilateral(planes, 1, 50, guide=keys, layout="chw")), expected)
    assert pk.bilateral(planes, 1, 50, guide=keys, layout="chw", out=planes) is planes
    assert_close(mutable_kind.get(planes), expected)


def test_host_arrays_travel_with_their_guide(device):
    image, guide = noise(3, 900, 700, dtype=np.float32), noise(900, 700, dtype=np.int16)
    options = {"guide": guide, "layout": "chw"}
    expected = pk.bilateral(image, 1, 50, **options)
    assert_close(pk.bilateral(image, 1, 50, device=device, **options), expected)


def test_channelwise_takes_any_number_of_planes():
    image = noise(7, 20, 30)
    expected = np.stack([pk.bilateral(plane, 1, 40) for plane in image])
    assert_same(pk.bilateral(image, 1, 40, distance="channelwise", layout="chw"), expected)


def test_missing_data():
    depth = np.uint16([[1000, 0, 0, 3000]])
    assert_same(pk.bilateral(depth, 2, 1e4, radius=1, missing=0), depth)
    filled = pk.bilateral(depth, 2, 5, guide=[[10, 10, 10, 90]], missing=0, fill_missing=np.True_)
    assert_same(filled, np.uint16([[1000, 1000, 1000, 3000]]))
    assert_same(pk.bilateral([1, np.nan, 1], 1, 1, missing=None), np.float32([1, np.nan, 1]))


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize(("radius", "sigma_range"), [(1, 75), (2, 2), (4, 30), (7, 150), (15, 50)])
def test_disc_with_l1_is_opencvs(device, channels, radius, sigma_range):
    cv2 = pytest.importorskip("cv2")
    image = pk.box_blur(noise(97, 131, *channels), 2)
    ours = pk.bilateral(
        image, 3, sigma_range, radius=radius, window="disc", distance="l1", device=device
    )
    theirs = cv2.bilateralFilter(image, 2 * radius + 1, sigma_range, 3)
    assert np.abs(ours.astype(int) - theirs).max() <= 1


@pytest.mark.parametrize("name", ["jax-cpu", "jax-cuda"])
def test_jax_traces_the_image_or_the_guide(name):
    kind = kind_named(name)
    image, guide = noise(2, 20, 30, 1, dtype=np.float32), noise(2, 20, 30, 3)
    pixels, keys, jax = kind.put(image), kind.put(guide), kind.library

    def smooth(pixels, keys):
        return pk.bilateral(pixels, 1, 50, guide=keys)

    for result in (
        jax.jit(smooth)(pixels, keys),
        jax.vmap(smooth)(pixels, keys),
        jax.jit(lambda pixels: smooth(pixels, keys))(pixels),
        jax.jit(lambda pixels: smooth(pixels, guide))(pixels),
        jax.jit(lambda keys: smooth(pixels, keys))(keys),
    ):
        assert_close(kind.get(result), defined(image, guide, 1, 50, 2))


@given(
    layouts=st.sampled_from(LAYOUTS),
    border=st.sampled_from(BORDERS),
    radius=st.integers(0, 12),
    guiding=st.sampled_from([None, "dask", "numpy"]),
    fill_missing=st.booleans(),
    data=st.data(),
)
def test_dask_tiles_give_what_one_call_does(layouts, border, radius, guiding, fill_missing, data):
    da = pytest.importorskip("dask.array")
    image = arranged(noise_for(layouts[0], 3, np.float32) // 16, layouts[0])
    guide = arranged(noise_for(layouts[1], 2, np.uint8) // 16, layouts[1]) if guiding else None

    def cut(array):
        return da.from_array(array, [data.draw(st.integers(1, size)) for size in array.shape])

    options = {"radius": radius, "border": border, "missing": 0, "fill_missing": fill_missing}
    options["layout"] = layouts[0]
    keys = cut(guide) if guiding == "dask" else guide
    lazy = pk.dask.map_tiles(pk.bilateral, cut(image), 4, 5, guide=keys, **options)
    expected = pk.bilateral(image, 4, 5, guide=guide, **options)
    assert_close(lazy.compute(scheduler="synchronous"), expected)


@pytest.mark.parametrize(
    ("error", "words", "options"),
    [
        (ValueError, "sigma_range is 0", {"sigma_range": 0}),
        (TypeError, "sigma_space is None", {"sigma_space": None}),
        (ValueError, "the radius is 256", {"radius": 256}),
        (ValueError, "'square', 'disc'", {"window": "round"}),
        (ValueError, "missing value 0.5 does not fit", {"missing": 0.5}),
        (ValueError, r"guide has the shape \(9, 8\)", {"guide": noise(9, 8)}),
        (ValueError, "only the axis of channels", {"guide": noise(1, 8, 9, 3)}),
        (ValueError, "one batch", {"image": noise(1, 8, 9, 3), "guide": noise(3, 8, 9)}),
        (ValueError, "cannot pair", {"guide": noise(8, 9, 2), "distance": "channelwise"}),
        (ValueError, 'pass distance="channelwise"', {"layout": "chw"}),
        (TypeError, "convert the image to float32", {"out": noise(8, 9, 3, dtype=np.float32)}),
        (TypeError, "fill_missing is 1000", {"fill_missing": 1000}),
        (ValueError, "guide: .* 9 channels", {"guide": noise(3, 8, 9)}),
        (TypeError, "no extent", {"extent": "valid"}),
    ],
)
def test_errors_name_the_cause(error, words, options):
    with pytest.raises(error, match=f"^bilateral: .*{words}"):
        pk.bilateral(**{"image": noise(8, 9, 3), "sigma_space": 1, "sigma_range": 9, **options})


def test_a_guide_is_of_the_images_kind_and_only_for_this_filter():
    with pytest.raises(TypeError, match="only bilateral takes a guide"):
        pk.box_blur(noise(8, 9), 3, guide=noise(8, 9))
    with pytest.raises(TypeError, match="the guide has the type ndarray"):
        pk.bilateral(kind_named("torch-cpu").put(noise(8, 9)), 1, 1, guide=noise(8, 9))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_missing_value_is_rounded_as_the_image_is(dtype):
    torch = kind_named("torch-cpu").library
    image = torch.tensor([1, -9999, 1], dtype=getattr(torch, dtype))
    assert torch.equal(pk.bilateral(image, 1, 1e5, missing=-9999), image.float())


def test_a_sigma_with_a_gradient_is_refused():
    torch = kind_named("torch-cpu").library
    with pytest.raises(ValueError, match="no gradients"):
        pk.bilateral(torch.ones(4, 4), 1, torch.tensor(2.0, requires_grad=True))
