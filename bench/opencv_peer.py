"""Times pixkern on the CPU beside OpenCV, at the same number of threads.

OpenCV comes from PyPI (opencv-python-headless) because that build has Intel IPP.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Batches and crops have no counterpart in one OpenCV call.
CASE = re.compile(r"cpu/(\d+)x(\d+):(\w+)/(\d+)x(\d+)x(\d)/")


def our_times(
    arguments: argparse.Namespace, scratch: Path
) -> Iterator[tuple[re.Match[str], float]]:
    """Each of pixkern_bench's cases with its microseconds, timed when it is asked for."""
    bench = [
        arguments.programs / "pixkern_bench",
        f"--photo={arguments.photo}",
        f"--threads={arguments.threads}",
    ]
    names = subprocess.check_output([*bench, "--benchmark_list_tests"], text=True).split()
    for case in filter(None, map(CASE.match, names)):
        if not re.search(arguments.filter, case[0]):
            continue
        report = scratch / "report.json"
        subprocess.check_output(
            [*bench, f"--benchmark_filter=^{case[0]}", f"--benchmark_out={report}"]
        )
        yield case, json.loads(report.read_text())["benchmarks"][0]["real_time"]


def median_microseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(12):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[1:])


def tiled(photo: Array, width: int, height: int, channels: int) -> Array:
    repeats = (height // photo.shape[0] + 1, width // photo.shape[1] + 1, 2)
    return np.ascontiguousarray(np.tile(photo, repeats)[:height, :width, 1 : channels + 1])


def opencv_call(
    image: Array, width: int, height: int, kind: str
) -> tuple[Array, Callable[[], Array]]:
    """Seeded taps, and OpenCV's fastest call for them."""
    random = np.random.default_rng(width)
    options: dict[str, Any] = {"dst": np.empty_like(image), "borderType": cv2.BORDER_REPLICATE}
    if kind == "separable" or min(width, height) == 1:
        row, column = random.integers(1, 41, width), random.integers(1, 41, height)
        factors = [(factor / factor.sum()).astype(np.float32) for factor in (row, column)]
        return np.outer(column, row), lambda: cv2.sepFilter2D(
            image, -1, factors[0], factors[1], **options
        )
    taps = random.integers(-10, 110, (height, width))
    return taps, partial(cv2.filter2D, image, -1, (taps / taps.sum()).astype(np.float32), **options)


def check_agreement(
    programs: Path, scratch: Path, image: Array, taps: Array, theirs: Array
) -> None:
    source, kernel, result = scratch / "in.png", scratch / "kernel.txt", scratch / "out.png"
    cv2.imwrite(str(source), image)
    np.savetxt(kernel, taps, fmt="%d")
    options = ["--border", "replicate", "--device", "cpu"]
    subprocess.check_call(
        [programs / "pixkern", "filter", source, "-k", kernel, "-o", result, *options]
    )
    ours = np.asarray(cv2.imread(str(result), cv2.IMREAD_UNCHANGED), int).reshape(theirs.shape)
    if np.abs(ours - theirs).max() > 1:
        raise SystemExit("OpenCV's pixels differ from pixkern's by more than one level")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument(
        "--programs", type=Path, default=Path("build"), help="the folder of pixkern_bench"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--filter", default="", help="a regular expression for the cases to run")
    arguments = parser.parse_args()
    arguments.programs = arguments.programs.resolve()
    photo = cv2.imread(str(arguments.photo))
    if photo is None:
        parser.error(f"cannot read {arguments.photo}")
    cv2.setNumThreads(arguments.threads)

    print(f"OpenCV {cv2.__version__}, {arguments.threads} threads")
    print(f"{'case':36}{'time_us':>12}{'opencv_us':>12}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for case, ours in our_times(arguments, Path(folder)):
            image = tiled(photo, int(case[4]), int(case[5]), int(case[6]))
            taps, call = opencv_call(image, int(case[1]), int(case[2]), case[3])
            theirs = median_microseconds(call)
            check_agreement(arguments.programs, Path(folder), image, taps, call())
            print(f"{case[0][:-1]:36}{ours:12.1f}{theirs:12.1f}{theirs / ours:8.1f}", flush=True)


if __name__ == "__main__":
    main()
