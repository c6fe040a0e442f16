"""Image filters for NumPy, PyTorch, CuPy and JAX arrays, on NVIDIA GPUs and on CPUs.

Work runs where the array lives, and the result is the same kind of array:

>>> import pixkern as pk
>>> pk.box_blur([[0, 3, 6]], (3, 1), border="replicate")
array([[1., 3., 5.]], dtype=float32)
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from ._alpha import has_uniform_alpha, premultiply, unpremultiply
from ._core import __version__
from ._devices import DeviceInfo, devices, set_thread_limit, thread_limit
from ._files import Metadata, read, write
from ._filters import bilateral, box_blur, convolve, correlate, gaussian_blur, shift, sobel
from ._kernel import Kernel
from ._typing import FilterOptions, ImageOptions

__all__ = [
    "DeviceInfo",
    "FilterOptions",
    "ImageOptions",
    "Kernel",
    "Metadata",
    "__version__",
    "bilateral",
    "box_blur",
    "convolve",
    "correlate",
    "devices",
    "gaussian_blur",
    "has_uniform_alpha",
    "premultiply",
    "read",
    "set_thread_limit",
    "shift",
    "sobel",
    "thread_limit",
    "unpremultiply",
    "write",
]

# Pickles then hold the public names, which last.
DeviceInfo.__module__ = Kernel.__module__ = Metadata.__module__ = __name__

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
