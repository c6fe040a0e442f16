"""The steps of JPEG, and an encoder. Every device gives libjpeg-turbo's bits.

Pixels are uint8, grey or RGB.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np

from . import _core
from ._framework import Framework, as_array, framework_of, name_of
from ._quant_table import (
    Quality,
    QuantTable,
    as_quality,
    check_table,
    from_zigzag,
    quant_table,
    to_zigzag,
)
from ._typing import CallOptions, Layout, Subsampling, operation

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "QuantTable",
    "component",
    "dct_quantize",
    "dequantize_idct",
    "encode",
    "encode_batch",
    "from_zigzag",
    "quant_table",
    "roundtrip",
    "to_zigzag",
]

QuantTable.__module__ = __name__


def _checked(name: str, array: Any, dtype: str = "uint8") -> tuple[Framework, Any]:
    """Other types are refused, since their scale is unknown. Lists have none, and need only fit."""
    is_list = isinstance(array, (list, tuple))
    array = as_array(array)
    if is_list and array.dtype.kind in "iu" and np.array_equal(array.astype(dtype), array):
        array = array.astype(dtype)
    if (given := name_of(array.dtype)) != dtype:
        advice = "scale it to 0..255, and convert" if dtype == "uint8" else "convert"
        raise TypeError(f"{name}: the array is {given}; {advice} it to {dtype}")
    return framework_of(type(array)), array


def _as_planes(plane: Any, layout: Any) -> tuple[Any, Any]:
    """Without the axes that a row of blocks has no place for, and with the height."""
    name = str(layout or {1: "w", 3: "hwc", 4: "nhwc"}.get(plane.ndim)).lower()
    if name == "w" and plane.ndim == 1:
        return plane[None], None
    if name.endswith("hwc") and len(name) == plane.ndim and plane.shape[-1] == 1:
        return plane[..., 0], name[:-1]
    if name.endswith("hwc") and len(name) == plane.ndim:
        raise ValueError(
            f"dct_quantize: the plane has {plane.shape[-1]} channels; give it one, such as a "
            'component, or pass layout="nhw" for a stack of planes'
        )
    return plane, layout


@operation
def dct_quantize(plane: Any, table: QuantTable, **options: Unpack[CallOptions]) -> Any:
    """Subtracts 128, and transforms and quantises each 8x8 block.

    The result is int16, (block rows, block columns, 8, 8), after any axes of a batch. The last row
    and column fill up the blocks.

    Args:
        options: layout, device and out; see CallOptions.

    >>> dct_quantize([[200] * 8] * 8, quant_table(75))[0, 0, 0]
    array([72,  0,  0,  0,  0,  0,  0,  0], dtype=int16)
    """
    check_table("dct_quantize", "table", table)
    framework, plane = _checked("dct_quantize", plane)
    if plane.ndim != 2:
        plane, options["layout"] = _as_planes(plane, options.get("layout"))
    out = options.pop("out", None)
    if out is not None:
        return _dct_quantize_into(framework, out, plane, table, options)
    rows = framework.apply("dct_quantize", plane, (table,), options)
    *leading, width = rows.shape
    return rows.reshape(*leading, width // 64, 8, 8)


def _dct_quantize_into(
    framework: Framework, out: Any, plane: Any, table: QuantTable, options: CallOptions
) -> Any:
    framework.prepare_out(out)
    shape = *plane.shape[:-2], *((side + 7) // 8 for side in plane.shape[-2:]), 8, 8
    if tuple(out.shape) != shape:
        raise ValueError(f"dct_quantize: out has the shape {tuple(out.shape)}; use {shape}")
    # Of other strides this may be a copy.
    rows = out.reshape(*shape[:-3], 64 * shape[-3])
    framework.apply("dct_quantize", plane, (table,), {**options, "out": rows})
    if not framework.is_contiguous(out):
        framework.assign(out, rows.reshape(shape))
    return out


@operation
def dequantize_idct(
    coefficients: Any,
    table: QuantTable,
    shape: Sequence[SupportsIndex] | None = None,
    *,
    device: Any = None,
    out: Any = None,
) -> Any:
    """The way back to uint8. Any coefficients and steps give the formula's result.

    Args:
        coefficients: int16, (block rows, block columns, 8, 8), after up to two axes of a batch.
        shape: The result's (height, width), which ends within the last blocks. By default that of
            `out`, or else all of them.
        device, out: See CallOptions.
    """
    check_table("dequantize_idct", "table", table)
    framework, coefficients = _checked("dequantize_idct", coefficients, "int16")
    sizes = tuple(coefficients.shape)
    if not 4 <= len(sizes) <= 6 or sizes[-2:] != (8, 8):
        raise ValueError(
            f"dequantize_idct: the shape is {sizes}; use (block rows, block columns, 8, 8)"
        )
    if shape is None and out is not None:
        shape = np.shape(out)[-2:]
    if shape is not None:
        if (
            not isinstance(shape, Sized)
            or len(shape) < 2
            or tuple(shape[:-2]) not in ((), sizes[:-4])
        ):
            raise ValueError(f"dequantize_idct: shape is {shape}; use (height, width)")
        shape = tuple(shape[-2:])
    options = {"layout": ("hw", "nhw", "nchw")[len(sizes) - 4], "device": device, "out": out}
    rows = coefficients.reshape(*sizes[:-3], 64 * sizes[-3])
    return framework.apply("dequantize_idct", rows, (table, shape), options)


@operation
def component(
    image: Any,
    which: Literal["y", "cb", "cr"],
    subsampling: Subsampling = "420",
    **options: Unpack[CallOptions],
) -> Any:
    """One of the planes that an encoder transforms, filled up to whole blocks.

    Args:
        options: layout, device and out; see CallOptions.
    """
    framework, image = _checked("component", image)
    return framework.apply("component", image, (which, subsampling), options)


@operation
def roundtrip(
    image: Any, quality: Quality, subsampling: Subsampling = "420", **options: Unpack[CallOptions]
) -> Any:
    """The pixels that saving and loading would give.

    Args:
        quality: 1 to 100, or one for each image of a batch. Or the very steps: a QuantTable, or one
            for luma and one for chroma.
        subsampling: What is kept of the colour: all, half across, half both ways, or none.
        options: layout, device and out; see CallOptions.

    >>> roundtrip([0, 0, 0, 0, 255, 255, 255, 255], 100)
    array([  0,   0,   0,   0, 255, 255, 255, 255], dtype=uint8)
    """
    framework, image = _checked("roundtrip", image)
    return framework.apply("roundtrip", image, (as_quality(quality), subsampling), options)


def _writable_bytes(out: Any) -> memoryview:
    try:
        # A tensor on the host shares its memory with this array.
        view = memoryview(out.numpy() if hasattr(out, "is_pinned") else out)
    except TypeError as error:
        raise TypeError(f"encode: out must be memory on the host: {error}") from None
    if view.itemsize != 1 or not view.c_contiguous:
        raise TypeError("encode: out must be contiguous bytes, such as a uint8 array")
    if view.readonly:
        raise ValueError("encode: out is read-only")
    return view.cast("B")


def encode(
    image: Any,
    quality: Quality = 90,
    subsampling: Subsampling = "420",
    *,
    optimize: bool = False,
    restart_interval: SupportsIndex = 0,
    layout: Layout | None = None,
    device: Any = None,
    out: Any = None,
) -> Any:
    """A baseline JPEG file as bytes, or for a batch a list of them.

    This waits for a GPU, and cannot be traced or lazy. A side has up to 65500 pixels.

    Args:
        quality, subsampling: As in `roundtrip`.
        optimize: Fits the Huffman codes to each image, for a smaller file with the same pixels.
        restart_interval: The MCUs between restart markers, up to 65535. With 0 there are none.
        layout, device: See CallOptions.
        out: Host memory for the files, which are then memoryviews of it. If it is pinned, a GPU
            writes straight to it. If it is too small, the error names the bytes needed.

    >>> encode([[0, 255], [255, 0]])[6:10]
    b'JFIF'
    """
    framework, image = _checked("encode", image)
    memory = None if out is None else _writable_bytes(out)
    arguments = as_quality(quality), subsampling, optimize, restart_interval
    options = {"layout": layout, "device": device, "out": memory}
    files, is_batch = framework.measure(_core.encode, image, (arguments, options))
    if memory is not None:
        files = [memory[start:end] for start, end in pairwise(accumulate(files, initial=0))]
    return files if is_batch else files[0]


def encode_batch(
    images: Iterable[Any],
    quality: Quality = 90,
    subsampling: Subsampling = "420",
    *,
    optimize: bool = False,
    restart_interval: SupportsIndex = 0,
    layout: Layout | None = None,
    device: Any = None,
) -> list[bytes]:
    """A file for each of several images, which may differ in size. Host arrays use all cores.

    The arguments are those of `encode`, so two tables are those of luma and chroma. `layout` is
    that of each image. On a GPU, `encode` is faster for a batch that is one array.
    """
    listed = list(images)
    qualities = as_quality(quality)
    if not isinstance(qualities, list):
        qualities = [qualities] * len(listed)
    if len(qualities) != len(listed):
        raise ValueError(
            f"encode_batch: there are {len(qualities)} qualities for {len(listed)} images"
        )

    options: dict[str, Any] = {
        "optimize": optimize,
        "restart_interval": restart_interval,
        "layout": layout,
        "device": device,
    }

    def encode_one(index: int) -> bytes:
        try:
            file = encode(listed[index], qualities[index], subsampling, **options)
        except (TypeError, ValueError) as error:
            raise type(error)(f"encode_batch: image {index}: {error}") from None
        if not isinstance(file, bytes):
            raise ValueError(f"encode_batch: image {index} is itself a batch; pass it to encode")
        return file

    # A GPU's current stream belongs to the caller's thread.
    if any(framework_of(type(image)).is_on_gpu(image) for image in listed):
        return list(map(encode_one, range(len(listed))))
    with ThreadPoolExecutor(_core.thread_limit()) as threads:
        return list(threads.map(encode_one, range(len(listed))))
