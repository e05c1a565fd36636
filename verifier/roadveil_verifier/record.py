"""The test record: what only the lab can say. It is a TOML file, or is built in Python."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from roadveil.methods.method import Family
from roadveil_verifier.documents import blaming, read_toml

ID_LENGTH = 12


class _Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True
    )


class Unidentifiability(_Strict):
    """What people saw in the random pictures, and what further models made of the hits."""

    data: str = Field(min_length=ID_LENGTH)
    """The report's data ID, so that the record cannot be carried over to other footage."""
    viewers: list[str] = Field(min_length=1)
    pictures_viewed: int = Field(ge=0)
    face_models: list[str] = []
    ocr_models: list[str] = []
    """Both are in addition to Roadveil's own."""
    identified: int = Field(ge=0)
    """How many masked objects a viewer or one of those models made out."""


class Record(_Strict):
    number: str = ""
    vehicle: str = ""
    laboratory: str = ""
    tester: str = ""
    approver: str = ""
    cameras: list[str] = []
    """The vehicle's cameras, so that one with no footage at all is missed."""
    method_class: Family = "generalization"
    """Of the maker's method, for the weights of T/CSAC 007's score."""
    deletes_pictures: bool = False
    """The maker confirms that pictures which are absent were deleted in the vehicle."""
    dismissed: dict[str, str] = {}
    """Findings that a person looked at and found wrong: the reason, by ID."""
    unidentifiability: Unidentifiability | None = None


def read_record(path: Path) -> Record:
    with blaming(path):
        return Record.model_validate(read_toml(path))
