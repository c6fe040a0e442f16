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


def set_thread_limit(threads: int) -> None:
    """Caps the threads of each CPU call, for the whole process. 0, the default, means all cores."""
    _core.set_thread_limit(threads)


def thread_limit() -> int:
    """The threads that a CPU call may use. In a forked child that is 1."""
    return _core.thread_limit()
