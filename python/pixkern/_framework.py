"""What pixkern needs to know of a kind of array, and the answers for NumPy."""

import importlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Family

Arguments = tuple[Any, ...]
Options = Mapping[str, Any]
#: A function of `_core` that takes a Framework, one or more of its images, and other arguments.
Measurement = Callable[..., Any]

DTYPES = {name: np.dtype(name) for name in (*_core.PIXEL_TYPES, "complex64")}
#: A type that DLPack knows, for each size of element that can be moved.
_STAND_INS = {1: "u1", 2: "u2", 4: "u4", 8: "u8", 16: "c16"}


class PerImage(list[float]):
    """An argument with a value for each image of a batch."""


@lru_cache(maxsize=64)
def _numpy_dtype_name(dtype: Any) -> str:
    return str(np.dtype(dtype).name)


@lru_cache(maxsize=64)
def name_of(dtype: Any) -> str:
    """Of any framework's dtype."""
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def pixel_type(dtype: np.dtype[Any], family: Family = Family.filter) -> np.dtype[Any]:
    """What elements of that type are converted to for an operation."""
    if family is Family.rearrangement:
        if dtype.hasobject or dtype.itemsize not in _STAND_INS:
            raise TypeError(
                f"pixkern: elements of {dtype} cannot be moved; use plain values of 1, 2, 4, 8 or "
                "16 bytes"
            )
        return dtype
    if family is Family.transform and dtype.kind == "c":
        return DTYPES["complex64"]
    if family is Family.matching and dtype.kind == "b":
        return DTYPES["uint8"]
    # Extension types, such as bfloat16, are known by their casts alone.
    if not np.can_cast(dtype, np.float32, "same_kind"):
        numbers = "numbers" if family is Family.transform else "real numbers"
        raise TypeError(f"pixkern: an image must be an array of {numbers}, not of {dtype}")
    return DTYPES.get(dtype.name, DTYPES["float32"])


class Framework:
    """NumPy. The other frameworks override what differs; `_core.run` calls these methods."""

    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        return _core.run(operation, self, image, arguments, options)

    def measure(self, function: Measurement, image: Any, arguments: Arguments, *peers: Any) -> Any:
        """Like `apply`, for a call that waits for its answer and makes no array.

        `peers` are further images, which must be of the same kind.
        """
        for peer in reversed(peers):
            arguments = self.as_input(f"an image for {function.__name__}", peer), *arguments
        return function(self, image, *arguments)

    def export(self, array: Any) -> Any:
        """Something that DLPack can import, with no copy and no waiting."""
        return array

    def export_bits(self, array: Any) -> Any:
        """The same where only the size of an element matters."""
        if self is NUMPY:  # DLPack has no names for dates, text or swapped bytes.
            array = array.view(_STAND_INS[pixel_type(array.dtype, Family.rearrangement).itemsize])
        return self.export(array)

    def prepare_out(self, out: Any) -> None:
        """Checks that the caller's `out` may be written to."""
        self.check_kind("out", out)
        if not out.flags.writeable:
            raise ValueError("pixkern: out is read-only")

    def as_input(self, name: str, array: Any) -> Any:
        """One of a call's several arrays, such as a guide, ready to be exported."""
        if self is NUMPY and framework_of(type(array)) is _ARRAY_LIKE:
            array = _ARRAY_LIKE.to_numpy(array)
            pixel_type(array.dtype)  # Text is refused here, and not for its shape.
        self.check_kind(name, array)
        return array

    def check_kind(self, name: str, array: Any) -> None:
        if framework_of(type(array)) is not self:
            kind = type(array).__name__
            raise TypeError(f"pixkern: {name} has the type {kind}; use one kind of array")

    def assign(self, out: Any, result: Any) -> None:
        out[...] = result

    def is_contiguous(self, array: Any) -> bool:
        return bool(array.flags.c_contiguous)

    def pack(self, array: Any, family: Family) -> Any:
        """A contiguous copy with a pixel type."""
        return array.astype(pixel_type(array.dtype, family), order="C")

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        """A contiguous array on the same device, by default with the same elements."""
        return np.empty(shape, DTYPES[dtype] if dtype else like.dtype)

    def empty_channels_last(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        """The same for a shape (..., C, H, W), with the channels interleaved in memory."""
        interleaved = self.empty(like, (*shape[:-3], *shape[-2:], shape[-3]), dtype)
        return interleaved.swapaxes(-1, -2).swapaxes(-2, -3)

    def stream(self, index: int, arrays: tuple[Any, ...]) -> int:
        """The cudaStream_t on which to queue work on these arrays. Any may be None."""
        raise TypeError("pixkern: NumPy arrays must be in host memory")

    def is_on_gpu(self, array: Any) -> bool:
        return False

    def is_ready(self, operand: Any, image: Any) -> bool:
        """A shortcut: whether a template or a mask of the image's type surely needs no care."""
        return False

    def reads_in_place(self, image: Any, source: "Framework", operand: Any) -> bool:
        """Whether a template or a mask, an array of `source`, need not go through NumPy."""
        return self.is_on_gpu(image) and source.is_on_gpu(operand)

    def holder_of(self, operand: Any) -> "Framework":
        return NUMPY if isinstance(operand, np.ndarray) else self

    def move_channels_last(self, array: Any) -> Any:
        return array.swapaxes(0, 1).swapaxes(1, 2)

    # The next three hand a GPU array to another framework. DLPack's import orders the streams.
    def lend(self, array: Any, family: Family) -> Any:
        """The pixels in a form that any framework can import."""
        return self.pack(self.as_input("an array", array), family)

    def copy_of(self, foreign: Any) -> Any:
        """An array of this kind, queued behind the other framework's work."""
        raise NotImplementedError

    def follow(self, foreign: Any, lent: Any) -> None:
        """Keeps the memory of `lent` from later work until another framework's array is ready."""
        raise NotImplementedError

    def dtype_name(self, dtype: Any) -> str:
        return _numpy_dtype_name(dtype)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)


class _ArrayLike(Framework):
    """Lists, Pillow's images, and whatever else NumPy can read."""

    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        return NUMPY.apply(operation, self.to_numpy(image), arguments, options)

    def measure(self, function: Measurement, image: Any, arguments: Arguments, *peers: Any) -> Any:
        return NUMPY.measure(function, NUMPY.as_input("the image", image), arguments, *peers)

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


def as_array(value: Any) -> Any:
    """A framework's array as it is, and anything else as NumPy's."""
    return to_numpy(value) if framework_of(type(value)) is _ARRAY_LIKE else value


def per_image(value: Any) -> Any:
    """An argument that may have a value for each image, as plain numbers."""
    if value is None or isinstance(value, (float, int)):
        return value
    values = to_numpy(value).tolist()
    return PerImage(values) if isinstance(values, list) else values
