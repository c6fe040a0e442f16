"""Where work can run."""

from typing import NamedTuple

from . import _core


class DeviceInfo(NamedTuple):
    """A device, by the name that `device=` takes."""

    device: str
    description: str
    memory_bytes: int


def devices() -> list[DeviceInfo]:
    """The CPU, then each GPU that this build can use."""
    return [DeviceInfo(*fields) for fields in _core.devices()]
