"""The filters."""

from __future__ import annotations

import math
import numbers
import sys
from typing import TYPE_CHECKING, Any, Literal, SupportsFloat, SupportsIndex

from numpy.typing import ArrayLike

from ._framework import Options, framework_of, per_image, to_numpy
from ._kernel import Kernel
from ._typing import FilterOptions, ImageOptions, operation

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack


_NUMBERS = float, int


def _as_stored(value: Any, image: Any) -> Any:
    """A 16-bit float holds -9999 as -10000 or -9984, and is filtered as a float32 of that."""
    name = str(getattr(image, "dtype", "")).removeprefix("torch.")
    bits = {"float16": 11, "bfloat16": 8}.get(name)
    if bits is None or not isinstance(value, numbers.Real) or not math.isfinite(value):
        return value
    fraction, exponent = math.frexp(value)
    return math.ldexp(round(math.ldexp(fraction, bits)), exponent - bits)


@operation
def correlate(image: Any, kernel: Kernel | ArrayLike, **options: Unpack[FilterOptions]) -> Any:
    """Sums each neighbourhood under a kernel, as OpenCV's filter2D does.

        out[y, x] = sum k[j, i] * image[y + j - anchor_y, x + i - anchor_x] / scale

    Args:
        kernel: A Kernel, or its taps, which are then analysed at each call.
        options: border, extent, dtype, method, layout, out and the other FilterOptions.

    >>> correlate([0, 0, 9, 9], [-1, 0, 1], border="replicate", dtype="int16")
    array([0, 9, 9, 0], dtype=int16)
    """
    kernel = kernel if isinstance(kernel, Kernel) else Kernel(kernel)
    return framework_of(type(image)).apply("correlate", image, (kernel,), options)


@operation
def convolve(image: Any, kernel: Kernel | ArrayLike, **options: Unpack[FilterOptions]) -> Any:
    """`correlate` with the kernel flipped, as in NPP and scipy.ndimage.convolve.

        out[y, x] = sum k[j, i] * image[y - j + anchor_y, x - i + anchor_x] / scale

    Args:
        kernel: A Kernel, or its taps, which are then analysed at each call.
        options: border, extent, dtype, method, layout, out and the other FilterOptions.
    """
    kernel = kernel if isinstance(kernel, Kernel) else Kernel(kernel)
    return framework_of(type(image)).apply("convolve", image, (kernel,), options)


@operation
def gaussian_blur(
    image: Any,
    sigma: ArrayLike,
    *,
    sigma_y: ArrayLike | None = None,
    radius: SupportsIndex | None = None,
    **options: Unpack[FilterOptions],
) -> Any:
    """Blurs with a sampled, normalised Gaussian.

    Args:
        sigma: In pixels: one value, or one for each image of a batch. 0 leaves its axis as it is.
        sigma_y: The same down the columns; by default `sigma`.
        radius: Where the taps end; by default ceil(3 sigma) for uint8, else ceil(4 sigma).
        options: border, extent, dtype, method, layout, out and the other FilterOptions.
    """
    arguments = per_image(sigma), per_image(sigma_y), radius
    return framework_of(type(image)).apply("gaussian_blur", image, arguments, options)


@operation
def box_blur(image: Any, size: ArrayLike, **options: Unpack[FilterOptions]) -> Any:
    """The mean of a rectangle around each pixel; for integer pixels, exactly rounded.

    Args:
        size: The side of a square, or (width, height).
        options: border, extent, dtype, method, layout, out and the other FilterOptions.
    """
    given = size if isinstance(size, int) else to_numpy(size).tolist()
    sides = tuple(given) if isinstance(given, list) and len(given) == 2 else (given, given)
    return framework_of(type(image)).apply("box_blur", image, sides, options)


@operation
def sobel(image: Any, axis: Literal["x", "y"], **options: Unpack[FilterOptions]) -> Any:
    """The unscaled 3x3 Sobel derivative, positive where brightness rises along the axis.

    Args:
        axis: "x" or "y".
        options: border, extent, dtype, method, layout, out and the other FilterOptions.
            The default dtype is int16 for uint8 pixels, else float32.
    """
    return framework_of(type(image)).apply("sobel", image, (axis,), options)


@operation
def shift(
    image: Any, dx: SupportsFloat, dy: SupportsFloat, **options: Unpack[FilterOptions]
) -> Any:
    """Moves the picture: exactly by whole pixels, and by fractions with a Lanczos kernel.

    Args:
        dx: Pixels to the right.
        dy: Pixels down.
        options: border, extent, dtype, method, layout, out and the other FilterOptions.
            The extent must be "same".
    """
    return framework_of(type(image)).apply("shift", image, (dx, dy), options)


@operation
def bilateral(
    image: Any,
    sigma_space: SupportsFloat,
    sigma_range: SupportsFloat,
    *,
    radius: SupportsIndex | None = None,
    window: Literal["square", "disc"] = "square",
    distance: Literal["l2", "l1", "channelwise"] = "l2",
    guide: Any = None,
    missing: SupportsFloat | None = math.nan,
    fill_missing: bool = False,
    **options: Unpack[ImageOptions],
) -> Any:
    """Blurs, but not across edges. Each pixel p becomes the mean of its neighbours q under

        exp(-|p - q|^2 / (2 sigma_space^2)) * exp(-distance(p, q)^2 / (2 sigma_range^2))

    Args:
        sigma_space: In pixels.
        sigma_range: In the values of the guide, or else of the image.
        radius: Up to 255; by default max(1, round(2 sigma_space)).
        window: "square", as in NPP, or "disc", as in OpenCV.
        distance: Over the channels: "l2", or "l1" as in OpenCV. "channelwise" filters each channel
            alone, as NPP does.
        guide: An array of the image's kind and size to take distances on. It may have another
            dtype, and other channels or no axis for them.
        missing: A pixel is missing if all its channels have this value, or if any, or any of the
            guide's, is NaN or infinite. It then has no weight, and stays as it is.
        fill_missing: Gives missing pixels the weighted mean of the others in their window.
        options: border, fill, layout, device and out; see ImageOptions.

    >>> import numpy as np
    >>> bilateral(np.uint8([10, 14, 10, 200, 204, 200]), 1, 20)
    array([ 12,  12,  11, 201, 202, 202], dtype=uint8)
    """
    if type(sigma_space) not in _NUMBERS or type(sigma_range) not in _NUMBERS:
        sigma_space, sigma_range = per_image(sigma_space), per_image(sigma_range)
    if missing is not math.nan:
        missing = _as_stored(missing, image)
    arguments = sigma_space, sigma_range, radius, window, distance, missing, fill_missing
    keywords: Options = options if guide is None else dict(options, guide=guide)
    return framework_of(type(image)).apply("bilateral", image, arguments, keywords)
