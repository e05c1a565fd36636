"""Each standard's thresholds, with the clause that each comes from."""

import hashlib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from roadveil_models.boxes import Kind
from roadveil_models.errors import InputError
from roadveil_verifier.documents import blaming, read_toml

DEFAULT_PROFILE = "gbt44464"
PROJECT_DEFAULT = "project default"
OWN = "own profile"
SCORE_TABLE = "score"
_FOLDER = Path(__file__).parent


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Limit(Strict):
    value: float = Field(ge=0)
    clause: str = OWN

    @model_validator(mode="before")
    @classmethod
    def _bare_number(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": given}


class Share(Limit):
    value: float = Field(ge=0, le=1)


class Limits(Strict):
    """All are minimums, except false and failure rates. `docs/profiles.md` explains each."""

    hit_coverage: Share
    face_short_side_px: Limit
    plate_short_side_px: Limit
    face_visible: Share
    plate_visible: Share
    sharpness: Share
    detection_rate: Share
    false_rate: Share
    mean_iou: Share | None = None
    pictures: Limit
    video_s: Limit
    video_frames: Limit
    clip_s: Limit
    interval_s: Limit
    objects: Limit
    camera_pictures: Limit
    camera_s: Limit
    face_models: Limit
    ocr_models: Limit
    viewed_pictures: Limit
    detectors: Limit = Limit(value=5, clause=PROJECT_DEFAULT)
    # As GB/T 44464 tolerates one miss in ten, and no masked object that can be made out.
    method_one_failure_rate: Share = Share(value=0.1, clause=PROJECT_DEFAULT)
    method_two_failure_rate: Share = Share(value=0, clause=PROJECT_DEFAULT)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if not self.hit_coverage.value or self.interval_s.value < 0.01:
            raise ValueError("hit_coverage must be above 0, and interval_s at least 0.01")
        return self

    def short_side_px(self, kind: Kind) -> float:
        return (self.face_short_side_px, self.plate_short_side_px)[kind].value

    def is_visible(self, kind: Kind, share: float) -> bool:
        """A face must be over half visible; a plate must be unobstructed."""
        if kind == Kind.FACE:
            return share > self.face_visible.value
        return share >= self.plate_visible.value


class Profile(Strict):
    title: str
    method: Literal["ground-truth", "blind"] = "ground-truth"
    """Which figures decide the verdict."""
    false_rate_is_advice: bool
    limits: Limits

    @property
    def sha256(self) -> str:
        """Of the values in force, with those that were inherited."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def profile_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def profile_file(name: str | Path) -> Path:
    """One of `profile_names`, or a TOML file."""
    is_ours = name in profile_names()
    path = _FOLDER / f"{name}.toml" if is_ours else Path(name)
    if not path.exists():
        raise InputError(
            f"profile {name}: no such file, and not one of {', '.join(profile_names())}"
        )
    return path


def read_profile(name: str | Path = DEFAULT_PROFILE) -> Profile:
    """All but its scoring, which `read_scoring` reads."""
    path = profile_file(name)
    own = {"title": path.stem} | read_toml(path)
    own.pop(SCORE_TABLE, None)
    with blaming(path):
        return Profile.model_validate(_with_inherited(own))


def _with_inherited(own: dict[str, Any]) -> dict[str, Any]:
    parent, clause = own.pop("extends", None), own.pop("inherited_clause", None)
    if parent is None:
        return own
    if parent not in profile_names() or not isinstance(own.setdefault("limits", {}), dict):
        raise ValueError(
            f"'extends' takes one of {', '.join(profile_names())}, and [limits] a table"
        )
    base = read_profile(parent).model_dump(exclude_none=True)
    for limit in base["limits"].values():
        if limit["clause"] != PROJECT_DEFAULT:
            limit["clause"] = clause or f"{base['title']}: {limit['clause']}"
    return base | own | {"limits": base["limits"] | own["limits"]}
