"""The numbers that were fitted on validation pictures: `rules.json`, beside the panel's weights."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from roadveil_models.boxes import Floats, Ints, Kind
from roadveil_models.detector import WEIGHTS
from roadveil_verifier.documents import blaming

PANEL_WEIGHTS = WEIGHTS / "panel"


class Weights(BaseModel, frozen=True):
    """A logistic regression for each kind."""

    face: list[float]
    plate: list[float]

    def logits(self, columns: Floats, kinds: Ints) -> Floats:
        return np.asarray((columns * np.array([self.face, self.plate])[kinds]).sum(axis=1))


class Thresholds(BaseModel, frozen=True):
    finding: float
    """The confidence from which a leak is a finding."""
    hit: float
    miss: float
    """The chance of qualifying from which a masked, and a bare, object is counted."""


class Fusion(BaseModel, frozen=True):
    """Each question is answered from the same evidence."""

    is_object: Weights
    shows: Weights
    qualifies: Weights
    """These two take it for granted that there is an object."""
    face: Thresholds
    plate: Thresholds

    def thresholds(self, kind: Kind) -> Thresholds:
        return (self.face, self.plate)[kind]


class PanelRules(BaseModel, frozen=True):
    votes: dict[str, Weights]
    """For each of our members, by its family, which is also its file's name."""
    say: dict[str, tuple[float, float]]
    """By name, a member's weight in the panel's vote on a face, and on a plate."""
    fusion: Fusion

    @classmethod
    def read(cls, folder: Path) -> "PanelRules":
        with blaming(folder / "rules.json"):
            return cls.model_validate_json((folder / "rules.json").read_bytes())
