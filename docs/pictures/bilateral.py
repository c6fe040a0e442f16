"""Draws bilateral.jpg beside this script. It needs Matplotlib, which also has the photograph."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import cbook, pyplot
from numpy.typing import NDArray

import pixkern as pk

NOISE = 20
SHOWN = np.s_[70:430, 90:450]


def main() -> None:
    photo = pk.read(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
    noisy = np.random.default_rng(0).normal(photo, NOISE).round().clip(0, 255).astype(np.uint8)

    def psnr(image: NDArray[Any]) -> float:
        return float(10 * np.log10(255**2 / np.mean((image.astype(float) - photo) ** 2)))

    best = max(np.arange(5, 21) / 10, key=lambda sigma: psnr(pk.gaussian_blur(noisy, sigma)))
    panels = {
        f"Noise of sigma {NOISE}": noisy,
        f"The best Gaussian, sigma {best}": pk.gaussian_blur(noisy, best),
        "bilateral(noisy, 2, 60)": pk.bilateral(noisy, 2, 60),
    }
    # Each panel then shows one pixel as one.
    figure = pyplot.figure(figsize=(11, 3.9), dpi=100)
    for index, (title, image) in enumerate(panels.items()):
        label = f"{title}: {psnr(image):.1f} dB"
        figure.figimage(image[SHOWN], xo=370 * index, origin="upper")
        figure.text((370 * index + 180) / 1100, 0.945, label, ha="center", fontsize=11)
        print(label)
    options = {"quality": 92, "subsampling": 0}
    figure.savefig(Path(__file__).with_suffix(".jpg"), pil_kwargs=options)


if __name__ == "__main__":
    main()
