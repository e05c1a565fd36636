"""What a second stage learns from: labelled objects, and what a proposer mistakes for them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from roadveil_models.boxes import (
    Detections,
    Floats,
    Kind,
    Pixels,
    areas,
    around,
    centres_xy,
    intersections,
    iou,
    sizes_wh,
)
from roadveil_models.checks import check
from roadveil_models.coco import LabelledPicture
from roadveil_models.proposals import propose, sigmoid
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv, resize
from training.data import Source, read_bgr
from training.views import View, transform

_MIN_PROPOSAL_SCORE = 0.38
_MIN_LENGTH = {Kind.FACE: 13, Kind.PLATE: 18}
FULL_DETAIL_LENGTH = 36
_UNLABELLED_OBJECT_BELIEF = 0.87
"""Most "false" patches that the checker believes in this much are objects that nobody labelled."""
_PATCH_CONTEXT = 2.8
_PATCH_SIDE = 176
_MAX_FALSE_PER_PICTURE = 20
_HALF_SIZE_FROM_PIXELS = 600_000


@dataclass(frozen=True)
class Patch:
    """A box in the middle of enough of its picture to turn and shift a crop in."""

    jpeg: Pixels
    size_wh: Floats
    kind: Kind
    real: bool
    weight: float
    corners: Floats | None = None
    """The standard's box, clockwise from its top left and measured from the patch's middle."""


def mine(proposer: Session, sources: Sequence[Source], full_size: bool) -> list[Patch]:
    """Patches from every training picture, weighted towards those that the proposer gets wrong."""
    patches = []
    for source in sources:
        for picture in source.training:
            bgr = read_bgr(picture.path)
            quarter = resize(bgr, (max(1, bgr.shape[1] // 4), max(1, bgr.shape[0] // 4)))
            is_halved = not full_size and bgr.shape[0] * bgr.shape[1] > _HALF_SIZE_FROM_PIXELS
            scale = 0.5 if is_halved else 1
            found = propose(proposer, Yuv.from_bgr(bgr), scale, 2, _MIN_PROPOSAL_SCORE)
            for box, kind, real, weight in _examples(picture, found):
                length = float(sizes_wh(box).max())
                if length >= _MIN_LENGTH[kind]:
                    is_large = length * _PATCH_CONTEXT >= 4 * _PATCH_SIDE
                    jpeg, size_wh = (
                        _cut_patch(quarter, box / 4) if is_large else _cut_patch(bgr, box)
                    )
                    patches.append(
                        Patch(jpeg, size_wh, kind, real, weight * detail(length) * source.weight)
                    )
        print(f"{source.name}: {len(patches)} patches so far", flush=True)
    return patches


def _examples(
    picture: LabelledPicture, found: Detections
) -> Iterator[tuple[Floats, Kind, bool, float]]:
    same_kind = found.kinds[:, None] == picture.kinds[None]
    overlap = iou(found.xyxy, picture.xyxy) * same_kind
    inside = intersections(found.xyxy, picture.xyxy) / areas(found.xyxy)[:, None] * same_kind
    for row in np.flatnonzero(~picture.ignored):
        score = found.scores[overlap[:, row] > 0.4].max(initial=0)
        yield picture.xyxy[row], Kind(picture.kinds[row]), True, 1.02 - float(score)
    apart = (overlap.max(axis=1, initial=0) < 0.12) & (inside.max(axis=1, initial=0) < 0.3)
    for row in np.flatnonzero(apart)[:_MAX_FALSE_PER_PICTURE]:
        # Capped, because the surest mistakes are mostly the labels'.
        yield (
            found.xyxy[row],
            Kind(found.kinds[row]),
            False,
            min(float(found.scores[row]), 0.62) ** 4,
        )


def _cut_patch(bgr: Pixels, box: Floats) -> tuple[Pixels, Floats]:
    side = int(sizes_wh(box).max() * _PATCH_CONTEXT)
    whole = View(bgr, box[None], np.zeros(1, np.int64), np.zeros(1, bool))
    left_top = (centres_xy(box) - side / 2).round()
    patch = transform(whole, np.eye(2), left_top, np.zeros(2), (side, side)).bgr
    kept = min(side, _PATCH_SIDE)
    _, jpeg = cv2.imencode(".jpg", resize(patch, (kept, kept)), [cv2.IMWRITE_JPEG_QUALITY, 96])
    return jpeg, sizes_wh(box) * kept / side


def harden(patches: Sequence[Patch], checker: Session) -> list[Patch]:
    """Shift the false patches' weight to those that a half-trained checker still half believes."""
    worth_a_look = np.median([patch.weight for patch in patches if not patch.real])

    def reweighed(patch: Patch) -> Patch:
        belief = 0.0
        if patch.weight >= worth_a_look or patch.kind == Kind.PLATE:
            view = view_of(patch)
            proposal = Detections(view.xyxy, view.kinds, np.ones(1))
            belief = float(sigmoid(check(checker, Yuv.from_bgr(view.bgr), proposal))[0])
        factor = 0 if belief > _UNLABELLED_OBJECT_BELIEF else min(belief, 0.6) ** 1.5 + 0.015
        return replace(patch, weight=math.sqrt(patch.weight) * factor)

    return [patch if patch.real else reweighed(patch) for patch in patches]


def view_of(patch: Patch) -> View:
    bgr = np.asarray(cv2.imdecode(patch.jpeg, cv2.IMREAD_COLOR))
    box = around(np.full(2, len(bgr) / 2), patch.size_wh)
    return View(bgr, box[None], np.array([patch.kind]), np.zeros(1, bool))


def detail(length: float) -> float:
    """From 0 to 1, how much can be seen of an object whose longer side has this length."""
    return min(1.0, length / FULL_DETAIL_LENGTH) ** 2
