"""What runs in the test lab: `verify` judges a maker's footage, `label` and `qualify` prepare."""

from typing import TYPE_CHECKING

from roadveil.lazy import lazy_names

if TYPE_CHECKING:
    from roadveil_verifier.blind.qualifying import qualify_panel
    from roadveil_verifier.labelling import label
    from roadveil_verifier.outside.adding import add_model
    from roadveil_verifier.qualification import qualify
    from roadveil_verifier.record import Record, Unidentifiability, read_record
    from roadveil_verifier.report.document import Report
    from roadveil_verifier.verification import verify

__all__ = [
    "Record",
    "Report",
    "Unidentifiability",
    "add_model",
    "label",
    "qualify",
    "qualify_panel",
    "read_record",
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
    "verify": "verification",
}
__getattr__ = lazy_names(__name__, _HOMES)
