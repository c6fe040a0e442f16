"""Types for the signatures."""

from collections.abc import Callable
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    Protocol,
    SupportsFloat,
    TypedDict,
    TypeVar,
    cast,
    overload,
)

from numpy.typing import NDArray

Extent = Literal["same", "valid", "full"]
Layout = Literal["w", "hw", "hwc", "nhwc", "chw", "nchw", "nhw"]
Rounding = Literal["nearest", "toward_zero"]
Subsampling = Literal["444", "422", "420", "grey"]


class CallOptions(TypedDict, total=False):
    """The keywords of every function that returns an image.

    layout: "chw", "nchw" or "nhw", for an image that is not (H, W), (H, W, C) or (N, H, W, C).
    device: "cuda" or "cuda:N" sends a host array there and back.
    out: An array of the image's kind to write to, and return. It may be the image.
    """

    layout: Layout | None
    device: Any
    out: Any


class ImageOptions(CallOptions, total=False):
    """The keywords of CallOptions, and those that every filter adds.

    border: What lies beyond the edge of `1 2 3 4`: "mirror" (the default) `3 2 | 1`, "reflect"
        `2 1 | 1`, "replicate" `1 1 | 1`, "wrap" `3 4 | 1`, or "constant".
    fill: The value of the constant border; by default 0.
    """

    border: Literal["constant", "replicate", "reflect", "mirror", "wrap"]
    fill: SupportsFloat


class FilterOptions(ImageOptions, total=False):
    """The keywords of ImageOptions, and those that the linear filters add.

    extent: The size along an axis of n pixels and k taps: "same" n (the default), "valid"
        n - k + 1, or "full" n + k - 1.
    rounding: "nearest" (the default) takes halves away from zero; "toward_zero" truncates.
    dtype: uint8, uint16, int16, int32 or float32. By default that of `out`, or else the image's.
        Values saturate, and are never rescaled.
    method: "direct" sums products. "fft" uses Fourier transforms, and keeps only the error bound
        of floats. "auto" (the default) takes the faster; it keeps integers exact, and outliers
        local.
    """

    extent: Extent
    rounding: Rounding
    dtype: Any
    method: Literal["auto", "direct", "fft"]


# Each is known by a method that NumPy's arrays lack, since none of them need be installed.
class _Torch(Protocol):
    def data_ptr(self) -> int: ...


class _CuPy(Protocol):
    def reduced_view(self) -> Any: ...


class _Jax(Protocol):
    def block_until_ready(self) -> Any: ...


class _Dask(Protocol):
    def compute_chunk_sizes(self) -> Any: ...


Array = TypeVar("Array", bound=_Torch | _CuPy | _Jax | _Dask)
Parameters = ParamSpec("Parameters")


class Operation(Protocol[Parameters]):
    """A function that returns the same kind of array as it is given, or else NumPy's."""

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, image: Array, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Array: ...
    @overload
    def __call__(
        self, image: object, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> NDArray[Any]: ...


def operation(function: Callable[Concatenate[Any, Parameters], Any]) -> Operation[Parameters]:
    return cast(Operation[Parameters], function)
