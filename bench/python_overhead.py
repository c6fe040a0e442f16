"""Prints the microseconds that Python adds to a call: its time on 8x8 pixels, less that in C++."""

import argparse
import json
import statistics
import subprocess
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import pixkern as pk

#: The arguments of tiny_calls.cpp.
ARGUMENTS = {
    "correlate": "kernel",
    "convolve": "kernel",
    "gaussian_blur": "1.0",
    "box_blur": "3",
    "sobel": "'x'",
    "shift": "0.5, 0.5",
    "bilateral": "0.5, 30",
    "match_template": "template",
    "find_template": "template",
}
KERNEL = pk.Kernel([[0, -1, 0], [-1, 6, -1], [0, -1, 0]], 2)
#: Few enough for a GPU's queue never to fill.
CALLS = 200
TURNS = 9


def images() -> Iterator[tuple[str, str, Any, Callable[[], object]]]:
    """Each framework's name, device and image, and how to wait for its work."""
    # No template is flat.
    pixels, has_gpu = np.arange(64, dtype=np.uint8).reshape(8, 8) ** 2, len(pk.devices()) > 1
    yield "NumPy", "cpu", pixels, lambda: None
    if find_spec("torch"):
        import torch

        yield "PyTorch", "cpu", torch.tensor(pixels), lambda: None
        if has_gpu:
            yield "PyTorch", "cuda:0", torch.tensor(pixels).cuda(), torch.cuda.synchronize
    if has_gpu and find_spec("cupy"):
        import cupy

        yield "CuPy", "cuda:0", cupy.array(pixels), cupy.cuda.runtime.deviceSynchronize
    if find_spec("jax"):
        import jax

        yield "JAX", "cuda:0" if has_gpu else "cpu", jax.numpy.array(pixels), jax.effects_barrier


def timers() -> Iterator[tuple[str, str, str, timeit.Timer]]:
    """Each one's row, device and filter."""
    for framework, device, image, wait in images():
        for option in [""] if framework == "JAX" else ["", "out=out"]:
            for name, arguments in ARGUMENTS.items():
                names = {"pk": pk, "image": image, "kernel": KERNEL, "template": image[:6, :6]}
                names["out"] = eval(f"pk.{name}(image, {arguments})", names)
                keyword = "" if name == "find_template" else option  # It makes no array.
                call = f"pk.{name}(image, {arguments}, {keyword})"
                timer = timeit.Timer(call, wait, globals=names)
                yield f"+ {framework} on {device} {option}", device, name, timer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default="build", help="the folder of tiny_calls")
    program = parser.parse_args().programs.resolve() / "tiny_calls"

    # All cases take turns, so that a busy moment on the machine weighs on none of them alone.
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    cases = list(timers())
    for _ in range(TURNS):
        native = json.loads(subprocess.check_output(program))
        for device, name in product(native, ARGUMENTS):
            table[f"C++ on {device}"][name].append(native[device][name])
        for row, device, name, timer in cases:
            time = 1e6 * statistics.median(timer.repeat(5, CALLS)) / CALLS
            table[row][name].append(time - native[device][name])

    print(f"{'':28}" + "".join(f"{name:>15}" for name in ARGUMENTS))
    for row, times in table.items():
        print(f"{row:28}" + "".join(f"{statistics.median(each):15.2f}" for each in times.values()))


if __name__ == "__main__":
    main()
