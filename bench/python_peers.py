"""Times each filter from Python beside OpenCV, SciPy, CuPy and PyTorch, where they are installed.

Every call allocates its result, and the image is the same each time. PyTorch has no integer
convolution, so it is handed float32 planes, and pads with zeros.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pixkern as pk

Array = NDArray[Any]
Filter = Callable[[Any], Any]


@dataclass
class Case:
    name: str
    ours: Callable[..., Any]
    #: What the peers correlate with, one after another, unless they have a call of their own.
    #: Only OpenCV has a filter that is not linear.
    passes: list[Array]
    opencv: Callable[[Any, Array], Array] | None = None
    ndimage: Callable[[Any, Any], Any] | None = None


def factors(row: Array, column: Array) -> list[Array]:
    return [row[None, :] / row.sum(), column[:, None] / column.sum()]


def cases(dtype: np.dtype[Any]) -> list[Case]:
    taps = np.random.default_rng(9).integers(-10, 110, (9, 9))
    kernel, table = pk.Kernel(taps, "sum"), taps / taps.sum()
    bell = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)
    places = np.arange(-3, 3) + 0.25
    lanczos = np.sinc(places) * np.sinc(places / 3)
    slope = np.int16 if dtype == np.uint8 else np.float32
    sobel = np.outer([1, 2, 1], [-1.0, 0, 1])
    return [
        Case("correlate 9x9", partial(pk.correlate, kernel=kernel), [table]),
        Case("convolve 9x9", partial(pk.convolve, kernel=kernel), [table[::-1, ::-1].copy()]),
        Case(
            "gaussian_blur 2",
            partial(pk.gaussian_blur, sigma=2, radius=6),
            factors(bell, bell),
            lambda cv2, image: cv2.GaussianBlur(image, (13, 13), 2),
        ),
        Case(
            "box_blur 15",
            partial(pk.box_blur, size=15),
            factors(np.ones(15), np.ones(15)),
            lambda cv2, image: cv2.blur(image, (15, 15)),
            lambda ndimage, image: ndimage.uniform_filter(image, (15, 15, 1), mode="mirror"),
        ),
        Case(
            "sobel",
            partial(pk.sobel, axis="x"),
            [sobel],
            lambda cv2, image: cv2.Sobel(
                image, cv2.CV_16S if slope is np.int16 else cv2.CV_32F, 1, 0
            ),
            lambda ndimage, image: ndimage.correlate(
                image, on_device_of(image, sobel[..., None]), slope, "mirror"
            ),
        ),
        Case("shift 0.25", partial(pk.shift, dx=0.25, dy=0.25), factors(lanczos, lanczos)),
        Case(
            "bilateral 4",
            partial(pk.bilateral, sigma_space=2, sigma_range=30, window="disc", distance="l1"),
            [],
            lambda cv2, image: cv2.bilateralFilter(image, 9, 30, 2),
        ),
    ]


def on_device_of(image: Any, taps: Array) -> Any:
    return taps if isinstance(image, np.ndarray) else import_module("cupy").asarray(taps, "float32")


def with_opencv(case: Case) -> Filter:
    cv2 = import_module("cv2")
    taps = [part.astype(np.float32) for part in case.passes]
    if case.opencv:
        return partial(case.opencv, cv2)
    return lambda image: (cv2.filter2D if len(taps) == 1 else cv2.sepFilter2D)(image, -1, *taps)


def with_ndimage(case: Case, ndimage: Any, image: Any) -> Filter:
    if case.ndimage:
        return partial(case.ndimage, ndimage)
    passes = [on_device_of(image, taps[..., None]) for taps in case.passes]

    def run(image: Any) -> Any:
        for taps in passes:
            image = ndimage.correlate(image, taps, mode="mirror")
        return image

    return run


def with_torch(case: Case, planes: Any) -> Filter:
    torch, channels = import_module("torch"), planes.shape[1]
    passes = [planes.new_tensor(taps).repeat(channels, 1, 1, 1) for taps in case.passes]

    def run(image: Any) -> Any:
        height, width = image.shape[2:]
        for taps in passes:
            padding = [size // 2 for size in taps.shape[2:]]
            image = torch.conv2d(image, taps, padding=padding, groups=channels)
        return image[0, :, :height, :width].permute(1, 2, 0)

    return run


def contenders(case: Case, pixels: Array, device: str) -> Iterator[tuple[str, Filter, Any]]:
    """Each one's name, call and input, with ours first."""
    if device == "cpu":
        yield "pixkern", case.ours, pixels
        if len(pk.devices()) > 1:
            yield "device=cuda", partial(case.ours, device="cuda"), pixels
            if find_spec("cupy"):
                upload = import_module("cupy").asarray
                yield "CuPy's copies", lambda image: case.ours(upload(image)).get(), pixels
        if find_spec("cv2"):
            yield "OpenCV", with_opencv(case), pixels
        if case.passes and find_spec("scipy"):
            yield "SciPy", with_ndimage(case, import_module("scipy.ndimage"), pixels), pixels
    else:
        image = import_module("cupy").asarray(pixels)
        yield "pixkern", case.ours, image
        if case.passes:
            yield "CuPy", with_ndimage(case, import_module("cupyx.scipy.ndimage"), image), image
    if case.passes and find_spec("torch"):
        planes = import_module("torch").tensor(pixels.transpose(2, 0, 1)[None].astype("f4", "C"))
        planes = planes.to(device)
        yield "PyTorch", with_torch(case, planes), planes


def median_microseconds(call: Callable[[], Any], device: str) -> float:
    """GPU calls are queued twenty at a time. It takes a third of a second, or one round."""
    calls = 1 if device == "cpu" else 20
    times: list[float] = []
    while sum(times) < 0.3:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        if device != "cpu":
            import_module("cupy").cuda.runtime.deviceSynchronize()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times) / calls


def interior(result: Any, shape: tuple[int, ...]) -> Array:
    host = result.get() if hasattr(result, "get") else getattr(result, "cpu", lambda: result)()
    return np.asarray(host).reshape(shape)[8:-8, 8:-8].astype(np.float32)


def report(case: Case, pixels: Array, device: str) -> None:
    (_, call, image), *peers = contenders(case, pixels, device)
    expected = interior(call(image), pixels.shape)
    ours = median_microseconds(partial(call, image), device)
    line = f"{device:5}{case.name:16}{ours:9.1f} us"
    for name, call, image in peers:
        difference = np.median(np.abs(interior(call(image), pixels.shape) - expected))
        theirs = median_microseconds(partial(call, image), device)
        line += f" | {name} {theirs:9.1f} {theirs / ours:6.1f}x off {difference:4.2f}"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", help="a colour photograph")
    parser.add_argument("--shape", type=int, nargs=3, default=[2160, 3840, 3], metavar="N")
    parser.add_argument("--dtype", type=np.dtype, default="uint8")
    parser.add_argument("--threads", type=int, default=0, help="by default all cores")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    photo = pk.read(arguments.photo)
    indices = [
        np.arange(size) % have for size, have in zip(arguments.shape, photo.shape, strict=True)
    ]
    pixels = photo[np.ix_(*indices)].astype(arguments.dtype)

    pk.set_thread_limit(arguments.threads)
    if find_spec("cv2"):
        import_module("cv2").setNumThreads(pk.thread_limit())
    if find_spec("torch"):
        import_module("torch").set_num_threads(pk.thread_limit())
        import_module("torch").backends.cudnn.benchmark = True
    print(
        f"{pixels.shape} {pixels.dtype}, {pk.thread_limit()} threads; off is the median difference"
    )
    for case in cases(pixels.dtype):
        report(case, pixels, arguments.device)


if __name__ == "__main__":
    main()
