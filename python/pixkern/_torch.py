"""PyTorch's tensors."""

from functools import lru_cache
from typing import Any

import torch
from numpy.typing import NDArray
from torch.utils.dlpack import to_dlpack

from . import _core
from ._core import Family
from ._framework import DTYPES, Arguments, Framework, Measurement, Options

_DTYPES = {name: getattr(torch, name) for name in DTYPES}
_TRACED = "a trace would leave this call out; use torch.compile"


@lru_cache(maxsize=256)
def _recordable_stream(index: int, handle: int) -> Any:
    """The current stream, unless it is another library's, which may end before a tensor does."""
    stream = torch.cuda.current_stream(index)
    return None if handle != 0 and stream.stream_id == handle else stream


def _check_no_gradient(tensor: Any) -> None:
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError("pixkern: there are no gradients; pass tensor.detach()")


def _resolved(tensor: Any) -> Any:
    """The memory of a lazily negated or conjugated tensor holds other values than it does."""
    _check_no_gradient(tensor)
    return tensor.resolve_neg().resolve_conj()


def _is_traced() -> bool:
    if torch._C._len_torch_dispatch_stack():
        from torch.fx.experimental.proxy_tensor import get_proxy_mode

        return get_proxy_mode() is not None
    return bool(torch._C._is_tracing())


class _Torch(Framework):
    # Tensor.__dlpack__ orders streams, which takes longer than all the rest of a call.
    export = staticmethod(to_dlpack)

    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        if image.requires_grad or image.is_neg() or image.is_conj():
            image = _resolved(image)
        if _is_traced():
            raise RuntimeError(f"{operation}: {_TRACED}")
        return _core.run(operation, self, image, arguments, options)

    def measure(self, function: Measurement, image: Any, arguments: Arguments, *peers: Any) -> Any:
        if image.requires_grad or image.is_neg() or image.is_conj():
            image = _resolved(image)
        if _is_traced():
            raise RuntimeError(f"{function.__name__}: {_TRACED}")
        return super().measure(function, image, arguments, *peers)

    def prepare_out(self, out: Any) -> None:
        self.check_kind("out", out)
        if out.requires_grad:
            _check_no_gradient(out)
        if out.is_neg():
            raise ValueError("pixkern: out is a negated view; use out.resolve_neg()")
        if out.is_conj():
            raise ValueError("pixkern: out is a conjugated view; use out.resolve_conj()")
        torch.autograd.graph.increment_version(out)

    def as_input(self, name: str, array: Any) -> Any:
        self.check_kind(name, array)
        return (
            _resolved(array) if array.requires_grad or array.is_neg() or array.is_conj() else array
        )

    def is_contiguous(self, array: Any) -> bool:
        return bool(array.is_contiguous())

    def pack(self, array: Any, family: Family) -> Any:
        if family in (Family.filter, Family.matching) and array.is_complex():
            raise TypeError(f"pixkern: an image must hold real numbers, not {array.dtype}")
        dtype = array.dtype
        if family is not Family.rearrangement and dtype not in _DTYPES.values():
            dtype = torch.complex64 if array.is_complex() else torch.float32
        return array.to(dtype, memory_format=torch.contiguous_format, copy=True)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        return like.new_empty(*shape, dtype=_DTYPES[dtype] if dtype else None)

    def empty_channels_last(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        channels, height, width = shape[-3:]
        strides = height * width * channels, 1, width * channels, channels
        element = _DTYPES[dtype] if dtype else None
        return like.new_empty_strided(shape, strides[-len(shape) :], dtype=element)

    def stream(self, index: int, arrays: tuple[Any, ...]) -> int:
        # The public torch.cuda.current_stream makes an object, at ten times the cost.
        handle: int = torch._C._cuda_getCurrentRawStream(index)
        # A tensor from another stream must not be reused there while this work is queued.
        if arrays and (stream := _recordable_stream(index, handle)) is not None:
            for array in arrays:
                if array is not None:
                    array.record_stream(stream)
        return handle

    def is_on_gpu(self, array: Any) -> bool:
        is_cuda: bool = array.is_cuda
        return is_cuda

    def is_ready(self, operand: Any, image: Any) -> bool:
        is_in_reach = image.is_cuda or not operand.is_cuda
        return is_in_reach and not (operand.requires_grad or operand.is_neg())

    def copy_of(self, foreign: Any) -> Any:
        return torch.from_dlpack(foreign).clone()

    def follow(self, foreign: Any, lent: Any) -> None:
        torch.from_dlpack(foreign)

    def dtype_name(self, dtype: Any) -> str:
        if isinstance(dtype, torch.dtype):
            return str(dtype).removeprefix("torch.")
        return super().dtype_name(dtype)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        _check_no_gradient(array)
        held = array.float() if array.dtype == torch.bfloat16 else array
        host: NDArray[Any] = held.numpy(force=True)
        return host


FRAMEWORK = _Torch()
