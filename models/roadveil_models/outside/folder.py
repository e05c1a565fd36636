"""A folder of outside models: their ONNX files, and `models.json`, which pins each by its hash."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from roadveil_models.coco import read_json
from roadveil_models.errors import InputError, SetupError, first_fault
from roadveil_models.outside import TYPES

LIST_NAME = "models.json"


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=r"^\w[\w.-]{0,63}$")
    """Its file is `NAME.onnx`."""
    type: str
    family: str = Field(min_length=1)
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    threshold: float = Field(gt=0, lt=1)
    classes: dict[int, Literal["face", "plate"]] = Field(min_length=1)
    """By the model's class number. Other classes are left out."""
    source: str = ""

    @field_validator("type")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in TYPES:
            raise ValueError(f"must be one of {', '.join(TYPES)}")
        return name

    def file(self, folder: Path) -> Path:
        return folder / f"{self.name}.onnx"


class ModelList(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    models: list[Entry] = Field(min_length=1)


def read_entries(folder: Path) -> list[Entry]:
    path = folder / LIST_NAME
    try:
        entries = ModelList.model_validate(read_json(path)).models
    except InputError as error:
        raise SetupError(str(error)) from error
    except ValidationError as error:
        raise SetupError(f"{path}: {first_fault(error)}") from error
    if len({entry.name for entry in entries}) < len(entries):
        raise SetupError(f"{path}: two models have the same name")
    return entries
