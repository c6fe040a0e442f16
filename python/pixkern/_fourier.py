"""Fourier transforms over the height and width of each channel and image, as NumPy defines them."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

from . import _core
from ._framework import framework_of
from ._typing import CallOptions, Layout, operation

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack


@operation
def fft2(image: Any, **options: Unpack[CallOptions]) -> Any:
    """The unscaled transform of real or complex pixels, as complex64.

    Args:
        options: layout, device and out; see CallOptions.

    >>> fft2([[1, 2], [3, 4]]).real
    array([[10., -2.],
           [-4.,  0.]], dtype=float32)
    """
    return framework_of(type(image)).apply("fft2", image, (), options)


@operation
def ifft2(spectrum: Any, **options: Unpack[CallOptions]) -> Any:
    """The inverse of `fft2`, divided by the height and the width, as complex64.

    Args:
        options: layout, device and out; see CallOptions.
    """
    return framework_of(type(spectrum)).apply("ifft2", spectrum, (), options)


@operation
def rfft2(image: Any, **options: Unpack[CallOptions]) -> Any:
    """The first width // 2 + 1 columns of `fft2`, for real pixels. They determine the rest.

    Args:
        options: layout, device and out; see CallOptions.
    """
    return framework_of(type(image)).apply("rfft2", image, (), options)


@operation
def irfft2(spectrum: Any, width: SupportsIndex, **options: Unpack[CallOptions]) -> Any:
    """The inverse of `rfft2`, as float32.

    Args:
        width: That of the result, since two widths have as many columns.
        options: layout, device and out; see CallOptions.

    >>> irfft2(rfft2([1, 2, 3, 4]), 4)
    array([1., 2., 3., 4.], dtype=float32)
    """
    return framework_of(type(spectrum)).apply("irfft2", spectrum, (width,), options)


@operation
def log_spectrum(image: Any, **options: Unpack[CallOptions]) -> Any:
    """log(1 + |fft2|) as float32, with zero frequency at (width // 2, height // 2).

    Args:
        options: layout, device and out; see CallOptions.
    """
    return framework_of(type(image)).apply("log_spectrum", image, (), options)


class Shift(NamedTuple):
    """Pixels to the right and down, and a response from 0, for unrelated pictures, to 1."""

    dx: float
    dy: float
    response: float


def phase_correlate(
    reference: Any, moved: Any, *, layout: Layout | None = None, device: Any = None
) -> Shift | list[Shift]:
    """The shift that carries `reference` to `moved`, to a small fraction of a pixel.

    Colour is averaged. This waits for a GPU, and cannot be traced or lazy.

    Args:
        reference: An array of the same kind and size. One picture may serve a whole batch.
        moved: One picture, or a batch, which gives a list.
        layout: That of both, though one reference for a batch may lack the axis of images.
        device: "cuda" or "cuda:N" sends host arrays there.

    >>> import numpy as np
    >>> scene = np.random.default_rng(0).random((80, 80))
    >>> dx, dy, response = phase_correlate(scene[8:72, 8:72], scene[10:74, 3:67])
    >>> round(dx, 1), round(dy, 1)
    (5.0, -2.0)
    """
    options = {"layout": layout, "device": device}
    found = framework_of(type(moved)).measure(_core.phase_correlate, moved, (options,), reference)
    return [Shift(*each) for each in found] if isinstance(found, list) else Shift(*found)
