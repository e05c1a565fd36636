"""What `report.json` holds after `score` and after `compare`."""

from pydantic import BaseModel, ConfigDict

from roadveil_verifier.capability.recommending import Requirement
from roadveil_verifier.capability.results import Reversal, Score, Subject
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.record import Record
from roadveil_verifier.report.document import FORMAT_VERSION, Language, Verdict

VERDICTS: dict[Reversal, Verdict] = {
    "withstood": "pass",
    "reversible": "fail",
    "partial": "incomplete",
    "undecided": "incomplete",
}


class Heading(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: int = FORMAT_VERSION
    roadveil: str
    created: str
    language: Language
    record: Record
    remarks: list[Remark]
    hashes: dict[str, dict[str, str]]
    """SHA-256 of the `original` and `anonymized` files that were used, and of the `models`."""


class ScoreReport(Heading):
    verdict: Verdict
    """Of the reversal tests alone. It says nothing of how many objects a maker finds."""
    reasons: list[str]
    score: Score
    command_failures: list[str]


class Comparison(Heading):
    requirement: Requirement
    recommended: Subject | None
    scores: list[Score]
    """The best for the requirement first."""
