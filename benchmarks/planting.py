"""Leaks planted among sound masks, by code that shares nothing with training's."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from roadveil_models.boxes import Flags, Floats, Ints, Kind, Pixels, around, centres_xy, sizes_wh
from roadveil_verifier.qualification.known_masks import STYLES, Style

LEAKS = ("bare", "half masked", "weakly blurred")
SOUND = "sound"
_LEAK_SHARE = 0.45
_HALVES = ((0.35, 0.45), (0.55, 0.65))
"""Not exactly a half, which would be hit or miss by one pixel."""
_WEAK_SIGMAS = {Kind.FACE: (1 / 25, 1 / 14), Kind.PLATE: (1 / 16, 1 / 9)}
"""In the object's short sides."""
_PLATE_ASPECT = 3.2
"""A slanted plate is no higher than its length over this, whatever its upright box says."""


def _inpainted(bgr: Pixels, _: float) -> Pixels:
    small = cv2.resize(bgr, (40, 40), interpolation=cv2.INTER_AREA)
    hole = np.pad(np.full((38, 38), 255, np.uint8), 1)
    return cv2.resize(cv2.inpaint(small, hole, 3, cv2.INPAINT_TELEA), bgr.shape[1::-1])


def _crystals(bgr: Pixels, side: float) -> Pixels:
    height, width = bgr.shape[:2]
    seeds = np.ones((height, width), np.uint8)
    count = max(4, round(9 * height * width / side**2))
    rng = np.random.default_rng(0)
    seeds[rng.integers(0, height, count), rng.integers(0, width, count)] = 0
    _, cells = cv2.distanceTransformWithLabels(
        seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(bgr[seeds == 0][cells - 1])


def _sticker(bgr: Pixels, _: float) -> Pixels:
    """A yellow ground with a red cross in a ring."""
    drawn = np.full((96, 96, 3), (40, 210, 250), np.uint8)
    cv2.circle(drawn, (48, 48), 30, (30, 30, 200), 8, cv2.LINE_AA)
    cv2.drawMarker(drawn, (48, 48), (30, 30, 200), cv2.MARKER_TILTED_CROSS, 40, 8, cv2.LINE_AA)
    return cv2.resize(drawn, bgr.shape[1::-1], interpolation=cv2.INTER_AREA)


def _shuffled(bgr: Pixels, _: float) -> Pixels:
    return np.asarray(np.random.default_rng(0).permutation(bgr.reshape(-1, 3)).reshape(bgr.shape))


USUAL_STYLES = list(STYLES.values())
UNTRAINED_STYLES: list[Style] = [_inpainted, _crystals, _sticker, _shuffled]
"""No network of ours was trained on these."""


@dataclass(frozen=True)
class Plan:
    """What was done to each object."""

    treatments: list[str]
    coverage: Floats


def plant(
    bgr: Pixels, xyxy: Floats, kinds: Ints, may_leak: Flags, styles: Sequence[Style], rng: Random
) -> Plan:
    """Paint on `bgr`, in one style. A leak that a neighbour's mask hides gets an empty name."""
    style, treatments = rng.choice(styles), []
    owners = np.zeros((len(xyxy), len(xyxy)))
    painted = np.zeros(bgr.shape[:2], bool)
    for row, (box, kind) in enumerate(zip(xyxy, kinds, strict=True)):
        is_leak = may_leak[row] and rng.random() < _LEAK_SHARE
        treatments.append(rng.choice(LEAKS) if is_leak else SOUND)
        place = _pixels(_mask_box(box, treatments[-1], rng))
        if treatments[-1] == "bare" or not bgr[place].size:
            continue
        size = sizes_wh(box)
        side = float(min(size.min(), size.max() / _PLATE_ASPECT) if kind else size.min())
        if treatments[-1] == "weakly blurred":
            sigma = side * rng.uniform(*_WEAK_SIGMAS[Kind(kind)])
            bgr[place] = cv2.GaussianBlur(bgr[place], (0, 0), sigma)
        else:
            bgr[place] = style(bgr[place], max(side, 1))
        own = np.zeros_like(painted)
        own[place] = painted[place] = True
        owners[row] = _shares(own, xyxy)
    np.fill_diagonal(owners, 0)
    spoilt = owners.sum(axis=0) > 0.25
    kept = [t if t == SOUND or not gone else "" for t, gone in zip(treatments, spoilt, strict=True)]
    return Plan(kept, np.array(_shares(painted, xyxy)))


def _mask_box(box: Floats, treatment: str, rng: Random) -> Floats:
    grown = around(centres_xy(box), sizes_wh(box) * rng.uniform(1.05, 1.4))
    if treatment == "half masked":
        edge, share = rng.randrange(4), rng.uniform(*rng.choice(_HALVES))
        grown[edge] = box[edge - 2] + (box[edge] - box[edge - 2]) * share
    return grown


def _pixels(box: Floats) -> tuple[slice, slice]:
    left, top, right, bottom = box.round().clip(0).astype(int)
    return np.s_[top:bottom, left:right]


def _shares(painted: Flags, xyxy: Floats) -> list[float]:
    parts = (painted[_pixels(box)] for box in xyxy)
    return [np.count_nonzero(part) / max(part.size, 1) for part in parts]
