"""The lab's detector: larger than the vehicle's, with its own weights, and always at full size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadveil_models.boxes import Detections, Flags, Floats, areas, intersections
from roadveil_models.detector import SURE, WEIGHTS, Rules, worth_checking
from roadveil_models.proposals import propose
from roadveil_models.refinement import Refined, refine
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

LAB_WEIGHTS = WEIGHTS / "lab"
_SAME_SHARE = 0.5


@dataclass(frozen=True)
class Outlined:
    """Objects with their upright boxes, and the four corners of each one's standard box."""

    found: Detections
    corners: Floats


def propose_at_full_size(proposer: Session, picture: Yuv, min_score: float) -> Detections:
    return propose(proposer, picture, 1, 2, min_score)


def is_second_box(found: Detections) -> Flags:
    """Which boxes are on the object of a better one: around it, or in it.

    The vehicle keeps a box around a better one, to be safe. An object has only one label.
    """
    smaller = np.minimum.outer(areas(found.xyxy), areas(found.xyxy))
    same = found.same_kind(found) & (intersections(found.xyxy, found.xyxy) >= smaller * _SAME_SHARE)
    is_first = np.zeros(len(found), bool)
    for row in np.argsort(-found.scores, kind="stable"):
        is_first[row] = not (same[row] & is_first).any()
    return ~is_first


class Labeller:
    """One instance may serve several threads.

    `folder` holds `proposer.onnx`, `refiner.onnx` and `rules.json`, as training writes them.
    """

    def __init__(self, folder: Path = LAB_WEIGHTS) -> None:
        self.files = [folder / name for name in ("proposer.onnx", "refiner.onnx", "rules.json")]
        self._rules = Rules.read(self.files[2])
        self._proposer, self._refiner = Session(self.files[0]), Session(self.files[1])

    def find(self, picture: Yuv) -> Outlined:
        """Everything that is worth a reviewer's look. Scores start at `SURE`."""
        least = self._rules.min_proposals
        proposals = worth_checking(
            propose_at_full_size(self._proposer, picture, least.min()), least
        )
        refined = self.look_at(picture, proposals)
        scored = self._rules.scored(proposals, refined.logits)
        rows = np.flatnonzero((scored.scores >= SURE) & ~is_second_box(scored))
        return Outlined(scored[rows], refined.corners[rows])

    def look_at(self, picture: Yuv, places: Detections) -> Refined:
        """The second stage alone, on objects whose place is known."""
        return refine(self._refiner, picture, places)
