"""How far two images differ."""

from typing import Any, NamedTuple, SupportsFloat

from . import _core
from ._framework import framework_of
from ._typing import Layout


class Difference(NamedTuple):
    """Over all samples. A NaN differs from everything, and makes the rest NaN."""

    psnr: float
    mean_squared_error: float
    largest_error: float
    differing_samples: int


def compare(
    a: Any,
    b: Any,
    peak: SupportsFloat | None = None,
    *,
    layout: Layout | None = None,
    device: Any = None,
) -> Difference:
    """The errors between two arrays of one kind, shape and type.

    This waits for a GPU, and cannot be traced or lazy.

    Args:
        peak: The signal's range: by default the type's maximum, or 1 for floats.
        layout, device: See CallOptions.
    """
    arguments = peak, {"layout": layout, "device": device}
    return Difference(*framework_of(type(a)).measure(_core.compare, a, arguments, b))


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
    return compare(a, b, peak, layout=layout, device=device).psnr
