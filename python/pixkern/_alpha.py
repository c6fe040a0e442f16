"""Weighting colours by opacity, so that a blur does not spread those of hidden pixels.

Images are host arrays of shape (H, W, C) or (N, H, W, C), with 2 or 4 channels, alpha last.
"""

from typing import Any

from . import _core
from ._framework import NUMPY, framework_of, to_numpy
from ._typing import Rounding, operation


def has_uniform_alpha(image: Any, value: float) -> bool:
    """Whether every pixel's last channel is `value`."""
    return _core.has_uniform_alpha(NUMPY, to_numpy(image), value)


@operation
def premultiply(image: Any, unit: float, *, out: Any = None) -> Any:
    """A float32 image of colour * alpha / `unit`, and alpha as it is. Host arrays only."""
    return framework_of(type(image)).apply("premultiply", image, (unit,), {"out": out})


@operation
def unpremultiply(
    image: Any, unit: float, dtype: Any = None, *, rounding: Rounding = "nearest", out: Any = None
) -> Any:
    """The reverse of `premultiply`. Where alpha is not positive, the colour is 0."""
    options = {"dtype": dtype, "rounding": rounding, "out": out}
    return framework_of(type(image)).apply("unpremultiply", image, (unit,), options)
