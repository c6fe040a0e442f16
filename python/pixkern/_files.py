"""Image files."""

import os
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._framework import NUMPY, to_numpy
from ._quant_table import Quality, as_quality
from ._typing import Layout, Subsampling

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


@dataclass
class Metadata:
    """What a file holds beside its pixels."""

    icc_profile: bytes = b""


def _checked(operation: str, metadata: object) -> Metadata:
    if metadata is not None and not isinstance(metadata, Metadata):
        raise TypeError(f"{operation}: metadata is {metadata!r}; use a pixkern.Metadata")
    return metadata or Metadata()


def read(path: Path, *, metadata: Metadata | None = None) -> NDArray[Any]:
    """Reads a PNG, JPEG, PGM or PPM file, upright, as (H, W) or (H, W, C) with red first.

    Args:
        metadata: Filled in from the file, for `write` to store again.
    """
    metadata = _checked("read", metadata)
    image, metadata.icc_profile = _core.read(os.fsencode(path))
    return image


def write(
    path: Path,
    image: Any,
    *,
    quality: Quality = 90,
    subsampling: Subsampling = "420",
    optimize: bool = False,
    restart_interval: SupportsIndex = 0,
    metadata: Metadata | None = None,
    layout: Layout | None = None,
) -> None:
    """Writes any kind of array as .png, .jpg, .pgm, .ppm or .npy, whole or not at all.

    Args:
        quality, subsampling, optimize, restart_interval: For JPEG, as in `jpeg.encode`.
        metadata: Stored by PNG and JPEG.
        layout: "chw" for colour planes.
    """
    name, pixels = os.fsencode(path), to_numpy(image)
    if pixels.dtype.name not in _core.PIXEL_TYPES:
        raise TypeError(
            f"write: {pixels.dtype} pixels are not converted unasked; convert them to uint8 or "
            "uint16, or for .npy to int16, int32 or float32"
        )
    if (str(layout).lower(), pixels.ndim) in (("chw", 3), ("nchw", 4)):
        pixels, layout = np.moveaxis(pixels, -3, -1), None
    icc_profile = bytes(_checked("write", metadata).icc_profile)
    for_jpeg = as_quality(quality), subsampling, optimize, restart_interval
    _core.write(name, NUMPY, pixels, layout, for_jpeg, icc_profile)
