"""Labels as the verifier holds them, whichever file they came from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from roadveil_models.boxes import Kind
from roadveil_models.coco import kind_named
from roadveil_verifier.shapes import Shape

UNIT_SIZE = (1.0, 1.0)
"""The size of a picture whose labels are in shares of it."""


class Attributes(BaseModel):
    """What a label may say beyond its kind and outline."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    qualifies: bool = True
    """The judgement that size cannot give: visible, legible, and no advert or reflection."""
    visible: float | None = Field(default=None, ge=0, le=1)
    text: str | None = None
    track: str | None = Field(default=None, validation_alias=AliasChoices("track", "track_id"))
    score: float | None = None
    review: tuple[str, ...] = ()
    """Why an automatic label is doubtful."""
    coverage: float | None = Field(default=None, ge=0, le=1)
    """Only in a reference set: the share that is truly masked."""

    @field_validator("review", mode="before")
    @classmethod
    def _words(cls, value: Any) -> Any:
        return value.split() if isinstance(value, str) else value


@dataclass(frozen=True)
class Label:
    kind: Kind
    shape: Shape
    attributes: Attributes = field(default_factory=Attributes)


@dataclass(frozen=True)
class PictureLabels:
    """Every object in one picture, or in one frame of a video."""

    source: str
    labels: list[Label]
    frame: int | None = None
    stream: int = 0
    size_wh: tuple[float, float] | None = None
    """The size that the coordinates refer to, if the file says."""
    reviewed: bool = True
    camera: str | None = None


@dataclass
class LabelSet:
    pictures: list[PictureLabels] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    omits_empty: bool = False
    """Its format writes nothing for a picture without objects."""
    other_classes: Counter[str] = field(default_factory=Counter)
    """Objects that are neither face nor plate, by name."""

    def label(self, name: str, shape: Shape, attributes: Mapping[str, Any]) -> list[Label]:
        """The label for an object, or none if it has no area or is of another class."""
        kind = kind_named(name)
        if kind is None:
            self.other_classes[name] += 1
        if kind is None or not shape.area:
            return []
        given = {k.strip().lower(): v for k, v in attributes.items() if v not in (None, "")}
        return [Label(kind, shape, Attributes.model_validate(given))]
