"""Everything that a user can choose about anonymizing."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from roadveil.masks import parse_region
from roadveil.methods import METHODS
from roadveil_models.errors import SetupError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseModel):
    """The defaults are the safe choice. A value that cannot be used raises `SetupError`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    method: str = "fill"
    level: int = Field(default=3, ge=1, le=5)
    """The method's strength, if it has one."""
    regions: Sequence[str] = ()
    """Masked in every picture: `"LEFT,TOP,RIGHT,BOTTOM"`, each in pixels or with `%`."""

    detect_interval_s: float = Field(default=0.1, ge=0, le=0.2)
    """Frames closer together are searched only where something changed. 0 searches all."""
    look_ahead_s: float = Field(default=0.3, ge=0.1, le=1)
    """How far masks reach before and after a sighting. More costs delay, memory and scene."""
    model: Path | None = None
    """A folder written by our training, in place of the shipped detector."""
    provider: str = "cpu"
    """An ONNX Runtime execution provider."""
    provider_options: dict[str, str] = Field(default_factory=dict)
    threads: int | None = Field(default=None, ge=1, le=256)
    """A cap on the threads of the detector and of each codec. 1 does all on the calling thread."""

    encoder: str | None = None
    """An FFmpeg encoder. By default `libx264`, unless the output's format needs another."""
    quality: float | None = Field(default=None, ge=0, le=63)
    """The video encoder's constant-quality value (CRF). Lower is better and larger."""
    encoder_options: dict[str, str] = Field(default_factory=dict)
    keep_audio: bool = False
    keep_location: bool = False
    """Keep GPS and time tags, and the tracks that hold them."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise SetupError("; ".join(faults).replace("Value error, ", "")) from None

    @property
    def cores(self) -> int:
        """The cap on threads, or else the processors that this process may use."""
        return self.threads or usable_cores()

    @field_validator("method")
    @classmethod
    def _known_method(cls, name: str) -> str:
        if name not in METHODS:
            raise ValueError(f"{name!r} is not one of: {', '.join(METHODS)}")
        return name

    @field_validator("regions")
    @classmethod
    def _readable_regions(cls, regions: Sequence[str]) -> Sequence[str]:
        for region in regions:
            parse_region(region)
        return tuple(regions)
