"""Templates and masks, which need not be of their image's kind, or on its device.

Each becomes a NumPy array, or else an array of the image's kind that is ready in the order of the
image's stream.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Family
from ._framework import NUMPY, Framework, framework_of


def _on_host(name: str, source: Framework, array: Any) -> NDArray[Any]:
    if np.ma.is_masked(array):
        raise TypeError(f"pixkern: {name} is a masked array; pass t.data, and mask=~t.mask")
    try:
        host = source.to_numpy(array)
    except ValueError as error:
        if not isinstance(array, (list, tuple)):
            raise
        raise ValueError(
            f"pixkern: {name} has ragged rows; make them equal, or make each of several an array"
        ) from error
    if host.dtype.kind not in "buif" and not np.can_cast(host.dtype, np.float32, "same_kind"):
        raise TypeError(f"pixkern: {name} must be an array of real numbers, not of {host.dtype}")
    return host


def _adopted(target: Framework, source: Framework, array: Any) -> Any:
    """The target's own copy of another framework's GPU array. The host waits for nothing."""
    lent = source.lend(array, Family.matching)
    copy = target.copy_of(lent)
    # The source knows nothing of the target's stream, and would reuse that memory at once.
    source.follow(copy, lent)
    return copy


def _as_operand(name: str, array: Any, target: Framework, image: Any, is_mask: bool) -> Any:
    source = framework_of(type(array))
    if not target.reads_in_place(image, source, array):
        array = _on_host(name, source, array)
        source = target = NUMPY
    # As a float32, a tiny value would be 0.
    if is_mask and array.dtype.itemsize > 4 and "float" in source.dtype_name(array.dtype):
        array = array != 0
    return source.as_input(name, array) if source is target else _adopted(target, source, array)


def as_template(array: Any, target: Framework, image: Any) -> Any:
    if type(array) is np.ndarray:
        if array.dtype.kind in "buif":
            return array
    elif type(array) is type(image) and target.is_ready(array, image):
        return array
    return _as_operand("the template", array, target, image, is_mask=False)


def as_mask(array: Any, target: Framework, image: Any) -> Any:
    if type(array) is np.ndarray:
        if array.dtype.kind in "bui":
            return array
    elif type(array) is type(image) and target.is_ready(array, image) and array.itemsize <= 4:
        return array
    return _as_operand("the mask", array, target, image, is_mask=True)
