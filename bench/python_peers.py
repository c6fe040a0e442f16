"""Times calls from Python beside OpenCV, SciPy, CuPy and PyTorch, if installed.

Every call allocates its result, and the image is the same each time. PyTorch has no integer
convolution, so it is handed float32 planes, and pads with zeros. Large kernels and transforms
run on the first channel, in float32, and template matching on that channel as it is.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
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
#: A name, a call and its input.
Contender = tuple[str, Filter, Any]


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


def contenders(case: Case, pixels: Array, device: str) -> Iterator[Contender]:
    """Ours comes first."""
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


def transforms(grey: Array, device: str) -> Iterator[tuple[str, list[Contender]]]:
    """Each one's name and contenders, with ours first."""
    put = np.asarray if device == "cpu" else import_module("cupy").asarray
    libraries = {"CuPy": "cupy.fft"} if device == "cuda" else {"SciPy": "scipy.fft"}
    libraries["PyTorch"] = "torch.fft"
    pairs = (grey + 1j * grey[::-1]).astype(np.complex64)
    inputs = {"fft2": pairs, "ifft2": pk.fft2(pairs), "rfft2": grey, "irfft2": pk.rfft2(grey)}
    for name, pixels in inputs.items():
        ours = partial(pk.irfft2, width=grey.shape[1]) if name == "irfft2" else getattr(pk, name)
        row: list[Contender] = [("pixkern", ours, put(pixels))]
        for peer, module in libraries.items():
            if find_spec(module.partition(".")[0]):
                workers = {"workers": pk.thread_limit()} if peer == "SciPy" else {}
                call = partial(getattr(import_module(module), name), s=grey.shape, **workers)
                if peer == "PyTorch":
                    row.append((peer, call, import_module("torch").tensor(pixels, device=device)))
                else:
                    row.append((peer, call, put(pixels)))
        if device == "cpu" and find_spec("cv2"):
            row.append(("OpenCV", *opencv_transform(name, pixels, grey)))
        yield name, row


def opencv_transform(name: str, pixels: Array, grey: Array) -> tuple[Filter, Array]:
    """The call and its input. Real transforms use OpenCV's packed spectrum, its fastest form."""
    cv2 = import_module("cv2")
    flags = cv2.DFT_INVERSE | cv2.DFT_SCALE if name.startswith("i") else 0
    if name == "rfft2":
        return cv2.dft, grey
    if name == "irfft2":
        return partial(cv2.dft, flags=flags | cv2.DFT_REAL_OUTPUT), cv2.dft(grey)
    pairs = pixels[..., None].view(np.float32)
    return lambda image: cv2.dft(image, flags=flags).view(np.complex64)[..., 0], pairs


def large_kernel(grey: Array, side: int, device: str) -> Iterator[Contender]:
    """Dense float taps, which every library applies by FFT. All pad with zeros."""
    taps = np.random.default_rng(side).random((side, side), np.float32)
    taps /= taps.sum()
    image = grey if device == "cpu" else import_module("cupy").asarray(grey)
    yield "pixkern", partial(pk.convolve, kernel=pk.Kernel(taps), border="constant"), image
    if device == "cuda":
        fftconvolve = import_module("cupyx.scipy.signal").fftconvolve
        yield "CuPy", partial(fftconvolve, in2=on_device_of(image, taps), mode="same"), image
        return
    if find_spec("cv2"):
        cv2, flipped = import_module("cv2"), taps[::-1, ::-1].copy()
        call = partial(cv2.filter2D, ddepth=-1, kernel=flipped, borderType=cv2.BORDER_CONSTANT)
        yield "OpenCV", call, image
    if find_spec("scipy"):

        def convolve(image: Array) -> Any:
            with import_module("scipy.fft").set_workers(pk.thread_limit()):
                return import_module("scipy.signal").fftconvolve(image, taps, "same")

        yield "SciPy", convolve, image


def zncc_with_cupy(template: Any) -> Filter:
    """The usual formulation: one FFT correlation, and window sums from box filters."""
    cupy, ndimage = import_module("cupy"), import_module("cupyx.scipy.ndimage")
    fftconvolve, side = import_module("cupyx.scipy.signal").fftconvolve, len(template)
    taps = template.astype("f4") - template.mean(dtype="f4")
    taps = (taps / (side * cupy.linalg.norm(taps)))[::-1, ::-1].copy()

    def run(image: Any) -> Any:
        pixels = image.astype("f4")
        valid = tuple(slice(side // 2, size - (side - 1) // 2) for size in image.shape)
        mean, square = (ndimage.uniform_filter(each, side)[valid] for each in (pixels, pixels**2))
        return fftconvolve(pixels, taps, "valid") / cupy.sqrt(cupy.maximum(square - mean**2, 1e-6))

    return run


def matching(grey: Array, side: int, device: str) -> Iterator[tuple[str, list[Contender]]]:
    """Each one's name and contenders. The template is a crop, and a search gives its score."""
    top, left = ((size - side) // 2 for size in grey.shape)
    image = grey if device == "cpu" else import_module("cupy").asarray(grey)
    template = image[top : top + side, left : left + side].copy()
    maps: list[Contender] = [("pixkern", partial(pk.match_template, template=template), image)]
    searches: list[Contender] = [
        ("pixkern", lambda image: pk.find_template(image, template)[0].score, image)
    ]
    if device == "cuda":
        zncc = zncc_with_cupy(template)
        maps.append(("CuPy", zncc, image))
        searches.append(("CuPy", lambda image: zncc(image).max().item(), image))
    elif find_spec("cv2") and grey.dtype in (np.uint8, np.float32):
        cv2 = import_module("cv2")
        zncc = partial(cv2.matchTemplate, templ=template, method=cv2.TM_CCOEFF_NORMED)
        maps.append(("OpenCV", zncc, image))
        searches.append(("OpenCV", lambda image: cv2.minMaxLoc(zncc(image))[1], image))
    yield f"match {side}x{side}", maps
    yield f"find {side}x{side}", searches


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


def on_host(result: Any) -> Array:
    host = result.get() if hasattr(result, "get") else getattr(result, "cpu", lambda: result)()
    return np.asarray(host)


def report(title: str, row: Iterable[Contender], device: str) -> None:
    (_, call, image), *peers = row
    expected = on_host(call(image)) * np.float32(1)  # Differences must not wrap.
    ours = median_microseconds(partial(call, image), device)
    line = f"{device:5}{title:17}{ours:9.1f} us"
    for name, call, image in peers:
        result = on_host(call(image))
        difference = np.nan  # A packed spectrum has another size.
        if result.size == expected.size:
            errors = abs(result.reshape(expected.shape) - expected)
            difference = float(np.median(errors[8:-8, 8:-8] if errors.ndim else errors))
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
    parser.add_argument("--fourier", action="store_true", help="only large kernels and transforms")
    parser.add_argument("--matching", action="store_true", help="only template matching")
    arguments = parser.parse_args()
    photo, device = pk.read(arguments.photo), arguments.device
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
    does_all = not (arguments.fourier or arguments.matching)
    for case in cases(pixels.dtype) if does_all else []:
        report(case.name, contenders(case, pixels, device), device)
    if does_all or arguments.fourier:
        grey = pixels[..., 0].astype(np.float32)
        for side in 31, 127:
            report(f"convolve {side}x{side}", large_kernel(grey, side, device), device)
        for name, row in transforms(grey, device):
            report(name, row, device)
    if does_all or arguments.matching:
        for side in 16, 64:
            for name, row in matching(pixels[..., 0].copy(), side, device):
                report(name, row, device)


if __name__ == "__main__":
    main()
