"""Dask's arrays.

Each tile is filtered with a margin of its neighbours' pixels, which is then cut from its result.
At the image's edge there is no margin, and the filter's own border applies; only `wrap` needs
pixels from the far side. A transform or a roll of the spectrum has whole pictures for tiles.
Every tile is matched against the whole template, with all its channels.
"""

import math
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap

from . import _core
from ._core import Family
from ._framework import (
    Arguments,
    Framework,
    Measurement,
    Options,
    PerImage,
    framework_of,
    pixel_type,
)


@dataclass(frozen=True)
class _Axis:
    """How one axis is cut."""

    chunks: tuple[int, ...]
    margin: int = 0
    #: The result's size less the image's.
    growth: int = 0
    wraps: bool = False
    #: The pixels that `repeat` makes of each.
    factor: int = 1
    #: Whether the result lacks it.
    is_dropped: bool = False

    @classmethod
    def across(cls, chunks: tuple[int, ...], reach: int, growth: int, wraps: bool) -> "_Axis":
        # A tile longer than the reach holds all that a border reflects into it.
        size = sum(chunks)
        chunks = ensure_minimum_chunksize(reach + 1, chunks) if size > reach else (size,)
        return cls(chunks, reach if len(chunks) > 1 else 0, growth, wraps)

    @property
    def result_chunks(self) -> tuple[int, ...]:
        *others, last = (size * self.factor for size in self.chunks)
        return (*others, last + self.growth)

    def kept(self, block: int) -> slice:
        start = self.margin if block > 0 or self.wraps else 0
        return slice(start, start + self.result_chunks[block])

    def covered(self, block: int) -> slice:
        return slice(*[0, *accumulate(self.chunks)][block : block + 2])


def _is_per_image(argument: Any) -> bool:
    return isinstance(argument, PerImage) and len(argument) > 1


def _cut(
    operation: str, image: Any, result: _core.Outline, arguments: Arguments, options: Options
) -> list[_Axis]:
    wraps = options.get("border") == "wrap"
    # The batch's widest kernel then sets every image's size.
    is_batch_whole = options.get("extent", "same") != "same" and any(map(_is_per_image, arguments))
    reaches = {"h": result.reach_y, "w": result.reach_x}
    sizes = iter(result.shape)
    axes = []
    for name, chunks in zip(result.layout, image.chunks, strict=True):
        chunks = tuple(filter(None, chunks))
        length = sum(chunks)
        if name == "c" and len(result.shape) < image.ndim:
            axes.append(_Axis((length,), is_dropped=True))
            continue
        size = next(sizes)
        if name not in reaches:
            is_whole = is_batch_whole if name == "n" else size <= _core.MAX_CHANNELS
            axes.append(_Axis((size,) if is_whole else chunks))
        elif _core.family_of(operation) in (Family.filter, Family.matching):
            axes.append(_Axis.across(chunks, reaches[name], size - length, wraps))
        elif operation == "repeat":
            axes.append(_Axis(chunks, factor=size // length))
        else:
            axes.append(_Axis((length,), growth=size - length))
    return axes


@dataclass(frozen=True)
class _TileCall:
    operation: str
    arguments: Arguments
    options: Options
    #: Those of the result.
    axes: list[_Axis]

    @property
    def __name__(self) -> str:
        """Dask names the tasks after it."""
        return self.operation

    def __call__(self, tile: Any, guide: Any, block_id: tuple[int, ...]) -> Any:
        # Only a batch, whose images lie along the first axis, has several values in one argument.
        arguments = tuple(
            PerImage(value[self.axes[0].covered(block_id[0])]) if _is_per_image(value) else value
            for value in self.arguments
        )
        options = {**self.options, "guide": guide}
        result = framework_of(type(tile)).apply(self.operation, tile, arguments, options)
        return result[tuple(map(_Axis.kept, self.axes, block_id))]


def _tiles_of(array: Any, axes: list[_Axis]) -> Any:
    # A guide may have other channels than the axes were cut for.
    pairs = zip(axes, array.shape, strict=True)
    return overlap(
        array.rechunk(
            tuple(axis.chunks if sum(axis.chunks) == size else -1 for axis, size in pairs)
        ),
        depth=tuple(axis.margin for axis in axes),
        boundary=tuple("periodic" if axis.wraps else "none" for axis in axes),
    )


def as_dask(array: Any) -> Any:
    """A stored array, such as Zarr's, keeps its own chunks."""
    return da.asarray(array, chunks=getattr(array, "chunks", None) or "auto")


class _Dask(Framework):
    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        guide = None if options.get("guide") is None else as_dask(options["guide"])
        if any(map(math.isnan, image.shape + getattr(guide, "shape", ()))):
            raise ValueError(f"{operation}: the shape is unknown; call compute_chunk_sizes() first")
        dtype = pixel_type(image.dtype, _core.family_of(operation))
        if guide is not None:
            pixel_type(guide.dtype)  # It may raise, and had better do so now.
        options = {**options, "guide": guide}
        # The caller may change a template or a mask before the work starts.
        options.update(
            {name: np.copy(options[name]) for name in options.keys() & {"template", "mask"}}
        )
        result = _core.Outline(operation, self, image.shape, dtype, arguments, options)
        # Dask pairs tiles only where the arrays have the same axes.
        if guide is not None and guide.ndim > image.ndim:
            options["layout"] = f"{result.layout}c"
            return self.apply(operation, image[..., None], arguments, options)[..., 0]
        if guide is not None and guide.ndim < image.ndim:
            guide = da.expand_dims(guide, result.layout.index("c"))
        axes = _cut(operation, image, result, arguments, options)
        kept = [index for index, axis in enumerate(axes) if not axis.is_dropped]
        filtered = da.map_blocks(
            _TileCall(operation, arguments, {**options, "guide": None}, [axes[i] for i in kept]),
            _tiles_of(image, axes),
            None if guide is None else _tiles_of(guide, axes),
            chunks=tuple(axes[index].result_chunks for index in kept),
            drop_axis=[index for index in range(image.ndim) if index not in kept],
            meta=np.empty_like(da.utils.meta_from_array(image, len(kept)), result.dtype),
        )
        # Stores such as Zarr need chunks of one size.
        pairs = zip((image.chunks[index] for index in kept), filtered.chunks, strict=True)
        return filtered.rechunk(tuple(old if new == old else max(old) for old, new in pairs))

    def prepare_out(self, out: Any) -> None:
        raise TypeError("pixkern: Dask arrays take no out; use the result")

    def measure(self, function: Measurement, image: Any, arguments: Arguments, *peers: Any) -> Any:
        raise TypeError(f"{function.__name__}: it cannot be lazy; compute() the images first")


FRAMEWORK = _Dask()
