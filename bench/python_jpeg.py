"""Times JPEG from Python beside OpenCV (libjpeg-turbo), or on a GPU torchvision (nvJPEG)."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from python_peers import Array, median_microseconds

import pixkern as pk

QUALITY = 90
#: A name and a call.
Row = tuple[str, Callable[[], Any]]


def ours(image: Any) -> Iterator[Row]:
    table = pk.jpeg.quant_table(QUALITY)
    plane = pk.jpeg.component(image, "y")
    coefficients = pk.jpeg.dct_quantize(plane, table)
    yield "encode", partial(pk.jpeg.encode, image, QUALITY)
    yield "roundtrip", partial(pk.jpeg.roundtrip, image, QUALITY)
    yield "psnr", partial(pk.psnr, image, pk.jpeg.roundtrip(image, QUALITY))
    yield "dct_quantize", partial(pk.jpeg.dct_quantize, plane, table)
    yield "dequantize_idct", partial(pk.jpeg.dequantize_idct, coefficients, table)


def on_cpu(pixels: Array) -> Iterator[Row]:
    yield from ours(pixels)
    if find_spec("cv2"):
        cv2 = import_module("cv2")
        encode = partial(cv2.imencode, ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])
        yield "OpenCV encode", encode
        yield "OpenCV roundtrip", lambda: cv2.imdecode(encode()[1], cv2.IMREAD_COLOR)
        yield "OpenCV psnr", partial(cv2.PSNR, pixels, pk.jpeg.roundtrip(pixels, QUALITY))


def on_gpu(pixels: Array) -> Iterator[Row]:
    torch = import_module("torch")
    image = torch.tensor(pixels, device="cuda")
    pinned = torch.empty(pixels.size, dtype=torch.uint8, pin_memory=True).numpy()
    yield from ours(image)
    yield "encode, pinned out", partial(pk.jpeg.encode, image, QUALITY, out=pinned)
    yield "encode, host pixels", partial(pk.jpeg.encode, pixels, QUALITY, device="cuda")
    if find_spec("torchvision"):
        encode = import_module("torchvision.io").encode_jpeg
        planes = image.permute(2, 0, 1).contiguous()
        yield "torchvision encode", lambda: encode(planes, QUALITY).cpu().numpy().tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", help="an RGB photograph, which is repeated to each size")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()
    pk.set_thread_limit(arguments.threads)
    photo = pk.read(arguments.photo)
    for width, height in (3840, 2160), (500, 375):
        rows, columns = np.arange(height) % photo.shape[0], np.arange(width) % photo.shape[1]
        pixels = np.ascontiguousarray(photo[rows][:, columns])
        print(f"{width}x{height}, {len(pk.jpeg.encode(pixels, QUALITY))} bytes; microseconds")
        for name, call in (on_gpu if arguments.device == "cuda" else on_cpu)(pixels):
            median_microseconds(call, arguments.device)  # The first calls load libraries.
            print(f"  {name:22}{median_microseconds(call, arguments.device):10.1f}")


if __name__ == "__main__":
    main()
