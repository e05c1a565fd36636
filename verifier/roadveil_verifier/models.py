"""The networks that a verification uses. None of them is the vehicle's."""

from pathlib import Path

from roadveil_models.labeller import Labeller
from roadveil_models.mask_finder import MaskFinder
from roadveil_verifier.metrics.sharpness import CALIBRATION
from roadveil_verifier.ocr import PlateReader

FACE_MODELS = ("Roadveil refiner",)
OCR_MODELS = ("PP-OCRv6",)
"""What every hit is put to. A test record may name more."""


class Models:
    """One instance may serve several threads."""

    def __init__(self) -> None:
        self.labeller, self.finder, self.reader = Labeller(), MaskFinder(), PlateReader()

    @property
    def files(self) -> list[Path]:
        return [*self.labeller.files, self.finder.file, CALIBRATION, self.reader.file]
