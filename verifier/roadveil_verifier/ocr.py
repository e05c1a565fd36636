"""Reading plates with two makers' OCR models, whose weights come inside their own packages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path

import cv2
import numpy as np
from scipy.special import softmax

from roadveil_models.boxes import Floats, Pixels
from roadveil_models.errors import SetupError
from roadveil_models.session import Session
from roadveil_models.yuv import resize
from roadveil_verifier import shapes

LINE_HEIGHT = 48
_DDDDOCR_HEIGHT = 64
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

    def __init__(
        self, name: str, file: Path, characters: Sequence[str], chances: Callable[[Pixels], Floats]
    ) -> None:
        """`chances` gives a row over `characters` for each step along a line of text."""
        self.name, self.file, self._characters, self._chances = name, file, characters, chances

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
        chances = self._chances(bgr)
        best = chances.argmax(axis=1)
        steps = np.flatnonzero(best != np.roll(best, 1))  # CTC: repeats are one character.
        steps = steps[[self._characters[number].isalnum() for number in best[steps]]]
        text = plain_text("".join(self._characters[number] for number in best[steps]))
        return Reading(text, float(chances[steps, best[steps]].mean()) if text else 0.0)


def plate_readers() -> list[PlateReader]:
    """The best first. `ddddocr` is installed on Linux only: elsewhere it brings a second OpenCV."""
    return [pp_ocr(), *([_ddddocr()] if find_spec("ddddocr") else [])]


def package_file(package: str, name: str) -> Path:
    path = Path(str(distribution(package).locate_file(f"{package}/{name}")))
    if not path.exists():
        raise SetupError(f"{path}: missing; install the {package} that Roadveil asks for")
    return path


def pp_ocr() -> PlateReader:
    file = package_file("rapidocr", "models/PP-OCRv6_rec_small.onnx")
    session = Session(file)

    def chances(bgr: Pixels) -> Floats:
        levels = _stretched(bgr, LINE_HEIGHT).transpose(2, 0, 1)
        return np.asarray(session.run(levels[None])[0][0])

    characters = ["", *session.metadata["character"].splitlines(), " "]
    return PlateReader("PP-OCRv6", file, characters, chances)


def _ddddocr() -> PlateReader:
    """A convolutional and recurrent network. It knows dark text on a light ground."""
    file = package_file("ddddocr", "common_old.onnx")
    session = Session(file)

    def chances(bgr: Pixels) -> Floats:
        grey = _stretched(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), _DDDDOCR_HEIGHT)
        height, width = grey.shape
        middle = grey[height // 4 : -height // 4, width // 8 : -width // 8]
        grey = grey if np.median(middle) >= middle.mean() else -grey
        return np.asarray(softmax(session.run((grey[None, None] + 1) / 2)[0][:, 0], axis=1))

    characters = run_path(str(package_file("ddddocr", "charsets.py")))["CHARSET_OLD"]
    return PlateReader("ddddocr", file, characters, chances)


def _stretched(pixels: Pixels, height: int) -> Floats:
    """At that height, with levels from -1 to 1."""
    width = max(3 * height, round(pixels.shape[1] * height / pixels.shape[0]))
    levels = resize(pixels, (width, height)).astype(np.float32)
    low, high = np.quantile(levels, (0.01, 0.99))
    return np.asarray(((levels - (low + high) / 2) * 2 / max(high - low, 40)).clip(-1, 1), "f4")
