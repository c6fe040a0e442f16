from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ._framework import Framework

__version__: str
ZIGZAG: list[int]
MAX_CHANNELS: int
MAX_TAPS: int
PIXEL_TYPES: tuple[str, ...]

class Family(Enum):
    filter = 0
    transform = 1
    rearrangement = 2
    matching = 3

class Kernel:
    @overload
    def __init__(
        self, taps: NDArray[np.float64], scale: float | str, anchor: tuple[int, int] | None, /
    ) -> None: ...
    @overload
    def __init__(
        self,
        row: Sequence[float],
        column: Sequence[float],
        scale: float | str,
        anchor: tuple[int, int] | None,
        /,
    ) -> None: ...
    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    @property
    def anchor(self) -> tuple[int, int]: ...
    @property
    def scale(self) -> float: ...
    @property
    def gain(self) -> float: ...
    @property
    def is_separable(self) -> bool: ...
    @property
    def is_exact(self) -> bool: ...

class QuantTable:
    def __init__(self, values: Sequence[int], order: str, /) -> None: ...
    def _natural(self) -> list[int]: ...
    def _reciprocal(self) -> list[int]: ...

class Outline:
    def __init__(
        self,
        operation: str,
        framework: Framework,
        shape: Sequence[int],
        dtype: np.dtype[Any],
        arguments: tuple[Any, ...],
        options: Mapping[str, Any],
        /,
    ) -> None: ...
    layout: str
    shape: tuple[int, ...]
    dtype: str | np.dtype[Any]
    reach_x: int
    reach_y: int

def family_of(operation: str, /) -> Family: ...
def run(
    operation: str,
    framework: Framework,
    image: Any,
    arguments: tuple[Any, ...],
    options: Mapping[str, Any],
    /,
) -> Any: ...
def phase_correlate(
    framework: Framework, moved: Any, reference: Any, options: Mapping[str, Any], /
) -> Any: ...
def find_template(
    framework: Framework,
    image: Any,
    templates: list[Any],
    masks: list[Any],
    arguments: tuple[Any, ...],
    match_type: type[tuple[Any, ...]],
    /,
) -> list[Any]: ...
def compare(
    framework: Framework, a: Any, b: Any, name: str, peak: Any, options: Mapping[str, Any], /
) -> tuple[float, float, float, int]: ...
def quant_table(quality: Any, chroma: bool, base: QuantTable | None, /) -> list[int]: ...
def encode(
    framework: Framework, image: Any, arguments: tuple[Any, ...], options: Mapping[str, Any], /
) -> tuple[list[Any], bool]: ...
def has_uniform_alpha(framework: Framework, image: Any, value: float, /) -> bool: ...
def read(path: bytes, /) -> tuple[NDArray[Any], bytes]: ...
def write(
    path: bytes,
    framework: Framework,
    image: Any,
    layout: str | None,
    for_jpeg: tuple[Any, ...],
    icc_profile: bytes,
    /,
) -> None: ...
def devices() -> list[tuple[str, str, int]]: ...
def set_thread_limit(threads: int, /) -> None: ...
def thread_limit() -> int: ...
def cache_usage(device: str, /) -> tuple[int, int]: ...
def release_caches() -> None: ...
