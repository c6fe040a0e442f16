"""Filter taps."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._framework import to_numpy

Scale = float | Literal["sum"]
Anchor = tuple[int, int] | None


def _numbers(name: str, values: ArrayLike, axes: int) -> NDArray[np.float64]:
    try:
        array = to_numpy(values)
    except ValueError as error:
        if not isinstance(values, (list, tuple)):
            raise
        raise ValueError(f"Kernel: {name} has ragged rows; make them equal") from error
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise TypeError(f"Kernel: {name} must hold real numbers, not {array.dtype}")
    if axes == 1 and array.ndim == 2 and 1 in array.shape:  # As cv2.getGaussianKernel gives.
        array = array.ravel()
    if not 1 <= array.ndim <= axes:
        raise ValueError(f"Kernel: {name} has the shape {array.shape}; make it {axes}-D")
    if array.size > _core.MAX_TAPS:
        raise ValueError(f"Kernel: {array.size} taps are too many; the limit is {_core.MAX_TAPS}")
    return np.array(array, np.float64, order="C", ndmin=axes)


def _pair(anchor: Any) -> Anchor:
    if anchor is None:
        return None
    if np.shape(anchor) != (2,):
        raise TypeError(f"Kernel: anchor is {anchor!r}; use (x, y)")
    return anchor[0], anchor[1]


class Kernel(_core.Kernel):
    """Filter taps, analysed once. A Kernel never changes, so threads and devices share it freely.

    Whole taps within +-65535 and a whole scale filter integer pixels exactly.

    Args:
        taps: Rows of numbers, top first, or one row.
        scale: What each sum is divided by. "sum" is the magnitude of the taps' sum, or 1 where
            they cancel.
        anchor: The tap on the output pixel, as (x, y); by default (width // 2, height // 2).

    >>> Kernel([[1, 2, 1], [2, 4, 2], [1, 2, 1]], scale="sum")
    <pixkern.Kernel 3x3, scale 16, anchor (1, 1)>
    """

    __slots__ = ("_taps",)
    #: As they were given: the table, or the row and the column.
    _taps: tuple[NDArray[np.float64], ...]

    def __init__(self, taps: ArrayLike, scale: Scale = 1, anchor: Anchor = None) -> None:
        table = _numbers("taps", taps, 2)
        super().__init__(table, scale, _pair(anchor))
        self._taps = (table,)

    @classmethod
    def separable(
        cls, row: ArrayLike, column: ArrayLike, scale: Scale = 1, anchor: Anchor = None
    ) -> "Kernel":
        """The kernel whose tap (x, y) is row[x] * column[y]. Nothing is rounded between passes."""
        kernel = cls.__new__(cls)
        kernel._taps = across, down = _numbers("row", row, 1), _numbers("column", column, 1)
        _core.Kernel.__init__(kernel, across.tolist(), down.tolist(), scale, _pair(anchor))
        return kernel

    @property
    def taps(self) -> NDArray[np.float64]:
        """A new table of the taps, before the scale."""
        return self._taps[0].copy() if len(self._taps) == 1 else np.outer(*self._taps[::-1])

    def __reduce__(self) -> tuple[Callable[..., "Kernel"], tuple[Any, ...]]:
        # A public call on plain lists, which any later version can make.
        make = type(self) if len(self._taps) == 1 else self.separable
        return make, (*(taps.tolist() for taps in self._taps), self.scale, self.anchor)

    def __repr__(self) -> str:
        size = f"{self.width}x{self.height}"
        return f"<pixkern.Kernel {size}, scale {self.scale:g}, anchor {self.anchor}>"
