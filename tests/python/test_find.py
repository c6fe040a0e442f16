"""find_template on a scene whose copies of the templates lie in known places."""

import pickle

import numpy as np
import pytest
from conftest import kind_named, noise

import pixkern as pk

WIDE, TALL = noise(6, 9, 3), noise(8, 5, 3)
SCENE = noise(2, 30, 40, 3)
SCENE[0, 2:8, 3:12] = SCENE[0, 20:26, 28:37] = SCENE[1, 11:17, 7:16] = WIDE
SCENE[0, 12:20, 17:22] = TALL
#: (left, top, template) of each copy in the first picture, in row order.
COPIES = [(3, 2, 0), (17, 12, 1), (28, 20, 0)]


def places(matches):
    assert type(matches) is list and all(type(each) is pk.Match for each in matches)
    return [(each.left, each.top, each.template) for each in matches]


def test_a_match(device):
    for score, perfect in (("zncc", 1), ("ssd", 0)):
        found = pk.find_template(SCENE[0], TALL, score=score, device=device)
        assert found == [pk.Match(17, 12, 17, 12, 5, 8, perfect, 0)]
    assert [type(field) for field in found[0]] == [float] * 2 + [int] * 4 + [float, int]
    assert places(pickle.loads(pickle.dumps(found))) == [(17, 12, 0)]


def test_positions_are_refined(device):
    scene = pk.gaussian_blur(noise(40, 40, dtype=np.float32), 2)
    (found,) = pk.find_template(pk.shift(scene, 0.3, -0.25), scene[10:26, 12:28], device=device)
    assert (found.left, found.top) == (12, 10)
    assert (found.x, found.y) == pytest.approx((12.3, 9.75), abs=0.1)


@pytest.mark.parametrize("layout", ["hw", "hwc", "nhwc", "chw", "nchw", "nhw"])
def test_layouts(kind, layout):
    def arranged(array):
        if "c" not in layout:
            return array[..., 0].copy()
        return np.moveaxis(array, -1, -3).copy() if "ch" in layout else array

    image = kind.put(arranged(SCENE if "n" in layout else SCENE[0]))
    templates = kind.put(arranged(WIDE)), arranged(TALL)
    found = pk.find_template(image, templates, count=None, threshold=0.99, layout=layout)
    if "n" in layout:
        assert list(map(places, found)) == [COPIES, [(7, 11, 0)]]
    else:
        assert places(found) == COPIES


def test_interleaved_planes_and_pictures_with_no_match(mutable_kind):
    image = mutable_kind.put(SCENE[[1, 0, 1]]).swapaxes(1, 3).swapaxes(2, 3)
    template = mutable_kind.put(TALL.transpose(2, 0, 1).copy())
    found = pk.find_template(image, template, threshold=0.9, layout="nchw")
    assert list(map(places, found)) == [[], [(17, 12, 0)], []]


def test_options(device):
    def find(**options):
        return places(pk.find_template(SCENE[0], [WIDE, TALL], device=device, **options))

    assert find() == COPIES[:1]
    assert find(count=np.int64(3)) == COPIES
    assert find(each=True) == COPIES[:2]
    assert find(count=None, threshold=0.9, min_distance=20) == COPIES[::2]
    assert len(find(count=None)) > 20
    assert places(pk.find_template(SCENE[0, :, 18:], TALL, extent="same")) == [(-1, 12, 0)]


def test_nested_numbers_are_one_template_and_arrays_are_several():
    assert places(pk.find_template(SCENE[0].tolist(), TALL.tolist())) == [(17, 12, 0)]
    found = pk.find_template(SCENE[0], [WIDE.tolist(), TALL], count=3)
    assert sorted(places(found)) == COPIES
    row = [5, 5, 1, 2, 3, 0, 9, 0]
    assert places(pk.find_template(row, list(np.uint8([1, 2, 3])))) == [(2, 0, 0)]
    stack = np.uint8([[0, 9, 0], [1, 2, 3]])
    assert sorted(places(pk.find_template(row, list(stack), each=True))) == [(2, 0, 1), (5, 0, 0)]


def test_masks(kind):
    mask = noise(8, 5) > 100
    image, spoilt = kind.put(SCENE[0]), kind.put(TALL * mask[..., None])

    def find(templates, mask):
        return places(pk.find_template(image, templates, threshold=0.999, each=True, mask=mask))

    assert find(spoilt, None) == []
    for one in (kind.put(mask), mask * 1e-300, mask.tolist()):
        assert find([spoilt, TALL], one) == [(17, 12, 0), (17, 12, 1)]
        assert find([WIDE, spoilt], [None, one]) == COPIES[:2]


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda", "cupy-cuda", "jax-cpu", "jax-cuda"])
def test_the_template_may_be_of_another_kind(kind, name):
    assert places(pk.find_template(kind.put(SCENE[0]), kind_named(name).put(TALL))) == [(17, 12, 0)]


@pytest.mark.parametrize(
    ("error", "words", "options"),
    [
        (ValueError, "find_template: the list of templates is empty", {"templates": []}),
        (ValueError, r"list\(stack\)", {"templates": np.stack([TALL, TALL])}),
        (
            ValueError,
            r"template at index 1 has the shape \(8, 5\)",
            {"templates": [WIDE, TALL[..., 0]]},
        ),
        (ValueError, "template at index 1 is flat", {"templates": [WIDE, 0 * TALL]}),
        (
            ValueError,
            "make each of several an array",
            {"templates": [WIDE.tolist(), TALL.tolist()]},
        ),
        (ValueError, "2 masks for 1 templates", {"mask": [None, None]}),
        (ValueError, "mask", {"mask": []}),
        (ValueError, "count is 0", {"count": 0}),
        (ValueError, "min_distance is -1", {"min_distance": -1}),
        (TypeError, "count is 1.5", {"count": 1.5}),
        (TypeError, "threshold is 'high'", {"threshold": "high"}),
        (TypeError, "each is 2", {"each": 2}),
        (TypeError, "real numbers", {"image": "scene.png"}),
        (RuntimeError, "not available", {"device": "cuda:99"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors(error, words, options):
    with pytest.raises(error, match=words):
        pk.find_template(**{"image": SCENE, "templates": TALL, **options})


def test_it_cannot_be_traced_by_jax(device):
    kind = kind_named(f"jax-{device}")
    image, template, jit = kind.put(SCENE[0]), kind.put(TALL), kind.library.jit
    with pytest.raises(TypeError, match="find_template: .*outside jit"):
        jit(lambda image: pk.find_template(image, TALL))(image)
    with pytest.raises(TypeError, match="find_template: .*outside jit"):
        jit(lambda template: pk.find_template(image, [WIDE, template]))(template)
    assert jit(lambda: pk.find_template(image, template)[0].left)() == 17


def test_it_loads_nothing_unasked():
    with pytest.raises(TypeError, match="find_template: it cannot be lazy"):
        pk.find_template(pytest.importorskip("dask.array").from_array(SCENE), TALL)
