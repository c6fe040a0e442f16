"""CuPy's arrays."""

from typing import Any

import cupy
from numpy.typing import NDArray

from . import _core
from ._core import Family
from ._framework import DTYPES, Arguments, Framework, Measurement, Options


class _CuPy(Framework):
    def apply(self, operation: str, image: Any, arguments: Arguments, options: Options) -> Any:
        if image.data.device_id == cupy.cuda.runtime.getDevice():
            return _core.run(operation, self, image, arguments, options)
        with image.device:
            return _core.run(operation, self, image, arguments, options)

    def measure(self, function: Measurement, image: Any, arguments: Arguments, *peers: Any) -> Any:
        if image.data.device_id == cupy.cuda.runtime.getDevice():
            return super().measure(function, image, arguments, *peers)
        with image.device:
            return super().measure(function, image, arguments, *peers)

    def export(self, array: Any) -> Any:
        return array.__dlpack__(stream=-1)

    def prepare_out(self, out: Any) -> None:
        self.check_kind("out", out)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        return cupy.ndarray(shape, DTYPES[dtype] if dtype else like.dtype)

    def stream(self, index: int, arrays: tuple[Any, ...]) -> int:
        handle: int = cupy.cuda.get_current_stream(index).ptr
        return handle

    def is_on_gpu(self, array: Any) -> bool:
        return True

    def is_ready(self, operand: Any, image: Any) -> bool:
        return True

    def lend(self, array: Any, family: Family) -> Any:
        with array.device:
            return self.pack(array, family)

    def copy_of(self, foreign: Any) -> Any:
        with cupy.cuda.Device(foreign.__dlpack_device__()[1]):
            return cupy.from_dlpack(foreign).copy()

    def follow(self, foreign: Any, lent: Any) -> None:
        with lent.device:
            cupy.from_dlpack(foreign)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        host: NDArray[Any] = array.get()
        return host


FRAMEWORK = _CuPy()
