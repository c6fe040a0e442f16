import copy
import pickle

import numpy as np
import pytest
from conftest import KERNEL, assert_same, noise

import pixkern as pk

KERNELS = [
    KERNEL,
    pk.Kernel([[0.1, 0.2], [0.3, 0.7]], scale=-1.5, anchor=(0, 1)),
    pk.Kernel(np.outer([0.1, 0.7], [0.3, 0.2, 0.9]).astype(np.float32), "sum"),
    pk.Kernel.separable([1, 60000, 1], [60000, 2], scale="sum", anchor=(2, 0)),
]


def facts(kernel):
    names = ("width", "height", "anchor", "scale", "gain", "is_separable", "is_exact")
    return tuple(getattr(kernel, name) for name in names)


def test_facts():
    assert facts(pk.Kernel([[1, 2, 1], [2, 4, 2]], 4)) == (3, 2, (1, 1), 4, 3, True, True)
    assert facts(pk.Kernel([0.5, -0.5], "sum", [0, 0])) == (2, 1, (0, 0), 1, 0, True, False)
    assert pk.Kernel.separable([[1], [3]], [1, 2, 0]).taps.tolist() == [[1, 3], [2, 6], [0, 0]]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickled_kernel_filters_alike(kernel, protocol):
    image = noise(20, 30, dtype=np.float32)
    for twin in (pickle.loads(pickle.dumps(kernel, protocol)), copy.deepcopy(kernel)):
        assert facts(twin) == facts(kernel)
        assert_same(pk.convolve(image, twin), pk.convolve(image, kernel))


def test_the_stored_forms_of_a_kernel_last():
    dense = b"cpixkern\nKernel\np0\n((lp1\n(lp2\nF1.0\naF2.0\naaF3.0\n(I1\nI0\ntp3\ntp4\nRp5\n."
    separable = (
        b"c__builtin__\ngetattr\np0\n(cpixkern\nKernel\np1\nVseparable\np2\ntp3\nRp4\n"
        b"((lp5\nF1.0\naF2.0\na(lp6\nF1.0\naF3.0\n(I1\nI0\ntp7\ntp8\nRp9\n."
    )
    kernels = {dense: pk.Kernel([1, 2], 3), separable: pk.Kernel.separable([1, 2], [1], 3)}
    for stored, kernel in kernels.items():
        assert pickle.dumps(kernel, 0) == stored
        assert facts(pickle.loads(stored)) == facts(kernel)


def test_a_kernel_keeps_its_own_taps():
    taps = np.ones((1, 2))
    kernel = pk.Kernel(taps)
    taps[:] = kernel.taps[:] = 5
    assert kernel.gain == copy.copy(kernel).gain == 2


def test_taps_may_be_any_kind_of_array(kind):
    taps, image = noise(3, 4), noise(9, 9, dtype=np.int32)
    assert_same(pk.correlate(image, kind.put(taps).T), pk.correlate(image, taps.T.tolist()))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ([[]], ValueError, "no taps"),
        ([[[1, 2], [3]]], ValueError, "ragged"),
        ([np.ones((2, 2, 2))], ValueError, r"shape \(2, 2, 2\)"),
        ([5], ValueError, r"shape \(\)"),
        ([[np.nan]], ValueError, "finite"),
        ([[1j]], TypeError, "real numbers"),
        (["1 2 1"], TypeError, "real numbers"),
        ([[1], 0], ValueError, "the scale is 0"),
        ([[1], "mean"], ValueError, "'sum'"),
        ([[1], None], TypeError, "scale is None"),
        ([[1], 1, (1, 0)], ValueError, "outside"),
        ([[1], 1, 0], TypeError, r"\(x, y\)"),
        ([np.broadcast_to(1.0, (60000, 60000))], ValueError, "too many"),
    ],
)
def test_bad_kernels(arguments, error, words):
    with pytest.raises(error, match=f"Kernel: .*{words}"):
        pk.Kernel(*arguments)
