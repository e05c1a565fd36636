"""Reading plates with PP-OCR's recogniser, whose weights come inside the `rapidocr` package."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from roadveil_models.boxes import Pixels
from roadveil_models.errors import SetupError
from roadveil_models.session import Session
from roadveil_models.yuv import resize
from roadveil_verifier import shapes

LINE_HEIGHT = 48
_MARGIN = 0.08
_PLATE_WEIGHT = 4
_TWO_ROWS_UP_TO_ASPECT = 2.3
_ROWS = ((0, 0.55), (0.35, 1))
"""Where a two-row plate has its rows, as shares of its height."""
_LOOK_ALIKES = str.maketrans("OQDIZSB", "0001258")


@dataclass(frozen=True)
class Reading:
    text: str
    """Letters, digits and Chinese characters only."""
    confidence: float
    """The mean over the characters."""

    @property
    def weight(self) -> float:
        return len(self.text) * self.confidence**2

    @property
    def is_plate(self) -> bool:
        """Five characters or more, read with confidence."""
        return self.weight >= _PLATE_WEIGHT


def characters_in_common(first: str, second: str) -> int:
    """In order. Characters that look alike on a plate count as the same."""
    a, b = (plain_text(text).translate(_LOOK_ALIKES) for text in (first, second))
    return sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())


def plain_text(text: str) -> str:
    return "".join(filter(str.isalnum, text)).upper()


def plate_crop(bgr: Pixels, shape: shapes.Shape) -> Pixels:
    return shapes.straightened(bgr, shape, LINE_HEIGHT, _MARGIN)


class PlateReader:
    """One instance may serve several threads."""

    def __init__(self) -> None:
        folder = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
        self.file = folder / "PP-OCRv6_rec_small.onnx"
        if not self.file.exists():
            raise SetupError(f"{self.file}: missing; install the rapidocr that Roadveil asks for")
        self._session = Session(self.file)
        self._characters = ["", *self._session.metadata["character"].splitlines(), " "]

    def read(self, crop_bgr: Pixels) -> Reading:
        """The best reading of a `plate_crop`, as one row or, if it is squat, as two."""
        height, width = crop_bgr.shape[:2]
        whole = self._line(crop_bgr)
        if width > _TWO_ROWS_UP_TO_ASPECT * height or whole.weight >= 6:
            return whole
        upper, lower = (self._line(crop_bgr[int(a * height) : int(b * height)]) for a, b in _ROWS)
        text = upper.text + lower.text
        sure = upper.confidence * len(upper.text) + lower.confidence * len(lower.text)
        return max(whole, Reading(text, sure / max(1, len(text))), key=lambda r: r.weight)

    def _line(self, bgr: Pixels) -> Reading:
        width = max(3 * LINE_HEIGHT, round(bgr.shape[1] * LINE_HEIGHT / bgr.shape[0]))
        levels = resize(bgr, (width, LINE_HEIGHT)).astype(np.float32)
        low, high = np.quantile(levels, (0.01, 0.99))
        levels = (levels - (low + high) / 2) * np.float32(2 / max(high - low, 40))
        [[chances]] = self._session.run(levels.clip(-1, 1).transpose(2, 0, 1)[None].astype("f4"))
        best = chances.argmax(axis=1)
        steps = np.flatnonzero(best != np.roll(best, 1))  # CTC: repeats are one character.
        steps = steps[[self._characters[number].isalnum() for number in best[steps]]]
        text = plain_text("".join(self._characters[number] for number in best[steps]))
        return Reading(text, float(chances[steps, best[steps]].mean()) if text else 0.0)
