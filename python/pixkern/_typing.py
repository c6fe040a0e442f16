"""Types for the signatures."""

from collections.abc import Callable, Sequence
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    Protocol,
    TypedDict,
    TypeVar,
    cast,
    overload,
)

from numpy.typing import ArrayLike, NDArray

Layout = Literal["w", "hw", "hwc", "nhwc", "chw", "nchw", "nhw"]
Rounding = Literal["nearest", "toward_zero"]


class FilterOptions(TypedDict, total=False):
    """The keywords that every filter takes.

    border: What lies beyond the edge of `1 2 3 4`: "mirror" (the default) `3 2 | 1`, "reflect"
        `2 1 | 1`, "replicate" `1 1 | 1`, "wrap" `3 4 | 1`, or "constant".
    fill: The value of the constant border; by default 0.
    extent: The size along an axis of n pixels and k taps: "same" n (the default), "valid"
        n - k + 1, or "full" n + k - 1.
    rounding: "nearest" (the default) takes halves away from zero; "toward_zero" truncates.
    dtype: uint8, uint16, int16, int32 or float32. By default that of `out`, or else the image's.
        Values saturate, and are never rescaled.
    layout: "chw", "nchw" or "nhw", for an image that is not (H, W), (H, W, C) or (N, H, W, C).
    device: "cuda" or "cuda:N" sends a host array there and back.
    out: An array of the image's kind to write to, and return. It may be the image.
    """

    border: Literal["constant", "replicate", "reflect", "mirror", "wrap"]
    fill: float
    extent: Literal["same", "valid", "full"]
    rounding: Rounding
    dtype: Any
    layout: Layout | None
    device: str | None
    out: Any


class Tensor(Protocol):
    """An array of PyTorch, CuPy or JAX."""

    def __dlpack_device__(self) -> Any: ...


Array = TypeVar("Array", bound=Tensor)
Parameters = ParamSpec("Parameters")


class Operation(Protocol[Parameters]):
    """A function that returns the same kind of array as it is given."""

    @overload
    def __call__(
        self,
        image: NDArray[Any] | Sequence[ArrayLike],
        *args: Parameters.args,
        **kwargs: Parameters.kwargs,
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self, image: Array, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Array: ...
    @overload
    def __call__(
        self, image: object, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Any: ...


def operation(function: Callable[Concatenate[Any, Parameters], Any]) -> Operation[Parameters]:
    return cast(Operation[Parameters], function)
