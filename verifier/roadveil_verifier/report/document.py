"""The report as data: what `report.json` holds. Rates are fractions, and None with no cases."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from roadveil_verifier.blind.standing import Seat
from roadveil_verifier.capability.results import Score
from roadveil_verifier.ground_truth.results import Check
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.inputs.shots import Clip
from roadveil_verifier.profiles import Profile
from roadveil_verifier.record import Record
from roadveil_verifier.review.decisions import Answer, Decision
from roadveil_verifier.shapes import Box

FORMAT_VERSION = 1
Verdict = Literal["pass", "fail", "incomplete"]
Status = Literal["pass", "fail", "incomplete", "advice"]
Language = Literal["en", "zh"]


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Detection(_Frozen):
    objects: int
    hits: int
    misses: int
    detection_rate: float | None
    interval: tuple[float, float] | None
    """95%."""


class Exposure(_Frozen):
    tracks: int
    exposed_tracks: int
    exposed_s: float
    longest_s: float


class KindFigures(Detection):
    """For faces or for plates. Means are over the qualifying objects."""

    masks: int
    false_masks: int
    false_rate: float | None
    mean_coverage: float | None
    mean_iou: float | None
    """A miss that no mask touches counts as 0."""
    mean_iou_of_hits: float | None
    mean_ssim: float | None
    psnr_db: float | None
    """Of the objects' mean squared error."""
    deleted_objects: int
    """Hits because their picture was deleted."""
    not_qualifying: int
    doubtful: int
    coverage_histogram: list[int]
    """In ten equal bins."""
    by_camera: dict[str, Detection]
    by_size: dict[str, Detection]
    by_sharpness: dict[str, Detection]
    exposure: Exposure | None


class GroundTruth(_Frozen):
    face: KindFigures
    plate: KindFigures
    scene_ssim: float | None
    """Outside the masks: 1 if the scene is unharmed."""
    unconfirmed_regions: int
    """Claims of the region file that the pixels do not bear out."""


class CameraSample(_Frozen):
    pictures: int
    video_s: float
    objects: int


class Sample(_Frozen):
    judged: int
    """All pictures and frames. The next four count only those that the standard would."""
    pictures: int
    video_s: float
    video_frames: int
    objects: dict[str, int]
    deleted: int
    unreviewed: int
    cameras: dict[str, CameraSample]


class Clause(_Frozen):
    """One requirement. `required` and `measured` hold the numbers of its text."""

    name: str
    subject: str = ""
    """A kind or a camera."""
    clause: str
    status: Status
    required: dict[str, float]
    measured: dict[str, float | None]


class Located(_Frozen):
    source: str
    stream: int = 0
    frame: int
    time: float | None = None
    original_frame: int | None = None


class Case(Located):
    kind: str
    box: Box


class ObjectCase(Case):
    camera: str
    short_side_px: float
    qualifies: bool
    hit: bool | None
    deleted: bool
    coverage: float
    iou: float | None
    ssim: float | None
    sharpness: float | None
    check: Check | None = None


class Drawn(Located):
    id: str = ""


class Finding(Case):
    id: str
    check: Check
    dismissed: str | None = None
    """The reason that the test record or the reviewer gives."""
    decision: Answer | None = None
    confidence: float | None = None
    coverage: float | None = None
    members: list[str] = []
    """Those that vote for it."""
    features: list[str] = []
    also: Check | None = None
    on_hit: bool = True

    @property
    def stands(self) -> bool:
        """A declared swap counts against the maker only once a person takes it for a leak."""
        return not self.dismissed and (self.check != "declared-swap" or bool(self.decision))


class Failures(_Frozen):
    """Counts of pictures."""

    samples: int
    """Those in which the method has something to judge, so that empty streets dilute nothing."""
    failed: int
    doubtful: int
    """With no sure finding, but one that nobody has decided."""
    failure_rate: float | None
    """Of both."""
    interval: tuple[float, float] | None


class Blind(_Frozen):
    method_one: Failures
    method_two: Failures
    viewed: Failures
    """The random pictures alone, and the bare objects that people saw in them."""
    declared_swaps: int
    panel: list[Seat]
    shared_misses: dict[str, dict[str, dict[str, float | None]]]


class ExposedTrack(Case):
    frames: int
    exposed_frames: int
    exposed_s: float


class Hashes(_Frozen):
    """SHA-256, by file."""

    data_id: str
    """Stands for all the anonymized files."""
    anonymized: dict[str, str]
    original: dict[str, str]
    labels: dict[str, str]
    regions: dict[str, str]
    decisions: dict[str, str] = {}
    models: dict[str, str]
    profile: str


class Report(_Frozen):
    """It holds no picture and no plate's text."""

    version: int = FORMAT_VERSION
    verdict: Verdict
    reasons: list[str]
    """Why it is not a pass, in the report's language."""
    roadveil: str
    created: str
    language: Language
    every_frame: bool
    record: Record
    profile: Profile
    clauses: list[Clause]
    ground_truth: GroundTruth
    blind: Blind | None = None
    score: Score | None = None
    """T/CSAC 007's, if there is an original. It has no part in the verdict."""
    sample: Sample
    findings: list[Finding]
    """The surest first."""
    decisions: dict[str, Decision] = {}
    hit_models: dict[str, list[str]] = {}
    """By kind, those to which every hit was put."""
    remarks: list[Remark]
    clips: list[Clip]
    exposed_tracks: list[ExposedTrack]
    false_masks: list[Case]
    unconfirmed_regions: list[Case]
    to_view: list[Drawn]
    """The random pictures, for people to look at."""
    hashes: Hashes
    objects: list[ObjectCase]
