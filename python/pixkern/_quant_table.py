"""JPEG's quantisation tables, and the two orders of a block's 64 values."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._framework import as_array, per_image, to_numpy

_ZIGZAG = np.array(_core.ZIGZAG)
_PLACES = np.argsort(_ZIGZAG)


def to_zigzag(blocks: Any) -> Any:
    """From blocks of the shape (..., 8, 8) to (..., 64), low frequencies first.

    >>> to_zigzag(np.arange(64).reshape(8, 8))[:6]
    array([ 0,  1,  8, 16,  9,  2])
    """
    blocks = as_array(blocks)
    if tuple(blocks.shape[-2:]) != (8, 8):
        raise ValueError(f"to_zigzag: the shape is {tuple(blocks.shape)}; use (..., 8, 8)")
    return blocks.reshape(*blocks.shape[:-2], 64)[..., _ZIGZAG]


def from_zigzag(values: Any) -> Any:
    """The way back, from (..., 64) to (..., 8, 8)."""
    values = as_array(values)
    if tuple(values.shape[-1:]) != (64,):
        raise ValueError(f"from_zigzag: the shape is {tuple(values.shape)}; use (..., 64)")
    return values[..., _PLACES].reshape(*values.shape[:-1], 8, 8)


def _frozen(values: Any) -> NDArray[np.uint16]:
    array = np.array(values, np.uint16)
    array.flags.writeable = False
    return array


class QuantTable(_core.QuantTable):
    """The step of each of a block's coefficients. It cannot be changed.

    Args:
        values: 64 or 8x8 whole numbers from 1 to 65535. A file of ours holds steps up to 255.
        order: Theirs: "natural", row by row, or "zigzag", as files store them.
    """

    __slots__ = ()

    def __init__(self, values: ArrayLike, *, order: Literal["natural", "zigzag"]) -> None:
        steps = to_numpy(values)
        if steps.shape not in ((64,), (8, 8)):
            raise ValueError(f"QuantTable: the shape is {steps.shape}; use (64,) or (8, 8)")
        if steps.dtype.kind not in "iuf":
            raise TypeError(f"QuantTable: the values are {steps.dtype}; use whole numbers")
        listed = steps.ravel().tolist()
        for step in listed:
            if not 1 <= step <= 0xFFFF or step % 1:
                raise ValueError(f"QuantTable: a value is {step}; use whole numbers, 1 to 65535")
        super().__init__([int(step) for step in listed], order)

    @property
    def natural(self) -> NDArray[np.uint16]:
        """The steps, 8x8."""
        return _frozen(self._natural()).reshape(8, 8)

    @property
    def zigzag(self) -> NDArray[np.uint16]:
        """The 64 steps, as files store them."""
        return _frozen(to_zigzag(self.natural))

    @property
    def reciprocal(self) -> NDArray[np.uint16]:
        """round(32768 / natural), as NPP's nppiQuantFwdTableInit gave."""
        return _frozen(self._reciprocal()).reshape(8, 8)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, QuantTable) and self._natural() == other._natural()

    def __hash__(self) -> int:
        return hash(tuple(self._natural()))

    def __repr__(self) -> str:
        return f"QuantTable({self.natural.tolist()}, order='natural')"

    def __reduce__(self) -> tuple[Any, ...]:
        # A public call on a plain list, which any later version can make.
        return partial(type(self), order="natural"), (self._natural(),)


#: A number, one for each image, or tables.
Quality = ArrayLike | QuantTable | Sequence[QuantTable]


def as_quality(quality: Any) -> Any:
    """A number, a list of them, or a tuple of two tables."""
    if type(quality) is int:
        return quality
    if isinstance(quality, QuantTable):
        return quality, quality
    if isinstance(quality, (list, tuple)) and any(isinstance(q, QuantTable) for q in quality):
        if len(quality) != 2 or not all(isinstance(q, QuantTable) for q in quality):
            raise ValueError("pixkern: give one QuantTable for all, or two for luma and chroma")
        return tuple(quality)
    return per_image(quality)


def check_table(operation: str, name: str, table: object) -> None:
    if not isinstance(table, QuantTable):
        raise TypeError(
            f"{operation}: {name} has the type {type(table).__name__}; use quant_table(quality), "
            'or QuantTable(values, order="natural") or "zigzag"'
        )


def quant_table(
    quality: SupportsIndex, chroma: bool = False, base: QuantTable | None = None
) -> QuantTable:
    """A table scaled as libjpeg does, to steps of 1 to 255.

    Args:
        quality: 1 to 100. 50 leaves the table as it is.
        chroma: Which of the standard's two tables to scale.
        base: Another to scale in their place.

    >>> quant_table(75).natural[0]
    array([ 8,  6,  5,  8, 12, 20, 26, 31], dtype=uint16)
    """
    if base is not None:
        check_table("quant_table", "base", base)
    return QuantTable(_core.quant_table(quality, chroma, base), order="natural")
