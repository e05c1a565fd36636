"""Masks: from a detected box or a user's region to the pixels that are painted."""

import math
import re
from dataclasses import dataclass

import numpy as np

from roadveil.canvas import Box
from roadveil_models.boxes import Floats, Kind, around, centres_xy, sizes_wh
from roadveil_models.errors import InputError

FIXED = "region"
# Added on each side, as shares of the width and height. Plate boxes come out tall already.
_MARGINS = {Kind.FACE: np.array([0.2, 0.18]), Kind.PLATE: np.array([0.16, 0.1])}
_EDGE = re.compile(r"(\d+(?:\.\d+)?)\s*(%?)")


@dataclass(frozen=True)
class Mask:
    """One painted rectangle, in pixels of the picture as displayed."""

    kind: str
    """`face`, `plate`, or `region` for one that the user fixed."""
    box: Box
    """Left, top, right, bottom; right and bottom are the first pixels that are not painted."""
    track: int | None = None
    """The same for one object throughout a video."""
    score: float = 1.0
    """0 to 1. Below 0.5, only its track speaks for it."""

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]


def mask_object(
    kind: Kind, xyxy: Floats, track: int, score: float, size_wh: tuple[int, int]
) -> Mask | None:
    """The mask for an object, or None if all of it is outside the picture."""
    margin = sizes_wh(xyxy) * _MARGINS[kind]
    box = _whole_pixels(np.concatenate([xyxy[:2] - margin, xyxy[2:] + margin]).tolist(), size_wh)
    return Mask(kind.label, box, track, round(score, 3)) if box else None


def object_box(kind: Kind, mask_xyxy: Floats) -> Floats:
    """Where the object is in each mask, if that was not cut by the picture's edge."""
    return around(centres_xy(mask_xyxy), sizes_wh(mask_xyxy) / (1 + 2 * _MARGINS[kind]))


def parse_region(text: str) -> list[tuple[float, bool]]:
    """`LEFT,TOP,RIGHT,BOTTOM` as four numbers, each with whether it is a percentage."""
    matches = [_EDGE.fullmatch(part.strip()) for part in re.split("[,，]", text)]
    edges = [(float(match[1]), bool(match[2])) for match in matches if match]
    if len(matches) != 4 or len(edges) != 4:
        raise ValueError(f"{text!r} is not LEFT,TOP,RIGHT,BOTTOM in pixels or percent")
    for (low, low_unit), (high, high_unit) in zip(edges[:2], edges[2:], strict=True):
        if low_unit == high_unit and low >= high:
            raise ValueError(f"{text!r} is empty: give two corners, not a width and height")
    return edges


def mask_region(text: str, size_wh: tuple[int, int]) -> Mask:
    """The mask for a fixed region. One that covers nothing is an error: the user relies on it."""
    edges = zip(parse_region(text), size_wh * 2, strict=True)
    xyxy = [value * length / 100 if percent else value for (value, percent), length in edges]
    box = _whole_pixels(xyxy, size_wh)
    if box is None:
        raise InputError(
            f"region {text} is outside the {size_wh[0]}x{size_wh[1]} picture; "
            "percentages fit any size"
        )
    return Mask(FIXED, box)


def _whole_pixels(xyxy: list[float], size_wh: tuple[int, int]) -> Box | None:
    """Rounded outwards to even pixels, so that no colour sample is half masked."""
    left, top = (max(0, math.floor(edge / 2) * 2) for edge in xyxy[:2])
    right, bottom = (min(size_wh[axis], math.ceil(xyxy[2 + axis] / 2) * 2) for axis in (0, 1))
    return (left, top, right, bottom) if right > left and bottom > top else None
