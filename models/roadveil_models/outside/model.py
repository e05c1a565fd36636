"""One outside model, searched over a pyramid as our own are."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from roadveil_models.boxes import Detections, Kind, Pixels
from roadveil_models.detector import WEAK
from roadveil_models.errors import SetupError
from roadveil_models.outside import TYPES
from roadveil_models.outside.folder import Entry
from roadveil_models.outside.inputs import fixed_size_wh
from roadveil_models.proposals import TILE, logit, search, sigmoid
from roadveil_models.session import Session, file_sha256
from roadveil_models.yuv import Yuv, to_bgr

_LEVEL_STEP = 3
_TRIAL_PICTURE = Yuv.from_grey(np.zeros((32, 32), np.uint8))


class OutsideModel:
    """Raises `SetupError` unless the file is the one that is pinned, and answers as its type does.

    One instance may serve several threads.
    """

    def __init__(
        self,
        entry: Entry,
        file: Path,
        provider: str = "cpu",
        provider_options: Mapping[str, str] | None = None,
        threads: int = 1,
    ) -> None:
        self.entry, self.file, self._type = entry, file, TYPES[entry.type]
        if file_sha256(self.file) != entry.sha256:
            raise SetupError(f"{self.file}: not the file that was pinned; add the model again")
        self._session = Session(self.file, provider, provider_options, threads)
        self._kinds = {number: Kind[name.upper()] for number, name in entry.classes.items()}
        self._shift = logit(np.array(entry.threshold))
        try:
            self.find(_TRIAL_PICTURE, 1)
        except (ValueError, IndexError, SetupError) as error:
            raise SetupError(f"{self.file}: not a {entry.type} model ({error})") from error

    @property
    def kinds(self) -> set[Kind]:
        return set(self._kinds.values())

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes its answers."""
        settings = self.entry.model_dump_json(include={"type", "sha256", "threshold", "classes"})
        return hashlib.sha256(settings.encode()).hexdigest()

    def find(self, picture: Yuv, first_scale: float) -> Detections:
        """Scores are shifted so that the model's threshold is `SURE`. They go down to `WEAK`."""
        tile = min(fixed_size_wh(self._session) or [TILE])
        largest = min(self._type.largest_object, tile)
        return search(self._look, picture, first_scale, _LEVEL_STEP, largest, tile)

    def _look(self, tile: Pixels) -> Detections:
        min_score = float(sigmoid(self._shift + logit(np.array(WEAK))))
        found, _ = self._type.decode(self._session, to_bgr(tile), min_score)
        kinds = np.array([self._kinds.get(number, -1) for number in found.kinds.tolist()], int)
        return Detections(found.xyxy, kinds, sigmoid(logit(found.scores) - self._shift))[kinds >= 0]
