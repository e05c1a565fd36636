"""Shots: the pictures and frames to judge, each with its original, labels and regions."""

from collections.abc import Callable
from dataclasses import dataclass

from roadveil_models.boxes import Pixels
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.labels.objects import PictureLabels
from roadveil_verifier.regions import Region


@dataclass(frozen=True)
class Place:
    """Where in the footage something is."""

    source: str
    camera: str
    stream: int = 0
    frame: int = 0
    """Of the anonymized video, or of the original if that is all there is."""
    time_s: float | None = None
    """None in a picture."""
    original_frame: int | None = None

    @property
    def key(self) -> tuple[str, int, int]:
        return self.source, self.stream, self.frame

    @property
    def video_frame(self) -> int | None:
        return None if self.time_s is None else self.frame


@dataclass(frozen=True)
class Shot:
    """The pixels are BGR, and are made only on request so that other threads can do it."""

    place: Place
    anonymized: Callable[[], Pixels] | None
    original: Callable[[], Pixels] | None
    labels: PictureLabels | None
    claims: list[Region] | None
    in_sample: bool = True
    """Whether it is one of those that the standard samples."""
    progress: float = 0
    """The share of its source that comes before it."""


@dataclass(frozen=True)
class Clip:
    """One camera's video, and how it lies against its original."""

    source: str
    camera: str
    stream: int
    seconds: float
    frames: int
    step_s: float
    is_deleted: bool = False
    original_seconds: float | None = None
    original_frames: int | None = None
    starts_at_s: float | None = None
    """The time in the original at which it begins."""


Item = Shot | Clip | Remark
