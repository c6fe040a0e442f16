"""How far two images differ."""

import math
from typing import Any, NamedTuple, SupportsFloat

from . import _core
from ._framework import as_array, framework_of, name_of
from ._typing import Layout


class Difference(NamedTuple):
    """Over all samples. A NaN differs from everything, and makes the rest NaN."""

    psnr: float
    mean_squared_error: float
    largest_error: float
    differing_samples: int


def _difference(name: str, a: Any, b: Any, peak: Any, layout: Any, device: Any) -> Difference:
    a, b = as_array(a), as_array(b)
    shape = tuple(a.shape)
    if shape != tuple(b.shape):
        raise ValueError(
            f"{name}: the shapes are {shape} and {tuple(b.shape)}; give them one shape"
        )
    for dtype in name_of(a.dtype), name_of(b.dtype):
        if peak is None and "int" in dtype and dtype not in _core.PIXEL_TYPES:
            raise TypeError(f"{name}: {dtype} is no pixel type, so give the peak, such as 255")
    # The axes mean nothing here, so any reading of them will do.
    if layout is None and len(shape) > 4:
        a, b = (each.reshape(-1, math.prod(shape[-3:])) for each in (a, b))
    elif layout is None and len(shape) > 2 and shape[-1] > _core.MAX_CHANNELS:
        layout = "nhw" if len(shape) == 3 else "nchw"
    arguments = name, peak, {"layout": layout, "device": device}
    return Difference(*framework_of(type(a)).measure(_core.compare, a, arguments, b))


def compare(
    a: Any,
    b: Any,
    peak: SupportsFloat | None = None,
    *,
    layout: Layout | None = None,
    device: Any = None,
) -> Difference:
    """The errors between two arrays of one kind, shape and type.

    Other types than the pixel types are rounded to float32. This waits for a GPU, and cannot be
    traced or lazy.

    Args:
        peak: The signal's range: by default the type's maximum, or 1 for floats. Integers that
            are no pixel type have no default.
        layout, device: See CallOptions. Any shape works without a layout.
    """
    return _difference("compare", a, b, peak, layout, device)


def psnr(
    a: Any,
    b: Any,
    peak: SupportsFloat | None = None,
    *,
    layout: Layout | None = None,
    device: Any = None,
) -> float:
    """10 log10(peak^2 / mean squared error) decibels; infinity for equal images. See `compare`.

    >>> psnr([0.0, 0.0], [10.0, -10.0], peak=100)
    20.0
    """
    return _difference("psnr", a, b, peak, layout, device).psnr
