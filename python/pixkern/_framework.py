"""What pixkern needs to know of a kind of array, and the answers for NumPy."""

import importlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Arguments = tuple[Any, ...]
Options = Mapping[str, Any]

DTYPES = {name: np.dtype(name) for name in _core.PIXEL_TYPES}


class PerImage(list[float]):
    """An argument with a value for each image of a batch."""


@lru_cache(maxsize=64)
def _numpy_dtype_name(dtype: Any) -> str:
    return str(np.dtype(dtype).name)


def pixel_type(dtype: np.dtype[Any]) -> str:
    """What elements of that type are filtered as."""
    # Extension types, such as bfloat16, are known by their casts alone.
    if not np.can_cast(dtype, np.float32, "same_kind"):
        raise TypeError(f"pixkern: an image must be an array of real numbers, not of {dtype}")
    return dtype.name if dtype.name in DTYPES else "float32"


class Framework:
    """NumPy. The other frameworks override what differs; `_core.run` calls these methods."""

    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        return _core.run(operation, self, image, arguments, options)

    def export(self, array: Any) -> Any:
        """Something that DLPack can import, with no copy and no waiting."""
        return array

    def prepare_out(self, out: Any) -> None:
        """Checks that the caller's `out` may be written to."""
        self.check_kind("out", out)
        if not out.flags.writeable:
            raise ValueError("pixkern: out is read-only")

    def as_guide(self, guide: Any) -> Any:
        """The caller's `guide`, ready to be exported."""
        if self is NUMPY and framework_of(type(guide)) is _ARRAY_LIKE:
            guide = _ARRAY_LIKE.to_numpy(guide)
            pixel_type(guide.dtype)  # Text is refused here, and not for its shape.
        self.check_kind("the guide", guide)
        return guide

    def check_kind(self, name: str, array: Any) -> None:
        if framework_of(type(array)) is not self:
            kind = type(array).__name__
            raise TypeError(f"pixkern: {name} has the type {kind}; use the image's kind of array")

    def assign(self, out: Any, result: Any) -> None:
        out[...] = result

    def pack(self, array: Any) -> Any:
        """A contiguous copy with a pixel type."""
        return array.astype(pixel_type(array.dtype), order="C")

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        """A contiguous array on the same device."""
        return np.empty(shape, DTYPES[dtype])

    def empty_channels_last(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        """The same for a shape (..., C, H, W), with the channels interleaved in memory."""
        interleaved = self.empty(like, (*shape[:-3], *shape[-2:], shape[-3]), dtype)
        return interleaved.swapaxes(-1, -2).swapaxes(-2, -3)

    def stream(self, index: int, image: Any, out: Any, guide: Any) -> int:
        """The cudaStream_t on which to queue work on these arrays. The last two may be None."""
        raise TypeError("pixkern: NumPy arrays must be in host memory")

    def dtype_name(self, dtype: Any) -> str:
        return _numpy_dtype_name(dtype)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)


class _ArrayLike(Framework):
    """Lists, Pillow's images, and whatever else NumPy can read."""

    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        return NUMPY.apply(operation, self.to_numpy(image), arguments, options)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        if hasattr(array, "__cuda_array_interface__"):
            raise TypeError(
                f"pixkern: a {type(array).__name__} on a GPU is not a PyTorch, CuPy or JAX array; "
                "wrap it with torch.as_tensor or cupy.asarray"
            )
        if np.ma.is_masked(array):
            raise TypeError("pixkern: filters would ignore a mask; pass image.filled(value)")
        return np.asarray(array)


NUMPY = Framework()
_ARRAY_LIKE = _ArrayLike()
# A framework's module is imported only once one of its arrays has been seen.
_MODULES = {
    "torch.Tensor": "._torch",
    "cupy.ndarray": "._cupy",
    "jax.Array": "._jax",
    "jax.Tracer": "._jax",
    "dask.Array": "._dask",
}


def _find_framework(kind: type) -> Framework:
    for base in kind.__mro__:
        name = f"{base.__module__.partition('.')[0]}.{base.__name__}"
        if name == "numpy.MaskedArray":
            break
        if name == "numpy.ndarray":
            return NUMPY
        if name in _MODULES:
            framework: Framework = importlib.import_module(_MODULES[name], __package__).FRAMEWORK
            return framework
    return _ARRAY_LIKE


framework_of: Callable[[type], Framework] = lru_cache(maxsize=256)(_find_framework)


def to_numpy(array: Any) -> NDArray[Any]:
    """Any kind of array in host memory. This waits for a GPU."""
    return framework_of(type(array)).to_numpy(array)
