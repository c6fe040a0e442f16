"""JAX's arrays.

JAX has no current stream. It lends one while it imports a DLPack tensor, or runs a callback, so
the work is queued then. Results lie in JAX's own memory, whose reuse it orders by itself.
"""

import atexit
import threading
from contextlib import suppress
from functools import cache
from queue import Queue
from typing import Any

import jax
import jax.numpy as jnp

from . import _core
from ._framework import Arguments, Framework, Options, pixel_type


@cache
def _in_flight() -> "Queue[tuple[int, int, list[Any]]]":
    """Takes a GPU's index, a stream, and capsules to keep until that stream's work is done."""
    queue: Queue[tuple[int, int, list[Any]]] = Queue()

    def release_forever() -> None:
        while True:
            index, stream, capsules = queue.get()
            with suppress(RuntimeError):  # JAX reports a failed stream itself.
                _core.synchronize(index, stream)
            capsules.clear()
            queue.task_done()

    threading.Thread(target=release_forever, name="pixkern", daemon=True).start()
    atexit.register(queue.join)
    return queue


class _OnStream(Framework):
    """The buffers of one call, on a stream that JAX has lent. On the CPU there is none."""

    def __init__(self, handle: int | None) -> None:
        self.handle = handle
        self.used: list[Any] = []

    def export(self, array: Any) -> Any:
        self.used.append(array)
        return array.__dlpack__(stream=self.handle)

    def pack(self, array: Any) -> Any:
        return array.ravel().reshape(array.shape)

    def export_out(self, out: Any) -> Any:
        return self.export(out)

    def stream(self, index: int, image: Any, out: Any) -> int:
        return self.handle or 0


class _Pending:
    """A call that starts when JAX imports its result."""

    def __init__(self, operation: str, image: Any, arguments: Arguments, options: Options) -> None:
        self.operation = operation
        self.image = image
        self.arguments = arguments
        self.options = options

    def __dlpack_device__(self) -> Any:
        return self.image.__dlpack_device__()

    def __dlpack__(self, stream: int | None = None, **_: Any) -> Any:
        framework = _OnStream(stream)
        out = framework.apply(self.operation, self.image, self.arguments, self.options)
        if stream is not None:
            # JAX neither frees nor donates a buffer while a capsule refers to it.
            capsules = [array.__dlpack__(stream=stream) for array in framework.used]
            _in_flight().put((self.__dlpack_device__()[1], stream, capsules))
        return out.__dlpack__(stream=stream)


def _traced(operation: str, image: Any, arguments: Arguments, options: Options, result: Any) -> Any:
    from jax.experimental.buffer_callback import buffer_callback

    def callback(context: Any, out: Any, pixels: Any) -> None:
        is_on_host = pixels.__dlpack_device__()[0] == 1
        framework = _OnStream(None if is_on_host else context.stream)
        framework.apply(operation, pixels, arguments, {**options, "out": out})

    return buffer_callback(callback, result, vmap_method="sequential")(image)


class _Jax(Framework):
    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        dtype = pixel_type(image.dtype)
        result = _core.Outline(operation, self, image.shape, dtype, arguments, options)
        if isinstance(image, jax.core.Tracer):
            form = jax.ShapeDtypeStruct(result.shape, result.dtype)
            return _traced(operation, image.astype(dtype), arguments, options, form)
        if len(image.devices()) != 1:
            raise ValueError("pixkern: the array lies on several devices; use jax.device_put")
        # Under jit, a constant is filtered at once.
        with jax.ensure_compile_time_eval(), jax.default_device(image.device):
            pixels = image if image.dtype == dtype else image.astype(dtype)
            options = {**options, "out": jnp.empty(result.shape, result.dtype)}
            return jax.dlpack.from_dlpack(_Pending(operation, pixels, arguments, options))


FRAMEWORK = _Jax()
