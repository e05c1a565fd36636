"""The part of a profile that turns T/CSAC 007's indicators into scores and a grade."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from roadveil.methods.method import Family
from roadveil_verifier.documents import blaming, read_toml
from roadveil_verifier.profiles import SCORE_TABLE, Strict, profile_file, read_profile

DimensionName = Literal["reversibility", "deviation", "loss", "complexity"]
Modality = Literal["picture", "video"]
Release = Literal["in-domain", "public"]
Weight = Annotated[float, Field(gt=0, le=1000)]

_DEFAULTS = Path(__file__).parent / "score" / "csac007.toml"


class Scale(Strict):
    weight: Weight
    best: float
    worst: float
    log: bool = False
    """The score is a straight line over the logarithm of one more than the value."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.best == self.worst or (self.log and min(self.best, self.worst) < 0):
            raise ValueError("best and worst must differ, and with log neither be below 0")
        return self

    def score(self, value: float) -> float:
        points = self.best, self.worst, value
        best, worst, given = map(math.log1p, points) if self.log else points
        return 100 * min(1, max(0, (given - worst) / (best - worst)))


class Scoring(Strict):
    title: str
    reversed_from: float = Field(gt=0, le=1)
    """The share of the way from chance to certainty at which a test has reversed a method."""
    reversed_likeness: float = Field(gt=0, le=1)
    """Restored pictures this much like their originals are a reversal too, however few."""
    significance: float = Field(gt=0, lt=1)
    least_objects: int = Field(ge=1)
    """A test on fewer cannot show that a method withstands it."""
    most_bare: float = Field(ge=0, le=1)
    """Up to this share, objects that a maker left bare are misses, and no part of its method."""
    grades: dict[Literal["A", "B", "C", "D"], float]
    """The least total for each."""
    classes: dict[Family, dict[DimensionName, Weight]]
    modalities: dict[Modality, dict[DimensionName, Weight]]
    releases: dict[Release, Weight]
    reversibility: dict[str, Scale]
    deviation: dict[str, Scale]
    loss: dict[str, Scale]
    complexity: dict[str, Scale]


def read_scoring(profile: str | Path) -> Scoring:
    """The defaults, and over them the profile's `[score]` table."""
    path = profile_file(profile)
    document = read_toml(path)
    if document.keys() != {SCORE_TABLE}:
        read_profile(profile)  # A file that is empty or misspelt must not pass for the defaults.
    own = document.get(SCORE_TABLE, {})
    with blaming(path):
        return Scoring.model_validate(_merged(read_toml(_DEFAULTS), own, SCORE_TABLE))


def _merged(defaults: Any, own: Any, name: str) -> Any:
    if not isinstance(defaults, dict):
        return own
    if not isinstance(own, dict):
        raise ValueError(f"{name} must be a table")
    for key in own.keys() - defaults.keys() - {"log"}:
        raise ValueError(f"{name}.{key} is not one of: {', '.join(defaults)}")
    return defaults | {key: _merged(defaults.get(key), own[key], f"{name}.{key}") for key in own}
