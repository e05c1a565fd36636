"""A folder of outside models as the vehicle's detector."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from roadveil_models.boxes import Detections, Floats, Kind, is_part_of_better
from roadveil_models.checks import CheckMemory
from roadveil_models.detector import WEIGHTS, Detector, frame_scale, picture_scale
from roadveil_models.outside.folder import read_entries
from roadveil_models.outside.model import OutsideModel
from roadveil_models.yuv import Yuv


class OutsideDetector:
    """Masks whatever any model finds. Our own detector sees to a kind that none of them knows."""

    def __init__(
        self, folder: Path, provider: str, provider_options: Mapping[str, str], threads: int
    ) -> None:
        where = provider, provider_options, threads
        self._models = [OutsideModel(e, e.file(folder), *where) for e in read_entries(folder)]
        self._left_over = list(set(Kind).difference(*(model.kinds for model in self._models)))
        self._own = Detector(WEIGHTS, *where) if self._left_over else None

    def sha256(self) -> str:
        parts = [model.fingerprint for model in self._models]
        parts += [self._own.sha256()] if self._own else []
        return hashlib.sha256("".join(parts).encode()).hexdigest()

    def detect_picture(self, picture: Yuv) -> Detections:
        own = self._own.detect_picture(picture) if self._own else Detections.empty()
        return self._joined(own, picture, picture_scale(picture))

    def detect_frame(
        self, frame: Yuv, memory: CheckMemory, places: Floats | None = None
    ) -> Detections:
        """The outside models search all of the frame, whatever `places` says."""
        own = self._own.detect_frame(frame, memory, places) if self._own else Detections.empty()
        return self._joined(own, frame, frame_scale(frame))

    def _joined(self, own: Detections, picture: Yuv, scale: float) -> Detections:
        theirs = (model.find(picture, scale) for model in self._models)
        found = Detections.join([own[np.isin(own.kinds, self._left_over)], *theirs])
        return found[~is_part_of_better(found)]
