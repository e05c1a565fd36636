"""The checker's training examples: labelled objects, and what the proposer mistakes for them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random

import cv2
import numpy as np

from roadveil_models.boxes import (
    Detections,
    Floats,
    Ints,
    Kind,
    Pixels,
    areas,
    around,
    centres_xy,
    intersections,
    iou,
    sizes_wh,
)
from roadveil_models.checks import CROP_SIDE, check, crop_sizes
from roadveil_models.coco import LabelledPicture
from roadveil_models.proposals import propose, sigmoid
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv, resize
from training import synthesis
from training.camera import film
from training.data import Source, read_bgr
from training.views import View, log_uniform, posed_sizes, random_pose, transform

_MIN_PROPOSAL_SCORE = 0.38
_MIN_LENGTH = {Kind.FACE: 13, Kind.PLATE: 18}
_FULL_DETAIL_LENGTH = 36
_UNLABELLED_OBJECT_BELIEF = 0.87
"""Most "false" patches that the checker believes in this much are objects that nobody labelled."""
_PATCH_CONTEXT = 2.8
_PATCH_SIDE = 128
_HALF_SIZE_FROM_PIXELS = 600_000


@dataclass(frozen=True)
class Patch:
    """A box in the middle of enough of its picture to turn and shift a crop in."""

    jpeg: Pixels
    size_wh: Floats
    kind: Kind
    real: bool
    weight: float


def mine(proposer: Session, sources: Sequence[Source]) -> list[Patch]:
    """Patches from every training picture, weighted towards those that the proposer gets wrong."""
    patches = []
    for source in sources:
        for picture in source.training:
            bgr = read_bgr(picture.path)
            quarter = resize(bgr, (max(1, bgr.shape[1] // 4), max(1, bgr.shape[0] // 4)))
            scale = 0.5 if bgr.shape[0] * bgr.shape[1] > _HALF_SIZE_FROM_PIXELS else 1
            found = propose(proposer, Yuv.from_bgr(bgr), scale, 2, _MIN_PROPOSAL_SCORE)
            for box, kind, real, weight in _examples(picture, found):
                length = float(sizes_wh(box).max())
                if length >= _MIN_LENGTH[kind]:
                    detail = _detail(length)
                    is_large = length * _PATCH_CONTEXT >= 4 * _PATCH_SIDE
                    jpeg, size_wh = (
                        _cut_patch(quarter, box / 4) if is_large else _cut_patch(bgr, box)
                    )
                    patches.append(
                        Patch(jpeg, size_wh, kind, real, weight * detail * source.weight)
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
    for row in np.flatnonzero(apart):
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
            view = _view_of(patch)
            proposal = Detections(view.xyxy, view.kinds, np.ones(1))
            belief = float(sigmoid(check(checker, Yuv.from_bgr(view.bgr), proposal))[0])
        factor = 0 if belief > _UNLABELLED_OBJECT_BELIEF else min(belief, 0.6) ** 1.5 + 0.015
        return replace(patch, weight=math.sqrt(patch.weight) * factor)

    return [patch if patch.real else reweighed(patch) for patch in patches]


def _view_of(patch: Patch) -> View:
    bgr = np.asarray(cv2.imdecode(patch.jpeg, cv2.IMREAD_COLOR))
    box = around(np.full(2, len(bgr) / 2), patch.size_wh)
    return View(bgr, box[None], np.array([patch.kind]), np.zeros(1, bool))


def _draw_weight(patch: Patch) -> float:
    if not patch.real:
        return patch.weight
    # The hardest objects are mostly smudges, which would teach that any smudge is an object.
    return math.sqrt(patch.weight) * _detail(float(patch.size_wh.max()))


def _detail(length: float) -> float:
    return min(1.0, length / _FULL_DETAIL_LENGTH) ** 2


class Crops:
    """Draws crops: three faces for every two plates, and about as many real as false."""

    def __init__(self, patches: Sequence[Patch]) -> None:
        self._scenery = [patch for patch in patches if not patch.real] or list(patches)
        self._groups, self._shares = [], []
        for kind, share in (Kind.FACE, 0.58), (Kind.PLATE, 0.42):
            for real in False, True:
                group = [patch for patch in patches if (patch.kind, patch.real) == (kind, real)]
                if group:
                    self._groups.append((group, list(accumulate(map(_draw_weight, group)))))
                    self._shares.append(share * (0.45 if real else 0.55))

    def draw(self, rng: Random) -> tuple[Pixels, Ints, Floats]:
        """YUV pixels, the kind that was proposed, and 1 if it is that."""
        [(group, weights)] = rng.choices(self._groups, self._shares)
        [patch] = rng.choices(group, cum_weights=weights)
        view = _view_of(patch)
        side, middle, kinds = len(view.bgr), centres_xy(view.xyxy[0]), view.kinds
        if patch.kind == Kind.PLATE and patch.real:
            self._vary_plate(view, rng)
        if rng.random() < (0.1 if patch.kind == Kind.FACE else 0.03):
            synthesis.occlude(view, 0, rng)
        if rng.random() < 0.15:
            coarse = int(side * rng.uniform(0.4, 0.8))
            view.bgr = resize(resize(view.bgr, (coarse, coarse)), (side, side))

        pose = random_pose(rng, patch.kind)
        size = posed_sizes(sizes_wh(view.xyxy), kinds, pose)
        size = size * log_uniform(rng, 0.8, 1.22) * [log_uniform(rng, 0.85, 1.18) for _ in range(2)]
        zoom = CROP_SIDE / crop_sizes(size, kinds)[0]
        target = CROP_SIDE / 2 + size[0] * zoom * [rng.gauss(0, 0.06) for _ in range(2)]
        view = transform(view, np.diag(zoom) @ pose, middle, target, (CROP_SIDE, CROP_SIDE))
        yuv = film(view, rng, night_chance=0.04 if patch.kind == Kind.FACE else 0.14)
        return yuv, np.array(patch.kind, np.int64), np.array(patch.real, np.float32)

    def _vary_plate(self, view: View, rng: Random) -> None:
        draw, width = rng.random(), float(sizes_wh(view.xyxy).max())
        if draw < 0.12:
            synthesis.replace_plate(view, 0, rng)
        elif draw < 0.36 and width >= _FULL_DETAIL_LENGTH:
            scenery = synthesis.backdrop(view, _view_of(rng.choice(self._scenery)).bgr, rng)
            if draw < 0.24:
                synthesis.cut_out(view, 0, scenery, rng)
            else:
                bare = View(scenery, view.xyxy[:0], view.kinds[:0], view.ignored[:0])
                synthesis.add_plate(bare, centres_xy(view.xyxy[0]), width, rng)
                view.bgr, view.xyxy = bare.bgr, bare.xyxy
