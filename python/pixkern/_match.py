"""Template matching."""

from __future__ import annotations

import numbers
import sys
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, SupportsFloat, SupportsIndex

from . import _core
from ._framework import framework_of
from ._operands import as_mask, as_template
from ._typing import CallOptions, Extent, Layout, operation

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack

Score = Literal["cc", "ncc", "zcc", "zncc", "ssd", "nssd"]

_SEQUENCES = list, tuple


@operation
def match_template(
    image: Any,
    template: Any,
    *,
    score: Score = "zncc",
    extent: Extent = "valid",
    mask: Any = None,
    **options: Unpack[CallOptions],
) -> Any:
    """A float32 score for each place where the template could lie, with no axis of channels.

    Real types other than the pixel types become float32, which holds about seven digits. Take a
    large offset out of float64 data first.

    Args:
        template: One picture in the image's layout, less the axis of images; for one channel,
            (height, width) will do. It may be any kind of array, on the host or the image's GPU.
        score: For a window S and the template T, summed over pixels and channels: "cc" is S T,
            "zcc" the same once each channel has lost its mean, and "ssd" (S - T)^2. "ncc", "zncc"
            and "nssd" divide those by the norms of S and T. Lower is better for "ssd" and "nssd".
        extent: In "valid", a score lies at its window's top-left pixel. "same" puts it at the
            template's pixel (width // 2, height // 2), and "full" at its last. Outside the image,
            pixels are 0.
        mask: (height, width). Only the template's pixels where it is not 0 count.
        options: layout, device and out; see CallOptions.

    >>> match_template([5, 5, 5, 1, 2, 3], [1, 2, 3]).round(2)
    array([ 0.  , -0.87, -0.72,  1.  ], dtype=float32)
    """
    framework = framework_of(type(image))
    keywords = {**options, "template": as_template(template, framework, image)}
    if mask is not None:
        keywords["mask"] = as_mask(mask, framework, image)
    return framework.apply("match_template", image, (score, extent), keywords)


class Match(NamedTuple):
    """A place where a template lies.

    x, y: Its top-left corner in the image, to a fraction of a pixel.
    left, top, width, height: The window that has the score, in whole pixels.
    template: Its index in the list of templates.
    """

    x: float
    y: float
    left: int
    top: int
    width: int
    height: int
    score: float
    template: int


def _holds_arrays(values: Any) -> bool:
    """Whether a list is several operands, and not the rows of one."""
    for value in values:
        if getattr(value, "ndim", 1) > 0 and not isinstance(value, (*_SEQUENCES, numbers.Number)):
            return True
    return not values


def find_template(
    image: Any,
    templates: Any,
    *,
    count: SupportsIndex | None = 1,
    threshold: SupportsFloat | None = None,
    min_distance: SupportsFloat | None = None,
    each: bool = False,
    score: Score = "zncc",
    extent: Extent = "valid",
    mask: Any = None,
    layout: Layout | None = None,
    device: Any = None,
) -> list[Any]:
    """The best local peaks of `match_template`, as a list of Match with the best first.

    A batch gives one list for each picture. This waits for a GPU, and cannot be traced or lazy.
    Float64 data becomes float32, so take a large offset out of it first.

    Args:
        templates: One, or a list of arrays of any sizes. Nested lists of numbers are one template.
        count: The most matches for a picture, over all the templates. None means no limit.
        threshold: The worst score that still matches.
        min_distance: Between the centres of two matches; by default half the shortest side of
            their templates.
        each: Applies `count` and `min_distance` to each template alone.
        score: As in `match_template`. A template on which it is undefined is an error.
        extent: "same" and "full" also find a template that lies partly outside the image.
        mask: One for all the templates, or a list with an array or None for each.
        layout: That of the image. A template lacks the axis of images.
        device: "cuda" or "cuda:N" sends a host image there.

    >>> import numpy as np
    >>> scene = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
    >>> find_template(scene, scene[10:18, 30:42])
    [Match(x=30.0, y=10.0, left=30, top=10, width=12, height=8, score=1.0, template=0)]
    """
    framework = framework_of(type(image))
    if isinstance(templates, _SEQUENCES) and _holds_arrays(templates):
        patterns = [as_template(one, framework, image) for one in templates]
    else:
        patterns = [as_template(templates, framework, image)]
    if mask is None:
        masks = []
    elif isinstance(mask, _SEQUENCES) and mask and _holds_arrays(mask):
        masks = [None if one is None else as_mask(one, framework, image) for one in mask]
    else:
        masks = [as_mask(mask, framework, image)] * len(patterns)
    keywords = count, threshold, min_distance, each, score, extent, layout, device
    found: list[Any] = framework.measure(
        _core.find_template, image, (patterns, masks, keywords, Match)
    )
    return found
