"""The detector's second stage: a closer look at each proposal, cut from the full-size picture."""

from dataclasses import dataclass

import numpy as np

from roadveil_models.boxes import (
    Detections,
    Flags,
    Floats,
    Ints,
    Kind,
    areas,
    around,
    centres_xy,
    intersections,
    iou,
    sizes_wh,
)
from roadveil_models.proposals import logit
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

CROP_SIDE = 64
_BATCH = 16
_SAME_PROPOSAL_IOU = 0.2
_CHECK_LASTS_SEARCHES = 4
_CLEAR_LOGIT = 3
"""An answer this far from doubt lasts twice as long."""
_LOGIT_RISE_TO_RECHECK = 0.6


def crop_sizes(size_wh: Floats, kinds: Ints) -> Floats:
    """How much is cut around each object. Shoulders and bumpers tell as much as the object does."""
    width, height = size_wh.T
    for_face = np.column_stack([np.maximum(width, height) * 1.8] * 2)
    for_plate = np.column_stack([np.maximum(width, height) * 1.7, np.maximum(height * 2.2, width)])
    return np.where(kinds[:, None] == Kind.FACE, for_face, for_plate)


def crop_regions(proposals: Detections) -> Floats:
    return around(centres_xy(proposals.xyxy), crop_sizes(sizes_wh(proposals.xyxy), proposals.kinds))


def run_on_crops(session: Session, picture: Yuv, proposals: Detections, side: int) -> Floats:
    """A row of the network's answers for each proposal's own kind. There must be a proposal."""
    regions, rows = crop_regions(proposals), []
    for start in range(0, len(regions), _BATCH):
        crops = [picture.crop(region, side) for region in regions[start : start + _BATCH]]
        outputs = session.run(np.stack(crops))
        rows.append(np.dstack([output.reshape(len(crops), len(Kind), -1) for output in outputs]))
    return np.concatenate(rows)[np.arange(len(proposals)), proposals.kinds]


def check(session: Session, picture: Yuv, proposals: Detections) -> Floats:
    """For each proposal, the logit that it is what it was proposed as."""
    if not len(proposals):
        return np.zeros(0, np.float32)
    return run_on_crops(session, picture, proposals, CROP_SIDE)[:, 0]


@dataclass(frozen=True)
class Checks:
    """What the checker said of each proposal, how many searches ago, and the proposer then."""

    proposals: Detections
    logits: Floats
    ages: Ints


class CheckMemory:
    """The checker's answers for the last frame of one video. They seldom change in a moment."""

    last: Checks | None = None

    def knows(self, parts: Detections) -> Flags:
        """Which boxes lie mostly on something that was proposed in the last frame."""
        old = self.last.proposals if self.last else Detections.empty()
        shared = intersections(parts.xyxy, old.xyxy) * parts.same_kind(old)
        return np.asarray(shared.max(axis=1, initial=0) >= areas(parts.xyxy) / 2)

    def recall(self, proposals: Detections) -> Checks:
        """The answers that still hold. A proposal that needs a check has the age 0."""
        logits, ages = np.zeros(len(proposals)), np.zeros(len(proposals), int)
        if self.last is None or not len(self.last.ages):
            return Checks(proposals, logits, ages)
        old = self.last.proposals
        overlap = iou(proposals.xyxy, old.xyxy) * proposals.same_kind(old)
        before = overlap.argmax(axis=1)
        holds = overlap.max(axis=1) >= _SAME_PROPOSAL_IOU
        is_clear = np.abs(self.last.logits[before]) >= _CLEAR_LOGIT
        holds &= self.last.ages[before] + 1 < _CHECK_LASTS_SEARCHES * (1 + is_clear)
        holds &= logit(proposals.scores) < logit(old.scores[before]) + _LOGIT_RISE_TO_RECHECK
        logits[holds], ages[holds] = (
            self.last.logits[before[holds]],
            self.last.ages[before[holds]] + 1,
        )
        scores = np.where(holds, old.scores[before], proposals.scores)
        return Checks(Detections(proposals.xyxy, proposals.kinds, scores), logits, ages)
