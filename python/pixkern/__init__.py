"""Image filters and transforms for NumPy, PyTorch, CuPy and JAX arrays, on NVIDIA GPUs and CPUs.

Work runs where the array lives, and the result is the same kind of array:

>>> import pixkern as pk
>>> pk.box_blur([[0, 3, 6]], (3, 1), border="replicate")
array([[1., 3., 5.]], dtype=float32)
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from . import jpeg
from ._alpha import has_uniform_alpha, premultiply, unpremultiply
from ._compare import Difference, compare, psnr
from ._core import __version__
from ._devices import (
    CacheUsage,
    DeviceInfo,
    cache_usage,
    devices,
    release_caches,
    set_thread_limit,
    thread_limit,
)
from ._files import Metadata, read, write
from ._filters import bilateral, box_blur, convolve, correlate, gaussian_blur, shift, sobel
from ._fourier import Shift, fft2, ifft2, irfft2, log_spectrum, phase_correlate, rfft2
from ._kernel import Kernel
from ._match import Match, find_template, match_template
from ._rearrange import fftshift, ifftshift, repeat
from ._typing import CallOptions, FilterOptions, ImageOptions

__all__ = [
    "CacheUsage",
    "CallOptions",
    "DeviceInfo",
    "Difference",
    "FilterOptions",
    "ImageOptions",
    "Kernel",
    "Match",
    "Metadata",
    "Shift",
    "__version__",
    "bilateral",
    "box_blur",
    "cache_usage",
    "compare",
    "convolve",
    "correlate",
    "devices",
    "fft2",
    "fftshift",
    "find_template",
    "gaussian_blur",
    "has_uniform_alpha",
    "ifft2",
    "ifftshift",
    "irfft2",
    "jpeg",
    "log_spectrum",
    "match_template",
    "phase_correlate",
    "premultiply",
    "psnr",
    "read",
    "release_caches",
    "repeat",
    "rfft2",
    "set_thread_limit",
    "shift",
    "sobel",
    "thread_limit",
    "unpremultiply",
    "write",
]

# Pickles then hold the public names, which last.
for _class in CacheUsage, DeviceInfo, Difference, Kernel, Match, Metadata, Shift:
    _class.__module__ = __name__

if TYPE_CHECKING:
    from . import dask as dask
else:

    def __getattr__(name: str) -> ModuleType:
        # Dask is optional, and slow to import.
        if name != "dask":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return importlib.import_module(".dask", __name__)
        except ImportError as error:
            raise AttributeError(str(error)) from error
