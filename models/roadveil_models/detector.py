"""The vehicle's detector: a proposer, a checker, and the rule that joins their answers."""

import hashlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import numpy as np
from pydantic import BaseModel, ValidationError

from roadveil_models.boxes import (
    Detections,
    Floats,
    Kind,
    areas,
    intersections,
    is_part_of_better,
    sizes_wh,
)
from roadveil_models.checks import CheckMemory, check
from roadveil_models.errors import SetupError
from roadveil_models.proposals import logit, propose, propose_within, sigmoid
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

WEIGHTS = Path(__file__).parent / "weights"
SURE = 0.5
"""The score from which an object is masked."""
WEAK = 0.2
"""The score from which a detection may continue a track."""
QUALIFYING_SIDES = np.array([32, 16])
"""By kind, the short side from which GB/T 44464 counts an object."""

_FULL_SIZE_PICTURE_PIXELS = 1_400_000
_FULL_SIZE_FRAME_PIXELS = 960 * 540
_LOGITS_PER_HALVING = 1.2
_FRAME_LEVEL_STEP = 3
_MIN_PROPOSAL_IN_PLACES = 0.6
"""Weaker proposals are seldom objects, and the whole searches see to them."""
_CUT_OFF_SCORE = 0.75
"""A new proposal this good at a searched place's border is worth a search of the whole frame."""


class Rule(BaseModel, frozen=True):
    """How one kind's score is made from the columns of `evidence`. Fitted on validation data."""

    min_proposal: float
    proposer: float
    checker: float
    smallness: float
    bias: float


class Rules(BaseModel, frozen=True):
    face: Rule
    plate: Rule

    @classmethod
    def read(cls, path: Path) -> "Rules":
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise SetupError(f"{path.parent}: not a detector's folder: {error}") from error

    @property
    def min_proposals(self) -> Floats:
        return np.array([self.face.min_proposal, self.plate.min_proposal])

    def scored(self, proposals: Detections, checker_logits: Floats) -> Detections:
        rules = self.face, self.plate
        weights = np.array([[r.proposer, r.checker, r.smallness, r.bias] for r in rules])
        logits = (evidence(proposals, checker_logits) * weights[proposals.kinds]).sum(axis=1)
        return Detections(proposals.xyxy, proposals.kinds, sigmoid(logits))


def propose_in_picture(proposer: Session, picture: Yuv, min_score: float) -> Detections:
    """A still has no neighbours to make up for a miss, so it gets every level of the pyramid."""
    return propose(proposer, picture, picture_scale(picture), 2, min_score)


def worth_checking(proposals: Detections, min_scores: Floats) -> Detections:
    """Checks cost time, and most weak proposals are small. `min_scores` is by kind."""
    needed = logit(min_scores)[proposals.kinds] + smallness(proposals) * _LOGITS_PER_HALVING
    return proposals[logit(proposals.scores) >= needed]


def evidence(proposals: Detections, checker_logits: Floats) -> Floats:
    """The columns that a `Rule` weighs, one row per proposal."""
    ones = np.ones(len(proposals))
    return np.column_stack([logit(proposals.scores), checker_logits, smallness(proposals), ones])


def smallness(proposals: Detections) -> Floats:
    """By how many halvings each is too small to qualify."""
    short_sides = np.maximum(sizes_wh(proposals.xyxy).min(axis=1), 1)
    halvings: Floats = np.log2(QUALIFYING_SIDES[proposals.kinds] / short_sides).clip(0)
    return halvings


class AnyDetector(Protocol):
    """What the vehicle needs of a detector. `Detector` says what each method does."""

    def sha256(self) -> str: ...

    def detect_picture(self, picture: Yuv) -> Detections: ...

    def detect_frame(
        self, frame: Yuv, memory: CheckMemory, places: Floats | None = None
    ) -> Detections: ...


class Detector:
    """Finds faces and plates. One instance may serve several threads.

    `folder` holds `proposer.onnx`, `checker.onnx` and `rules.json`, as training writes them.
    Detections down to `WEAK` are returned; those from `SURE` up are to be masked.
    """

    def __init__(
        self,
        folder: Path = WEIGHTS,
        provider: str = "cpu",
        provider_options: Mapping[str, str] | None = None,
        threads: int = 1,
    ) -> None:
        self._files = [folder / name for name in ("proposer.onnx", "checker.onnx", "rules.json")]
        self._rules = Rules.read(self._files[2])
        self._proposer = Session(self._files[0], provider, provider_options, threads)
        self._checker = Session(self._files[1], provider, provider_options, threads)
        self._min_proposals = self._rules.min_proposals

    def sha256(self) -> str:
        """Identifies the weights and rules."""
        return hashlib.sha256(b"".join(file.read_bytes() for file in self._files)).hexdigest()

    def detect_picture(self, picture: Yuv) -> Detections:
        """Search a still thoroughly."""
        found = propose_in_picture(self._proposer, picture, self._min_proposals.min())
        found = worth_checking(found, self._min_proposals)
        return self._scored(found, check(self._checker, picture, found))

    def detect_frame(
        self, frame: Yuv, memory: CheckMemory, places: Floats | None = None
    ) -> Detections:
        """Search one frame of a video quickly: all of it, or only the boxes in `places`.

        `memory` belongs to that video. A search of the whole frame renews it.
        """
        scale = frame_scale(frame)
        min_score = self._min_proposals.min() if places is None else _MIN_PROPOSAL_IN_PLACES
        if places is None:
            found = propose(self._proposer, frame, scale, _FRAME_LEVEL_STEP, min_score)
        else:
            found, cut_off = propose_within(
                self._proposer, frame, places, scale, _FRAME_LEVEL_STEP, min_score
            )
            if not memory.knows(cut_off[cut_off.scores >= _CUT_OFF_SCORE]).all():
                return self.detect_frame(frame, memory)
        found = worth_checking(found, self._min_proposals)
        checks = memory.recall(found)
        checks.logits[checks.ages == 0] = check(self._checker, frame, found[checks.ages == 0])
        if places is None:
            memory.last = checks
        return _without_whole_bumpers(self._scored(found, checks.logits))

    def _scored(self, proposals: Detections, checker_logits: Floats) -> Detections:
        scored = self._rules.scored(proposals, checker_logits)
        scored = scored[scored.scores >= WEAK]
        return scored[~is_part_of_better(scored)]


def _without_whole_bumpers(found: Detections) -> Detections:
    """Drop a plate's box if a far smaller one within it is surer; a track would prolong it."""
    area, is_plate = areas(found.xyxy), found.kinds == Kind.PLATE
    holds = intersections(found.xyxy, found.xyxy) >= area[None] * 0.9
    holds &= (area[:, None] >= area[None] * 3) & (found.scores[:, None] < found.scores[None])
    return found[~(is_plate & (holds & is_plate[None]).any(axis=1))]


def picture_scale(picture: Yuv) -> float:
    return _scale(picture, _FULL_SIZE_PICTURE_PIXELS)


def frame_scale(frame: Yuv) -> float:
    return _scale(frame, _FULL_SIZE_FRAME_PIXELS)


def _scale(picture: Yuv, full_size_pixels: int) -> float:
    """Half size is enough for the smallest objects that qualify; small pictures can afford more."""
    width, height = picture.size_wh
    return min(1.0, max(0.5, math.sqrt(full_size_pixels / (width * height))))
