"""Filters for images that do not fit in one machine's memory."""

from collections.abc import Callable
from typing import Any, NoReturn

try:
    import dask.array as da
    from dask.delayed import delayed

    from ._dask import as_dask
except ImportError as error:
    raise ImportError('pixkern.dask needs Dask; run: pip install "dask[array]"') from error

__all__ = ["map_tiles"]

_NOT_OURS = "map_tiles: the function must be a pixkern filter, or be made of them and Dask's own"


def _refuse() -> NoReturn:
    raise TypeError(f"{_NOT_OURS}; this one would load the whole image")


def map_tiles(function: Callable[..., Any], array: Any, /, *args: Any, **kwargs: Any) -> da.Array:
    """A lazy `function(array, *args, **kwargs)`, tile by tile, with the right overlap and borders.

    Args:
        function: A filter such as `pixkern.gaussian_blur`, or a function that combines filters
            and Dask's array operations.
        array: A Dask array, or anything that `dask.array.asarray` takes, such as a Zarr array,
            whose own chunks are then the tiles.

    >>> import pixkern as pk
    >>> image = da.ones((8000, 8000), dtype="uint8", chunks=2000)
    >>> pk.dask.map_tiles(pk.box_blur, image, 101, extent="valid").shape
    (7900, 7900)
    """
    array = as_dask(array)
    # A rehearsal without pixels stops any other function before it can load them.
    stand_in = da.from_delayed(delayed(_refuse)(), array.shape, array.dtype)
    if not isinstance(function(stand_in, *args, **kwargs), da.Array):
        raise TypeError(f"{_NOT_OURS}; this one does not return an array")
    return function(array, *args, **kwargs)
