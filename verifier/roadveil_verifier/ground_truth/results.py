"""What was measured in one picture or frame."""

from dataclasses import dataclass, field
from typing import Literal

from roadveil_models.boxes import Kind
from roadveil_verifier.inputs.shots import Place
from roadveil_verifier.labels.objects import PictureLabels
from roadveil_verifier.shapes import Box

Check = Literal[
    "face-detected",
    "plate-read",
    "plate-legible",
    "region-not-painted",
    "face-bare",
    "plate-bare",
    "face-residue",
    "plate-residue",
    "declared-swap",
]
BARE: tuple[Check, ...] = ("face-bare", "plate-bare", "region-not-painted")
Topic = Literal["finding", "miss", "false_mask"]


@dataclass(frozen=True, slots=True)
class ObjectResult:
    kind: Kind
    box: Box
    short_side_px: float
    qualifies: bool
    is_doubtful: bool
    coverage: float
    is_hit: bool
    iou: float | None
    track: str | None = None
    sharpness: float | None = None
    ssim: float | None = None
    squared_error: float | None = None
    """The last three need the original."""
    check: Check | None = None
    """The check that it failed, which makes it a finding."""


@dataclass(frozen=True, slots=True)
class Flag:
    """A finding, before it has its ID and a person's decision."""

    kind: Kind
    box: Box
    check: Check
    confidence: float | None = None
    """The chance that it is a leak. Only the blind search gives one."""
    coverage: float | None = None
    members: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    also: Check | None = None
    """The check on hits that it fails too."""
    on_hit: bool = False


@dataclass(frozen=True, slots=True)
class MaskResult:
    kind: Kind | None
    """None if it is false and no region file names it."""
    box: Box
    aspect: float
    """Width over height."""
    is_false: bool


@dataclass(frozen=True)
class Exhibit:
    """A picture for the gallery. It holds personal data."""

    place: Place
    box: Box
    coverage: float | None
    check: Check | None
    jpeg: bytes


@dataclass(frozen=True, slots=True)
class Judged:
    place: Place
    in_sample: bool
    is_deleted: bool
    is_reviewed: bool
    objects: list[ObjectResult]
    masks: list[MaskResult] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    sighted: int = 0
    """Objects of about the qualifying size or more that the blind search saw, masked or not."""
    sighted_masked: int = 0
    unconfirmed_regions: list[Box] = field(default_factory=list)
    scene_ssim: float | None = None
    """Outside the masks."""
    digest: bytes | None = None
    """Of a picture's pixels, to tell copies."""
    automatic_labels: PictureLabels | None = None
