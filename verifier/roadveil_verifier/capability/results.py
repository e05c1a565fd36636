"""A score as data: what `report.json` holds under `score`. It holds no picture."""

from dataclasses import dataclass
from typing import Literal

from roadveil.methods.method import Family
from roadveil_verifier.metrics.levels import Change
from roadveil_verifier.profiles.scoring import DimensionName, Modality, Release, Scoring

Origin = Literal["pair", "footage", "identities", "generated"]
Reversal = Literal["reversible", "withstood", "partial", "undecided"]
"""`partial`: it withstood the tests that could be made, which were not all."""


@dataclass(frozen=True)
class Subject:
    """What was scored."""

    mode: Literal["method", "command", "pair"]
    family: Family
    name: str = ""
    level: int | None = None
    whole_frame: bool = False
    codes: tuple[str, ...] = ()
    epsilon: float | None = None
    is_invertible: bool = False


@dataclass(frozen=True)
class Outcome:
    """One reversal test on one line-up. An answer is a person, a plate, or one character."""

    test: str
    kind: str
    origin: Origin
    reads_characters: bool
    asked: int
    accuracy: float
    interval: tuple[float, float]
    chance: float
    advantage: float
    """The share of the way from chance to certainty. 0 if luck could explain it."""
    weak_setting: str
    weak_accuracy: float | None
    counts: bool
    """It succeeded against the weak setting, or did better than chance against this one."""
    reverses: bool
    likeness: float | None
    """From 0, if restored pictures are no more like their originals than like others, to 1."""
    psnr: float | None


@dataclass(frozen=True)
class Exhibit:
    """Rows of small pictures as JPEG, by what they show. It holds personal data."""

    kind: str
    origin: Origin
    rows: dict[str, bytes]


@dataclass(frozen=True)
class Found:
    """By the driving-scene detector: in the originals, and of those in the anonymized pictures."""

    before: int
    after: int


@dataclass(frozen=True)
class Usefulness:
    people: Found
    vehicles: Found
    model_accuracy: tuple[float, float] | None
    """Of a model that learns from the originals, and of one that learns from the others."""


@dataclass(frozen=True)
class Cost:
    """Of one picture."""

    pixels: int
    time_ms: float
    cpu_ms: float
    memory_mb: float


@dataclass(frozen=True)
class Measures:
    outcomes: list[Outcome]
    surviving_frequencies: int | None
    objects: Change | None
    pictures: Change
    usefulness: Usefulness
    costs: list[Cost]
    """From small to large. Empty if not measured."""


@dataclass(frozen=True)
class Drawn:
    """What a score was measured on."""

    modality: Modality
    searched: int
    """Pictures and frames."""
    pictures: int
    faces: int
    plates: int
    bare: int
    """Objects that the maker left partly or wholly as they were."""
    unlike: int
    """Pairs that do not seem to show one scene."""


@dataclass(frozen=True)
class Indicator:
    """With no score it was not assessed, and has no weight."""

    weight: float
    score: float | None
    value: float | None
    """On the objects, if it is one of those that compare pixels."""
    whole_pictures: float | None = None


@dataclass(frozen=True)
class Dimension:
    weight: float
    score: float | None
    indicators: dict[str, Indicator]


@dataclass(frozen=True)
class Score:
    """Scores run from 0 to 100, and higher is better."""

    total: float | None
    """None if reversibility was not assessed."""
    grade: str | None
    """A to E. A reversible method has E whatever its total, and an undecided one has none."""
    reversal: Reversal
    dimensions: dict[DimensionName, Dimension]
    subject: Subject
    release: Release
    sample: Drawn
    measures: Measures
    profile: Scoring

    @property
    def protection(self) -> float:
        return self.dimensions["reversibility"].score or 0

    @property
    def usefulness(self) -> float:
        return sum(self.dimensions[name].score or 0 for name in ("deviation", "loss")) / 2
