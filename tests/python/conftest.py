"""Each kind of array, behind one small interface. GPU kinds skip where there is no GPU."""

import importlib
import os
from dataclasses import dataclass

import hypothesis
import numpy as np
import pytest

import pixkern as pk

# JAX would otherwise take most of the GPU's memory from the others.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

hypothesis.settings.register_profile(
    "fixed", deadline=None, derandomize=True, database=None, max_examples=150
)
hypothesis.settings.register_profile("fresh", deadline=None, database=None, max_examples=2000)
hypothesis.settings.load_profile("fixed")

IS_GPU_REQUIRED = os.environ.get("PIXKERN_REQUIRE_GPU") == "1"


def require_gpu():
    if len(pk.devices()) < 2:
        (pytest.fail if IS_GPU_REQUIRED else pytest.skip)("there is no GPU")


def require(module):
    return importlib.import_module(module) if IS_GPU_REQUIRED else pytest.importorskip(module)


@dataclass
class Kind:
    module: str
    device: str

    @property
    def library(self):
        return require(self.module)

    def put(self, pixels):
        if self.module == "torch":
            return self.library.tensor(np.array(pixels), device=self.device)
        if self.module == "jax":
            return self.library.device_put(pixels, self.library.devices(self.device)[0])
        return self.library.array(pixels)

    def get(self, array):
        """The pixels, after checking that the array is of this kind and on this device."""
        sample = self.put(np.zeros(1, np.uint8))
        assert type(array) is type(sample)
        assert array.__dlpack_device__() == sample.__dlpack_device__()
        if self.module == "torch":
            return array.cpu().numpy()
        return array.get() if self.module == "cupy" else np.asarray(array)


MUTABLE_KINDS = ["numpy-cpu", "torch-cpu", "torch-cuda", "cupy-cuda"]


def kind_named(name):
    kind = Kind(*name.split("-"))
    if kind.device == "cuda":
        require_gpu()
    require(kind.module)
    return kind


@pytest.fixture(params=[*MUTABLE_KINDS, "jax-cpu", "jax-cuda"], scope="session")
def kind(request):
    return kind_named(request.param)


@pytest.fixture(params=MUTABLE_KINDS, scope="session")
def mutable_kind(request):
    return kind_named(request.param)


@pytest.fixture(params=["cpu", "cuda"], scope="session")
def device(request):
    if request.param == "cuda":
        require_gpu()
    return request.param


@pytest.fixture
def gpu():
    require_gpu()


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(shape).integers(0, 256, shape).astype(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


#: No symmetry hides a flip or a transposition.
KERNEL = pk.Kernel([[1, 2, 0, -1], [3, 9, 4, 1], [0, 5, -2, 7]], scale="sum")
