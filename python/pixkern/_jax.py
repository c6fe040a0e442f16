"""JAX's arrays.

JAX has no current stream. It lends one while it imports a DLPack tensor, or runs a callback, so
the work is queued then. Results lie in JAX's own memory, whose reuse it orders by itself.
"""

from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import _core
from ._core import Family
from ._framework import NUMPY, Arguments, Framework, Measurement, Options, pixel_type

#: Does nothing, once its arguments are ready. JAX runs later work, and reuses memory, after that.
_fence = jax.jit(lambda *arrays: None, keep_unused=True)
#: The options that may hold arrays.
_OPERANDS = "guide", "template", "mask"


class _OnStream(Framework):
    """The buffers of one call, on a stream that JAX has lent. On the CPU there is none."""

    def __init__(self, handle: int | None = None) -> None:
        self.handle = handle
        self.copies: list[Any] = []

    def export(self, array: Any) -> Any:
        return array.__dlpack__(stream=self.handle)

    def prepare_out(self, out: Any) -> None:
        pass

    def as_input(self, name: str, array: Any) -> Any:
        return array

    def pack(self, array: Any, family: Family) -> Any:
        self.copies.append(array.ravel().reshape(array.shape))
        return self.copies[-1]

    def move_channels_last(self, array: Any) -> Any:
        self.copies.append(super().move_channels_last(array))
        return self.copies[-1]

    def stream(self, index: int, arrays: tuple[Any, ...]) -> int:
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


def _as_pixels(array: Any, family: Family) -> Any:
    dtype = pixel_type(array.dtype, family)
    return array if array.dtype == dtype else array.astype(dtype)


def _is_own(value: Any) -> bool:
    return isinstance(value, (jax.Array, jax.core.Tracer))


def _ready(value: Any) -> Any:
    return _as_pixels(value, Family.filter).block_until_ready() if _is_own(value) else value


def _is_traced(arrays: Iterable[Any]) -> bool:
    return any(isinstance(array, jax.core.Tracer) for array in arrays)


def _check_one_device(operation: str, arrays: Iterable[Any]) -> None:
    if len({device for array in arrays for device in array.devices()}) != 1:
        raise ValueError(f"{operation}: the pixels lie on several devices; use jax.device_put")


def _traced(
    operation: str, arrays: dict[str, Any], arguments: Arguments, options: Options, result: Any
) -> Any:
    """`arrays` holds the image, and then each option that is an array of JAX's."""
    from jax.experimental.buffer_callback import buffer_callback

    # The callback outlives a tracer, and the caller may yet change a NumPy array.
    names = list(arrays)[1:]
    shared = {
        name: value.copy() if isinstance(value, np.ndarray) else value
        for name, value in options.items()
        if name not in names
    }

    def callback(context: Any, out: Any, pixels: Any, *buffers: Any) -> None:
        operands = dict(zip(names, buffers, strict=True))
        is_on_host = pixels.__dlpack_device__()[0] == 1
        framework = _OnStream(None if is_on_host else context.stream)
        framework.apply(operation, pixels, arguments, {**shared, **operands, "out": out})

    return buffer_callback(callback, result, vmap_method="sequential")(*arrays.values())


class _Jax(Framework):
    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        operands = {name: options.get(name) for name in _OPERANDS}
        if operands["guide"] is not None:
            operands["guide"] = self.as_input("the guide", operands["guide"])
        arrays = {"image": image} | {name: each for name, each in operands.items() if _is_own(each)}
        family = _core.family_of(operation)
        dtype = pixel_type(image.dtype, family)
        outline = _core.Outline(operation, self, image.shape, dtype, arguments, options)
        if _is_traced(arrays.values()):
            arrays = {name: _as_pixels(array, family) for name, array in arrays.items()}
            form = jax.ShapeDtypeStruct(outline.shape, outline.dtype)
            return _traced(operation, arrays, arguments, options, form)
        _check_one_device(operation, arrays.values())
        # Under jit, a constant is filtered at once.
        with jax.ensure_compile_time_eval(), jax.default_device(image.device):
            operands = {name: _as_pixels(array, family) for name, array in arrays.items()}
            pixels = operands.pop("image")
            out = jnp.empty(outline.shape, outline.dtype)
            pending = _Pending(operation, pixels, arguments, {**options, **operands, "out": out})
            result = jax.dlpack.from_dlpack(pending, image.device)
            if pending.handle is not None:
                _fence(result, pixels, *operands.values(), *pending.copies)
            return result

    def measure(self, function: Measurement, image: Any, arguments: Arguments, *peers: Any) -> Any:
        with jax.ensure_compile_time_eval():
            name = f"an image for {function.__name__}"
            inputs = image, *(self.as_input(name, peer) for peer in peers), *arguments
            arrays = list(filter(_is_own, jax.tree.leaves(inputs)))
            if _is_traced(arrays):
                raise TypeError(f"{function.__name__}: it returns numbers, so call it outside jit")
            _check_one_device(function.__name__, arrays)
            # Once the pixels are ready any stream will do, since the call waits for it.
            return function(_OnStream(), *jax.tree.map(_ready, inputs))

    def prepare_out(self, out: Any) -> None:
        raise TypeError("pixkern: JAX arrays take no out; use the result")

    def as_input(self, name: str, array: Any) -> Any:
        if isinstance(array, np.ndarray):  # As JAX's own functions do.
            array = jnp.asarray(NUMPY.as_input(name, array))
        return super().as_input(name, array)

    def is_on_gpu(self, array: Any) -> bool:
        # A trace has no device. It takes another framework's array as a constant on the host.
        return not _is_traced([array]) and any(each.platform != "cpu" for each in array.devices())

    def reads_in_place(self, image: Any, source: Framework, operand: Any) -> bool:
        if source is self and _is_traced([image, operand]):
            return True
        return super().reads_in_place(image, source, operand)

    def lend(self, array: Any, family: Family) -> Any:
        with jax.ensure_compile_time_eval():
            return _as_pixels(array, family)

    def copy_of(self, foreign: Any) -> Any:
        with jax.ensure_compile_time_eval():
            return jnp.copy(jax.dlpack.from_dlpack(foreign))

    def follow(self, foreign: Any, lent: Any) -> None:
        with jax.ensure_compile_time_eval():
            _fence(jax.dlpack.from_dlpack(foreign), lent)


FRAMEWORK = _Jax()
