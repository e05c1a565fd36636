"""The network that finds faces and plates whether masked or not, and says what still shows."""

from dataclasses import dataclass
from pathlib import Path

from roadveil_models.boxes import Detections, Floats
from roadveil_models.close_look import CloseUps
from roadveil_models.labeller import LAB_WEIGHTS
from roadveil_models.proposals import propose, sigmoid
from roadveil_models.session import Session
from roadveil_models.traits import FEATURES, Trait
from roadveil_models.yuv import Yuv


@dataclass(frozen=True)
class Inspected:
    """One row for each place."""

    logits: Floats
    """That an object is there, under a mask or not."""
    xyxy: Floats
    """The object's own box; a face's takes in the forehead."""
    traits: Floats

    @property
    def painted(self) -> Floats:
        return self.traits[:, Trait.PAINTED]

    @property
    def shows(self) -> Floats:
        """The belief in the feature that shows most."""
        most: Floats = self.traits[:, FEATURES].max(axis=1)
        return most


class Inspector:
    """One instance may serve several threads."""

    def __init__(self, folder: Path = LAB_WEIGHTS) -> None:
        self.file = folder / "inspector.onnx"
        self._session = Session(self.file)

    def propose(self, picture: Yuv, scale: float, step: float, min_score: float) -> Detections:
        return propose(self._session, picture, scale, step, min_score)

    def inspect(self, close_ups: CloseUps) -> Inspected:
        seen = close_ups.seen_by(self._session)
        return Inspected(seen.logits, seen.xyxy, sigmoid(seen.extras).reshape(-1, len(Trait)))
