"""JAX's arrays.

JAX has no current stream. It lends one while it imports a DLPack tensor, or runs a callback, so
the work is queued then. Results lie in JAX's own memory, whose reuse it orders by itself.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import _core
from ._framework import NUMPY, Arguments, Framework, Options, pixel_type

#: Does nothing, once its arguments are ready. JAX runs later work, and reuses memory, after that.
_fence = jax.jit(lambda *arrays: None, keep_unused=True)


class _OnStream(Framework):
    """The buffers of one call, on a stream that JAX has lent. On the CPU there is none."""

    def __init__(self, handle: int | None = None) -> None:
        self.handle = handle
        self.copies: list[Any] = []

    def export(self, array: Any) -> Any:
        return array.__dlpack__(stream=self.handle)

    def prepare_out(self, out: Any) -> None:
        pass

    def as_guide(self, guide: Any) -> Any:
        return guide

    def pack(self, array: Any) -> Any:
        self.copies.append(array.ravel().reshape(array.shape))
        return self.copies[-1]

    def stream(self, index: int, image: Any, out: Any, guide: Any) -> int:
        return self.handle or 0


class _Pending(_OnStream):
    """A call that starts when JAX imports its result."""

    def __init__(self, operation: str, image: Any, arguments: Arguments, options: Options) -> None:
        super().__init__()
        self.call = operation, image, arguments, options
        self.__dlpack_device__ = image.__dlpack_device__

    def __dlpack__(self, stream: int | None = None, **_: Any) -> Any:
        self.handle = stream
        return self.export(self.apply(*self.call))


def _as_pixels(array: Any) -> Any:
    dtype = pixel_type(array.dtype)
    return array if array.dtype == dtype else array.astype(dtype)


def _traced(
    operation: str, arrays: list[Any], arguments: Arguments, options: Options, result: Any
) -> Any:
    from jax.experimental.buffer_callback import buffer_callback

    shared = {**options, "guide": None}  # The callback outlives a tracer.

    def callback(context: Any, out: Any, pixels: Any, guide: Any = None) -> None:
        is_on_host = pixels.__dlpack_device__()[0] == 1
        framework = _OnStream(None if is_on_host else context.stream)
        framework.apply(operation, pixels, arguments, {**shared, "out": out, "guide": guide})

    return buffer_callback(callback, result, vmap_method="sequential")(*map(_as_pixels, arrays))


class _Jax(Framework):
    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        guide = options.get("guide")
        if isinstance(guide, np.ndarray):  # As JAX's own functions do.
            guide = jnp.asarray(NUMPY.as_guide(guide))
        arrays = [image] if guide is None else [image, self.as_guide(guide)]
        dtype = pixel_type(image.dtype)
        outline = _core.Outline(operation, self, image.shape, dtype, arguments, options)
        if any(isinstance(array, jax.core.Tracer) for array in arrays):
            form = jax.ShapeDtypeStruct(outline.shape, outline.dtype)
            return _traced(operation, arrays, arguments, options, form)
        if len({device for array in arrays for device in array.devices()}) != 1:
            raise ValueError(f"{operation}: the pixels lie on several devices; use jax.device_put")
        # Under jit, a constant is filtered at once.
        with jax.ensure_compile_time_eval(), jax.default_device(image.device):
            pixels, *guides = map(_as_pixels, arrays)
            out = jnp.empty(outline.shape, outline.dtype)
            options = {**options, "out": out, "guide": guides[0] if guides else None}
            pending = _Pending(operation, pixels, arguments, options)
            result = jax.dlpack.from_dlpack(pending, image.device)
            if pending.handle is not None:
                _fence(result, pixels, *guides, *pending.copies)
            return result


FRAMEWORK = _Jax()
