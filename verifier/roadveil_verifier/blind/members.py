"""The panel's members: ours, and those that a lab adds."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from roadveil_models.boxes import Detections, Floats, Kind
from roadveil_models.close_look import CloseUps
from roadveil_models.detector import smallness
from roadveil_models.proposals import propose
from roadveil_models.session import Session, file_sha256
from roadveil_models.yuv import Yuv
from roadveil_verifier.blind.rules import Weights

LEVEL_STEP = 3
MIN_PROPOSAL = 0.35
_ALIGNMENT = 64
"""The attention network's windows."""
_CLOSE_SIDES = (54, 60)
"""To tell a plate from a sign, a small network must see more of the car than the inspector does."""


def close_look(picture: Yuv, places: Detections) -> CloseUps:
    return CloseUps(picture, places, _CLOSE_SIDES)


class Member(Protocol):
    """One instance may serve several threads."""

    @property
    def name(self) -> str: ...
    @property
    def family(self) -> str: ...
    @property
    def kinds(self) -> set[Kind]: ...
    @property
    def file(self) -> Path: ...

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes its answers."""

    def propose(self, picture: Yuv, scale: float) -> Detections: ...

    def margins(self, close_ups: CloseUps, proposed: Floats) -> Floats:
        """A logit for each place, from 0 a vote for it. `proposed` has the search's logits."""


class OwnMember:
    """It searches the picture, and then looks closely."""

    def __init__(self, family: str, folder: Path, vote: Weights) -> None:
        self.name = self.family = family
        self.kinds, self.file = set(Kind), folder / f"{family}.onnx"
        settings = file_sha256(self.file) + vote.model_dump_json()
        self.fingerprint = hashlib.sha256(settings.encode()).hexdigest()
        self._session, self._vote = Session(self.file), vote

    def propose(self, picture: Yuv, scale: float) -> Detections:
        return propose(self._session, picture, scale, LEVEL_STEP, MIN_PROPOSAL, _ALIGNMENT)

    def columns(self, close_ups: CloseUps, proposed: Floats | None) -> Floats:
        """What its vote weighs. Without a search, the close look stands for both."""
        seen, places = close_ups.seen_by(self._session).logits, close_ups.places
        first = seen if proposed is None else proposed
        return np.column_stack([first, seen, smallness(places), np.ones(len(places))])

    def margins(self, close_ups: CloseUps, proposed: Floats | None) -> Floats:
        return self._vote.logits(self.columns(close_ups, proposed), close_ups.places.kinds)


@dataclass(frozen=True)
class OutsideMember:
    """Another maker's model. Its search is all that it says."""

    name: str
    family: str
    kinds: set[Kind]
    file: Path
    fingerprint: str
    find: Callable[[Yuv, float], Detections]

    def propose(self, picture: Yuv, scale: float) -> Detections:
        return self.find(picture, scale)

    def margins(self, close_ups: CloseUps, proposed: Floats) -> Floats:
        return proposed
