"""The vehicle's detector: a proposer, a checker, and the rule that joins their answers."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from roadveil_models.boxes import Detections, Floats, Ints, Kind, iou, sizes_wh
from roadveil_models.checks import check
from roadveil_models.errors import SetupError
from roadveil_models.proposals import logit, propose, sigmoid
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
_SAME_PROPOSAL_IOU = 0.4
_CHECK_LASTS_FRAMES = 4
_LOGIT_RISE_TO_RECHECK = 0.7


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


@dataclass
class RecentChecks:
    """What the checker said about the last frame's proposals, which seldom changes in a moment."""

    xyxy: Floats
    kinds: Ints
    proposer_logits: Floats
    checker_logits: Floats
    ages: Ints

    @classmethod
    def none(cls) -> "RecentChecks":
        nothing = Detections.empty()
        return cls(nothing.xyxy, nothing.kinds, nothing.scores, nothing.scores, nothing.kinds)


def propose_in_picture(proposer: Session, picture: Yuv, min_score: float) -> Detections:
    """A still has no neighbours to make up for a miss, so it gets every level of the pyramid."""
    return propose(proposer, picture, _scale(picture, _FULL_SIZE_PICTURE_PIXELS), 2, min_score)


def evidence(proposals: Detections, checker_logits: Floats) -> Floats:
    """Per proposal: both logits, by how many halvings it is too small to qualify, and a one."""
    short_sides = np.maximum(sizes_wh(proposals.xyxy).min(axis=1), 1)
    smallness = np.maximum(np.log2(QUALIFYING_SIDES[proposals.kinds] / short_sides), 0)
    ones = np.ones(len(proposals))
    return np.column_stack([logit(proposals.scores), checker_logits, smallness, ones])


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
        try:
            rules = Rules.model_validate_json(self._files[2].read_bytes())
        except (OSError, ValidationError) as error:
            raise SetupError(f"{folder}: not a detector's folder: {error}") from error
        self._proposer = Session(self._files[0], provider, provider_options, threads)
        self._checker = Session(self._files[1], provider, provider_options, threads)
        by_kind: list[Rule] = [getattr(rules, kind.label) for kind in Kind]
        self._min_proposals = np.array([rule.min_proposal for rule in by_kind])
        self._weights = np.array([[r.proposer, r.checker, r.smallness, r.bias] for r in by_kind])

    def sha256(self) -> str:
        """Identifies the weights and rules."""
        return hashlib.sha256(b"".join(file.read_bytes() for file in self._files)).hexdigest()

    def detect_picture(self, picture: Yuv) -> Detections:
        """Search a still thoroughly."""
        found = propose_in_picture(self._proposer, picture, self._min_proposals.min())
        found = self._worth_checking(found)
        return self._scored(found, check(self._checker, picture, found))

    def detect_frame(self, frame: Yuv, recent: RecentChecks) -> Detections:
        """Search one frame of a video quickly. `recent` belongs to that video, and is updated."""
        scale = _scale(frame, _FULL_SIZE_FRAME_PIXELS)
        found = propose(self._proposer, frame, scale, 4, self._min_proposals.min())
        found = self._worth_checking(found)
        logits = logit(found.scores)
        now = RecentChecks(
            found.xyxy, found.kinds, logits, np.zeros_like(logits), np.zeros_like(found.kinds)
        )
        if len(recent.ages):
            overlap = iou(found.xyxy, recent.xyxy) * (found.kinds[:, None] == recent.kinds[None])
            before = overlap.argmax(axis=1)
            known = overlap.max(axis=1) >= _SAME_PROPOSAL_IOU
            known &= recent.ages[before] + 1 < _CHECK_LASTS_FRAMES
            known &= logits < recent.proposer_logits[before] + _LOGIT_RISE_TO_RECHECK
            now.proposer_logits[known] = recent.proposer_logits[before[known]]
            now.checker_logits[known] = recent.checker_logits[before[known]]
            now.ages[known] = recent.ages[before[known]] + 1
        now.checker_logits[now.ages == 0] = check(self._checker, frame, found[now.ages == 0])
        vars(recent).update(vars(now))
        return self._scored(found, now.checker_logits)

    def _worth_checking(self, proposals: Detections) -> Detections:
        return proposals[proposals.scores >= self._min_proposals[proposals.kinds]]

    def _scored(self, proposals: Detections, checker_logits: Floats) -> Detections:
        logits = (evidence(proposals, checker_logits) * self._weights[proposals.kinds]).sum(axis=1)
        scored = Detections(proposals.xyxy, proposals.kinds, sigmoid(logits))
        return scored[scored.scores >= WEAK]


def _scale(picture: Yuv, full_size_pixels: int) -> float:
    """Half size is enough for the smallest objects that qualify; small pictures can afford more."""
    width, height = picture.size_wh
    return min(1.0, max(0.5, math.sqrt(full_size_pixels / (width * height))))
