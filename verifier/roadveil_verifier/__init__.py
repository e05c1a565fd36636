"""What runs in the test lab: `verify` judges a maker's footage, and `score` its method."""

from typing import TYPE_CHECKING

from roadveil.lazy import lazy_names

if TYPE_CHECKING:
    from roadveil_verifier.blind.qualifying import qualify_panel
    from roadveil_verifier.capability.recommending import Requirement
    from roadveil_verifier.labelling import label
    from roadveil_verifier.outside.adding import add_model
    from roadveil_verifier.qualification import qualify
    from roadveil_verifier.record import Record, Unidentifiability, read_record
    from roadveil_verifier.report.document import Report
    from roadveil_verifier.scoring import Conditions, compare, score
    from roadveil_verifier.verification import verify

__all__ = [
    "Conditions",
    "Record",
    "Report",
    "Requirement",
    "Unidentifiability",
    "add_model",
    "compare",
    "label",
    "qualify",
    "qualify_panel",
    "read_record",
    "score",
    "verify",
]

_HOMES = {
    "Record": "record",
    "Report": "report.document",
    "Unidentifiability": "record",
    "add_model": "outside.adding",
    "qualify_panel": "blind.qualifying",
    "label": "labelling",
    "qualify": "qualification",
    "read_record": "record",
    "Conditions": "scoring",
    "Requirement": "capability.recommending",
    "compare": "scoring",
    "score": "scoring",
    "verify": "verification",
}
__getattr__ = lazy_names(__name__, _HOMES)
