"""match_template against its definition, in each layout and kind of array."""

import numpy as np
import pytest
from conftest import assert_same, kind_named, noise, require
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import pixkern as pk

SCORES = ["cc", "ncc", "zcc", "zncc", "ssd", "nssd"]
EXTENTS = ["valid", "same", "full"]
IMAGE, TEMPLATE, MASK = noise(2, 14, 17, 3), noise(1, 4, 5, 3), noise(4, 5) > 80
GREY, PATCH = IMAGE[0, ..., 0], TEMPLATE[0, ..., 0]


def defined(image, template, score="zncc", extent="valid", mask=None):
    """In float64, for (N, H, W, C) and (h, w, C)."""
    sides = template.shape[:2]
    margins = {
        "valid": [(0, 0), (0, 0)],
        "same": [(side // 2, (side - 1) // 2) for side in sides],
        "full": [(side - 1, side - 1) for side in sides],
    }
    padded = np.pad(image.astype(float), [(0, 0), *margins[extent], (0, 0)])
    kept = np.ones(sides, bool) if mask is None else mask != 0
    windows, taps = sliding_window_view(padded, sides, (1, 2))[..., kept], 1.0 * template[kept].T
    if score.startswith("z"):
        windows, taps = (each - each.mean(-1, keepdims=True) for each in (windows, taps))
    sums = ((windows - taps) ** 2 if score.endswith("ssd") else windows * taps).sum((-2, -1))
    if "n" not in score:
        return sums
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(sums == 0, 0, sums / np.sqrt((windows**2).sum((-2, -1)) * (taps**2).sum()))


EXPECTED = defined(IMAGE[:1, ..., :1], PATCH[..., None], mask=MASK)[0]


def arranged(batch, layout):
    """From (N, H, W, C), with the first image or channel where the layout has no axis for them."""
    kept = batch[tuple(slice(None) if axis in layout else 0 for axis in "nhwc")]
    return np.einsum(f"{''.join(a for a in 'nhwc' if a in layout)}->{layout}", kept).copy()


def assert_close(actual, expected):
    assert (actual.dtype, actual.shape) == (np.float32, np.shape(expected))
    largest = np.max(np.abs(expected), initial=1, where=np.isfinite(expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * largest)


def test_worked_cases(device):
    def match(image, template, **options):
        return pk.match_template(image, template, device=device, **options)

    dot, sparse = np.pad([[1]], 1), np.pad([[1, 1, 0, 0, 1]], [(1, 2), (0, 0)])
    assert_close(match(sparse, dot), [[0.661438, -0.125, -0.125], [-0.188982, -0.125, -0.125]])
    dense = [
        [1, 2, 1.5, 4.1, 3.6],
        [0.2, 3.2, 2.5, 1.5, 10],
        [5, 6.8, 0.5, 4.1, 1.1],
        [7.1, 4.2, 2.2, 8.7, 10],
    ]
    scores = [[0.116596, -0.081212, -0.223418], [0.495368, -0.468199, -0.039135]]
    assert_close(match(dense, dot), scores)
    for mask in (None, [1, 1, 1]):
        assert_close(match([5, 5, 5, 1, 2, 3], [1, 2, 3], mask=mask), [0, -0.866025, -0.720577, 1])
    for offset in (0, 1e4, 1e6):
        result = match(np.add([0.0, 1, 0, 2, 0, 1], offset), np.add([0.0, 2, 0], offset))
        assert_close(result, [1, -0.866025, 1, -0.866025])


@pytest.mark.parametrize("score", SCORES)
def test_scores_extents_and_masks(device, score):
    for extent in EXTENTS:
        for mask in (None, MASK):
            options = {"score": score, "extent": extent, "mask": mask}
            result = pk.match_template(IMAGE, TEMPLATE[0], device=device, **options)
            assert_close(result, defined(IMAGE, TEMPLATE[0], **options))


def test_opencv_agrees():
    cv2 = pytest.importorskip("cv2")
    names = ["CCORR", "CCORR_NORMED", "CCOEFF", "CCOEFF_NORMED", "SQDIFF", "SQDIFF_NORMED"]
    image = IMAGE[0] // 2 + 100  # OpenCV caps nssd at 1.
    for score, name in zip(SCORES, names, strict=True):
        for mask in (None, MASK.astype(np.uint8)):
            theirs = cv2.matchTemplate(image, TEMPLATE[0], getattr(cv2, f"TM_{name}"), mask=mask)
            assert_close(pk.match_template(image, TEMPLATE[0], score=score, mask=mask), theirs)


@pytest.mark.parametrize("layout", ["hw", "hwc", "nhwc", "chw", "nchw", "nhw"])
def test_layouts(kind, layout):
    channels = 3 if "c" in layout else 1
    expected = defined(IMAGE[..., :channels], TEMPLATE[0, ..., :channels], mask=MASK)
    image, template = kind.put(arranged(IMAGE, layout)), arranged(TEMPLATE, layout.lstrip("n"))
    for put in (kind.put, np.asarray, np.ndarray.tolist):
        result = pk.match_template(image, put(template), mask=put(MASK), layout=layout)
        assert_close(kind.get(result), expected if "n" in layout else expected[0])


@pytest.mark.parametrize("layout", ["hwc", "nhwc", "chw", "nchw"])
def test_one_channel_needs_no_axis(layout):
    image, template = arranged(IMAGE[:1, ..., :1], layout), TEMPLATE[..., :1]
    for axes in ("hw", layout.lstrip("n")):
        mask = arranged(MASK[None, ..., None], axes)
        result = pk.match_template(image, arranged(template, axes), mask=mask, layout=layout)
        assert_close(result, EXPECTED[None] if "n" in layout else EXPECTED)


def test_planes_may_be_interleaved_in_either(mutable_kind):
    def both_ways(picture):
        planes = mutable_kind.put(picture).swapaxes(0, 2).swapaxes(1, 2)
        return planes, mutable_kind.put(arranged(picture[None], "chw"))

    expected = defined(IMAGE, TEMPLATE[0])[0]
    for image in both_ways(IMAGE[0]):
        for template in (*both_ways(TEMPLATE[0]), arranged(TEMPLATE, "chw").astype(float)):
            result = pk.match_template(image, template, layout="chw")
            assert_close(mutable_kind.get(result), expected)


@pytest.mark.parametrize("dtype", ["bool", "int16", "int64", "float16", "float32", "float64"])
def test_other_types_and_strides(mutable_kind, dtype):
    def spread(array):
        return mutable_kind.put(array.repeat(2, 1).astype(dtype))[:, ::2]

    image, template = (each > 128 if dtype == "bool" else each for each in (GREY, PATCH))
    expected = defined(image[None, ..., None], template[..., None], mask=MASK)[0]
    result = pk.match_template(spread(image), spread(template), mask=spread(MASK))
    assert_close(mutable_kind.get(result), expected)


def test_a_mask_keeps_whatever_is_not_zero(mutable_kind):
    for value in (1e-300, -1e300, 2**40, np.float32(0.25)):
        for put in (mutable_kind.put, np.ndarray.tolist):
            result = pk.match_template(mutable_kind.put(GREY), PATCH, mask=put(MASK * value))
            assert_close(mutable_kind.get(result), EXPECTED)


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda", "cupy-cuda", "jax-cpu", "jax-cuda"])
def test_the_template_may_be_of_another_kind(kind, name):
    other = kind_named(name)
    result = pk.match_template(kind.put(GREY), other.put(PATCH.T.copy()).T, mask=other.put(MASK))
    assert_close(kind.get(result), EXPECTED)


def test_out(mutable_kind):
    image, wide = (mutable_kind.put(each.astype(np.float32)) for each in (GREY, np.zeros((11, 26))))
    # The last overlaps the image.
    for out in (wide[:, :13], wide[:, ::2], image[:11, :13]):
        assert pk.match_template(image, PATCH, mask=MASK, out=out) is out
        assert_close(mutable_kind.get(out), EXPECTED)


def test_a_tensor_is_read_as_its_values_and_no_gradient_is_dropped():
    torch = require("torch")
    for image in (GREY, torch.tensor(GREY)):
        negated = torch._neg_view(torch.tensor(PATCH).float())
        assert_close(np.asarray(pk.match_template(image, negated, mask=MASK)), -EXPECTED)
        with pytest.raises(ValueError, match="detach"):
            pk.match_template(image, torch.tensor(1.0 * PATCH, requires_grad=True))


def test_jax_traces_the_image_the_template_or_the_mask(device):
    kind = kind_named(f"jax-{device}")
    jax, (image, template, mask) = kind.library, map(kind.put, (GREY, PATCH, MASK))

    def match(image, template, mask):
        return pk.match_template(image, template, mask=mask)

    for result in (
        jax.jit(match)(image, template, mask),
        jax.jit(lambda image: match(image, template, MASK.tolist()))(image),
        jax.jit(lambda mask: match(image, PATCH, mask))(mask),
        jax.jit(jax.vmap(match, (None, 0, None)))(image, kind.put(np.stack([~PATCH, PATCH])), mask)[
            1
        ],
    ):
        assert_close(kind.get(result), EXPECTED)
    with pytest.raises(ValueError, match="does not fit"):
        jax.jit(pk.match_template)(template, image)


@settings(max_examples=30)
@given(
    layout=st.sampled_from(["hw", "hwc", "nhwc", "chw", "nchw", "nhw"]),
    extent=st.sampled_from(EXTENTS),
    data=st.data(),
)
def test_any_cut_into_tiles_gives_the_same_scores(layout, extent, data):
    da = pytest.importorskip("dask.array")
    image, template = arranged(IMAGE, layout), arranged(TEMPLATE, layout.lstrip("n"))
    tiles = da.from_array(image, [data.draw(st.integers(1, size)) for size in image.shape])
    options = {"layout": layout, "extent": extent, "mask": MASK}
    lazy = pk.dask.map_tiles(pk.match_template, tiles, template, **options)
    expected = pk.match_template(image, template, **options)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_close(lazy.compute(scheduler="synchronous"), expected)


def test_a_lazy_call_keeps_the_template_that_it_was_given():
    da = pytest.importorskip("dask.array")
    tiles, template = da.from_array(GREY, 8), PATCH.copy()
    lazy = pk.match_template(tiles, template, mask=da.from_array(MASK))
    template[0] = 0
    assert lazy.name != pk.match_template(tiles, template, mask=MASK).name
    assert_close(lazy.compute(scheduler="synchronous"), EXPECTED)


def test_an_exact_copy_scores_exactly():
    scores = [pk.match_template(GREY, GREY[3:9, 5:9], score=each)[3, 5] for each in ("zncc", "ssd")]
    assert_same(np.array(scores), np.float32([1, 0]))


def test_a_grey_image_takes_operands_with_an_axis_of_one_channel():
    scores = pk.match_template(GREY, PATCH[..., None], mask=MASK[..., None])
    assert_same(scores, pk.match_template(GREY, PATCH, mask=MASK))


@pytest.mark.parametrize(
    ("error", "words", "options"),
    [
        (ValueError, "match_template: .*does not fit", {"template": noise(15, 4)}),
        (ValueError, r"template has the shape \(4, 5\).*as many channels", {"image": IMAGE}),
        (ValueError, r"list\(stack\)", {"template": noise(2, 4, 5)}),
        (ValueError, "limit is 4", {"image": noise(5, 9, 9), "layout": "chw"}),
        (ValueError, r"template has the shape \(\)", {"template": 1}),
        (ValueError, "template is empty", {"template": noise(0, 5)}),
        (ValueError, "template has ragged rows", {"template": [[1, 2], [3]]}),
        (ValueError, "mask is 4x5", {"mask": MASK.T}),
        (ValueError, "mask has the shape .* one channel", {"mask": noise(4, 5, 3)}),
        (ValueError, "comes back 1-D", {"image": GREY[0], "extent": "full"}),
        (ValueError, "score is 'sad'", {"score": "sad"}),
        (ValueError, r"result has \(11, 13\)", {"out": np.empty((14, 17), np.float32)}),
        (TypeError, "result's dtype is float32", {"out": np.empty((11, 13))}),
        (TypeError, "template must be an array of real numbers", {"template": PATCH * 1j}),
        (TypeError, "template must be an array of real numbers", {"template": None}),
        (TypeError, "mask=~t.mask", {"template": np.ma.array(PATCH, mask=~MASK)}),
        (TypeError, "mask must be an array of real numbers", {"mask": "all"}),
        (TypeError, "real numbers", {"image": GREY * 1j}),
        (TypeError, "no option 'border'", {"border": "wrap"}),
        (RuntimeError, "not available", {"device": "cuda:99"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors(error, words, options):
    with pytest.raises(error, match=words):
        pk.match_template(**{"image": GREY, "template": PATCH, **options})


def test_filters_take_no_mask():
    with pytest.raises(TypeError, match="no option 'mask'"):
        pk.box_blur(GREY, 3, mask=MASK)
