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
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Filter = Callable[..., Array]

RING_BYTES = 320 << 20

# Batches and crops have no counterpart in one OpenCV call.
CASE = re.compile(
    r"cpu/(?P<across>\d+)x(?P<down>\d+):(?P<kind>\w+)/"
    r"(?P<type>\w+):(?P<width>\d+)x(?P<height>\d+)x(?P<channels>\d)/"
)
MATCH_CASE = re.compile(
    r"cpu/(?P<kind>\w+):(?P<across>\d+)x(?P<down>\d+)/"
    r"(?P<type>uint8|float32):(?P<width>\d+)x(?P<height>\d+)x(?P<channels>\d)(?P<mask>:mask)?/"
)
METHODS = {
    "cc": cv2.TM_CCORR,
    "ncc": cv2.TM_CCORR_NORMED,
    "zcc": cv2.TM_CCOEFF,
    "zncc": cv2.TM_CCOEFF_NORMED,
    "ssd": cv2.TM_SQDIFF,
    "nssd": cv2.TM_SQDIFF_NORMED,
}


def has_counterpart(case: re.Match[str]) -> bool:
    if case["kind"] in ("disc", "narrow"):
        return case["type"] in ("uint8", "float32") and case["channels"] in "13"
    return case["kind"] not in ("bilateral", "channelwise", "guided")


def our_times(
    arguments: argparse.Namespace, scratch: Path
) -> Iterator[tuple[re.Match[str], float]]:
    """Each of pixkern_bench's cases with its microseconds, timed when it is asked for."""
    bench = [
        arguments.programs / "pixkern_bench",
        f"--photo={arguments.photo}",
        f"--threads={arguments.threads}",
        *([] if arguments.seed is None else [f"--seed={arguments.seed}"]),
    ]
    names = subprocess.check_output([*bench, "--benchmark_list_tests"], text=True).split()
    for case in filter(None, (CASE.match(name) or MATCH_CASE.match(name) for name in names)):
        if not re.search(arguments.filter, case[0]) or not has_counterpart(case):
            continue
        report = scratch / "report.json"
        subprocess.check_output(
            [*bench, f"--benchmark_filter=^{case[0]}", f"--benchmark_out={report}"]
        )
        yield case, json.loads(report.read_text())["benchmarks"][0]["real_time"]


def median_microseconds(call: Filter, image: Array) -> float:
    """Over a ring of buffers like pixkern_bench's."""
    output = call(image)
    count = min(max(RING_BYTES // (image.nbytes + output.nbytes) + 1, 2), 256)
    ring = [(image.copy(), output.copy()) for _ in range(count)]
    times = []
    for source, result in islice(cycle(ring), 12):
        start = time.perf_counter()
        call(source, dst=result)
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[1:])


def best_microseconds(call: Filter, image: Array) -> float:
    """IPP is mostly the faster, but not under large float kernels."""
    times = []
    for uses_ipp in False, True:
        cv2.ipp.setUseIPP(uses_ipp)
        times.append(median_microseconds(call, image))
    return min(times)


def tiled(photo: Array, case: re.Match[str]) -> Array:
    width, height, channels = map(int, case.group("width", "height", "channels"))
    repeats = (height // photo.shape[0] + 1, width // photo.shape[1] + 1, 2)
    part = np.tile(photo, repeats)[:height, :width, 1 : channels + 1]
    # Opaque, or the command would weight the colours by alpha, which OpenCV does not.
    part[..., 3:] = 255
    return np.ascontiguousarray(part, case["type"])


def opencv_call(case: re.Match[str], scratch: Path) -> tuple[list[str], Filter]:
    """OpenCV's fastest call for a case, after the pixkern command that does the same."""
    kind, width, height = case["kind"], int(case["across"]), int(case["down"])
    options: dict[str, Any] = {"borderType": cv2.BORDER_REPLICATE}
    if kind == "gaussian":
        sigma = (width - 1) / 6
        call = partial(cv2.GaussianBlur, ksize=(width, height), sigmaX=sigma, **options)
        return ["blur", f"--sigma={sigma}", f"--radius={width // 2}"], call
    if kind == "box":
        call = partial(cv2.blur, ksize=(width, height), **options)
        return ["blur", f"--size={width},{height}"], call
    if kind in ("disc", "narrow"):
        space, colour = (width - 1) / 4, 2 if kind == "narrow" else 30
        call = partial(cv2.bilateralFilter, d=width, sigmaColor=colour, sigmaSpace=space, **options)
        return ["bilateral", f"-s{space}", f"-r{colour}", "--window=disc", "--distance=l1"], call
    random = np.random.default_rng(width)
    if kind == "separable" or min(width, height) == 1:
        row, column = random.integers(1, 41, width), random.integers(1, 41, height)
        factors = [(factor / factor.sum()).astype(np.float32) for factor in (row, column)]
        call = partial(
            cv2.sepFilter2D, ddepth=-1, kernelX=factors[0], kernelY=factors[1], **options
        )
        return ["filter", f"--row={text_of(row)}", f"--column={text_of(column)}"], call
    taps = random.integers(-10, 110, (height, width))
    kernel = (taps / taps.sum()).astype(np.float32)
    call = partial(cv2.filter2D, ddepth=-1, kernel=kernel, **options)
    table = scratch / "kernel.txt"
    table.write_text("\n".join(map(text_of, taps)))
    return ["filter", f"--kernel={table}"], call


def text_of(taps: Array) -> str:
    return " ".join(map(str, taps))


def save(path: Path, image: Array) -> Path:
    """The cases' pixels all fit in a byte."""
    # OpenCV takes colour as blue, green, red.
    order = [2, 1, 0, 3][: image.shape[2]] if image.shape[2] > 1 else [0]
    cv2.imwrite(str(path), image[..., order].astype(np.uint8))
    return path


def largest_difference(
    command: list[str | Path], scratch: Path, image: Array, theirs: Array
) -> float:
    """Between OpenCV's result and the command's."""
    source, result = save(scratch / "in.png", image), scratch / "out.npy"
    options = ["--border=replicate", "--device=cpu"]
    if "bilateral" not in command:
        options.append(f"--dtype={image.dtype}")
    subprocess.check_call([*command, source, "-o", result, *options])
    return float(np.abs(np.load(result).reshape(theirs.shape).astype(float) - theirs).max())


def filter_peer(
    case: re.Match[str], program: Path, scratch: Path, image: Array
) -> tuple[Filter, float]:
    """OpenCV's call, and how far its result is from pixkern's."""
    words, call = opencv_call(case, scratch)
    return call, largest_difference([program, *words], scratch, image, call(image))


def match_peer(
    case: re.Match[str], program: Path, scratch: Path, image: Array
) -> tuple[Filter, float]:
    """The same for a template, which is cut and masked as in pixkern_bench.

    The difference is the median, as a share of the largest score: in faint windows OpenCV's
    scores are noise.
    """
    width, height = int(case["across"]), int(case["down"])
    top, left = (image.shape[0] - height + 1) // 2, (image.shape[1] - width + 1) // 2
    template = image[top : top + height, left : left + width].copy()
    result = scratch / "out.npy"
    files = save(scratch / "in.png", image), save(scratch / "template.png", template)
    command: list[str | Path] = [program, "match", *files]
    command += [f"--score={case['kind']}", f"--scores={result}", "--device=cpu"]
    mask = None
    if case["mask"]:
        y, x = np.ogrid[:height, :width]
        is_kept = np.hypot((x + 0.5) / width - 0.5, (y + 0.5) / height - 0.5) < 0.5
        mask = is_kept.astype(np.uint8)
        command.append(f"--mask={save(scratch / 'mask.png', 255 * mask[..., None])}")

    def call(source: Array, dst: Array | None = None) -> Array:
        return cv2.matchTemplate(source, template, METHODS[case["kind"]], dst, mask)

    subprocess.check_output(command)
    theirs = call(image)
    ours = np.load(result).reshape(theirs.shape)
    return call, float(np.nanmedian(np.abs(ours - theirs)) / ours[np.isfinite(ours)].max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument(
        "--programs", type=Path, default=Path("build"), help="the folder of pixkern_bench"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, help="draw the cases from this seed")
    parser.add_argument("--filter", default="", help="a regular expression for the cases to run")
    arguments = parser.parse_args()
    arguments.programs = arguments.programs.resolve()
    photo = cv2.imread(str(arguments.photo))
    if photo is None:
        parser.error(f"cannot read {arguments.photo}")
    cv2.setNumThreads(arguments.threads)

    print(f"OpenCV {cv2.__version__}, {arguments.threads} threads")
    print(f"{'case':44}{'time_us':>12}{'opencv_us':>12}{'ratio':>8}{'difference':>12}")
    with tempfile.TemporaryDirectory() as folder:
        for case, ours in our_times(arguments, Path(folder)):
            image = tiled(photo, case)
            peer = match_peer if case.re is MATCH_CASE else filter_peer
            call, difference = peer(case, arguments.programs / "pixkern", Path(folder), image)
            theirs = best_microseconds(call, image)
            times = f"{ours:12.1f}{theirs:12.1f}{theirs / ours:8.1f}"
            print(f"{case[0][:-1]:44}{times}{difference:12.2g}", flush=True)


if __name__ == "__main__":
    main()
