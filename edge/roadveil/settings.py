"""Everything that a user can choose about anonymizing."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from roadveil.masks import parse_region
from roadveil.methods import METHODS
from roadveil.methods.method import LEVELS
from roadveil_models.errors import SetupError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseModel):
    """The defaults are the safe choice. A value that cannot be used raises `SetupError`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    method: str = "fill"
    level: int = Field(default=LEVELS[-1], ge=LEVELS[0], le=LEVELS[-1])
    """The method's strength. Most methods can be reversed below the default."""
    plate_method: str | None = None
    """For plates, in place of `method`."""
    whole_frame: bool = False
    """Mask all of every picture, and search nothing."""
    face: Path | None = None
    """A portrait for `face-swap`, in place of generated faces."""
    plate: Path | None = None
    """A picture of a plate for `plate-swap`, in place of generated ones."""
    background: Path | None = None
    """A picture for `replace-background`, in place of a plain colour."""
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
        self._check_methods()

    @property
    def methods(self) -> list[str]:
        """The one or two that are in use."""
        return list(dict.fromkeys(filter(None, [self.method, self.plate_method])))

    @property
    def pictures(self) -> dict[str, Path]:
        """Those that were given to the methods, by setting."""
        named = {"face": self.face, "plate": self.plate, "background": self.background}
        return {name: path for name, path in named.items() if path}

    @property
    def is_reversible(self) -> bool:
        """Whether the reversal tests undid a chosen method at its chosen level."""
        return not all(METHODS[name].withstands(self.level) for name in self.methods)

    @property
    def cores(self) -> int:
        """The cap on threads, or else the processors that this process may use."""
        return self.threads or usable_cores()

    def _check_methods(self) -> None:
        replaced = {METHODS[name].replaces for name in self.methods}
        for setting in self.pictures.keys() - replaced:
            [needed] = (name for name, method in METHODS.items() if method.replaces == setting)
            raise SetupError(f"{setting}: is for the method {needed}, which is not chosen")
        if self.whole_frame and (self.plate_method or any(replaced)):
            raise SetupError(f"whole_frame: finds no objects, and {self.methods[-1]} needs them")
        if self.plate_method and METHODS[self.plate_method].replaces in ("face", "background"):
            raise SetupError(f"plate_method: {self.plate_method} is not for plates")

    @field_validator("method", "plate_method")
    @classmethod
    def _known_method(cls, name: str | None) -> str | None:
        if name is not None and name not in METHODS:
            raise ValueError(f"{name!r} is not one of: {', '.join(METHODS)}")
        return name

    @field_validator("regions")
    @classmethod
    def _readable_regions(cls, regions: Sequence[str]) -> Sequence[str]:
        for region in regions:
            parse_region(region)
        return tuple(regions)
