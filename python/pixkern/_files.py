"""Image files."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._framework import DTYPES, NUMPY, to_numpy
from ._typing import Layout

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


@dataclass
class Metadata:
    """What a file holds beside its pixels."""

    icc_profile: bytes = b""


def read(path: Path, metadata: Metadata | None = None) -> NDArray[Any]:
    """Reads a PNG, JPEG, PGM or PPM file, upright, as (H, W) or (H, W, C) with red first.

    Args:
        metadata: Filled in from the file, for `write` to store again.
    """
    image, icc_profile = _core.read(os.fsencode(path))
    if metadata is not None:
        metadata.icc_profile = icc_profile
    return image


def write(
    path: Path,
    image: Any,
    *,
    quality: int = 90,
    metadata: Metadata | None = None,
    layout: Layout | None = None,
) -> None:
    """Writes any kind of array as .png, .jpg, .pgm, .ppm or .npy, whole or not at all.

    Args:
        quality: For JPEG, 1 to 100.
        metadata: Stored by PNG and JPEG.
        layout: "chw" for colour planes.
    """
    pixels = to_numpy(image)
    if pixels.dtype.name not in DTYPES:
        raise TypeError(
            f"write: converting {pixels.dtype} pixels could lose values; convert them to uint8 or "
            "uint16, or for .npy to int16, int32 or float32"
        )
    if layout is not None and layout.lower() in ("chw", "nchw") and len(layout) == pixels.ndim:
        pixels, layout = np.moveaxis(pixels, -3, -1), None
    icc_profile = b"" if metadata is None else bytes(metadata.icc_profile)
    _core.write(os.fsencode(path), NUMPY, pixels, layout, quality, icc_profile)
