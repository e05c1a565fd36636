"""Summaries of the verifier's commands, for people. Trouble goes to stderr."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from roadveil.terminal import printable, show_error
from roadveil_models.boxes import Kind
from roadveil_verifier.inputs.remarks import UNJUDGED, Remark
from roadveil_verifier.report.document import Report
from roadveil_verifier.report.words import Words, number, percent

if TYPE_CHECKING:
    from roadveil_verifier.demo import Demo
    from roadveil_verifier.labelling import Labelling
    from roadveil_verifier.qualification import Qualification
    from roadveil_verifier.verification import Verification

_REMARKS_OF_A_KIND = 3


def show_verification(done: "Verification", folder: Path) -> None:
    report, words = done.report, Words(done.report.language)
    _show_remarks(report.remarks)
    _show_figures(report)
    verdict = f"{words['labels']['verdict']}: {words['status'][report.verdict]}"
    print(printable(f"{verdict} ({report.profile.title})"))
    for reason in report.reasons:
        print(printable(f"  - {reason}"))
    print(printable(f"Report: {folder / 'report.html'}"))
    if done.automatic_labels:
        print(printable(f"Labels to review: {done.automatic_labels}"))


def show_labelling(done: "Labelling") -> None:
    _show_remarks(done.unreadable)
    labels = [label for picture in done.pictures for label in picture.labels]
    kinds = Counter(label.kind for label in labels)
    doubtful = sum(bool(label.attributes.review) for label in labels)
    print(printable(f"Wrote {done.file}. Pictures: {len(done.pictures):,}."), end=" ")
    print(f"Faces: {kinds[Kind.FACE]:,}. Plates: {kinds[Kind.PLATE]:,}. Doubtful: {doubtful:,}.")


def show_qualification(done: "Qualification", folder: Path) -> None:
    for test in done.tests:
        print(f"{test.status:<10}  {test.name}: {test.measured} (required: {test.required})")
    print(printable(f"Verdict: {done.verdict}. Details: {folder / 'qualification.json'}"))


def show_demo(made: "Demo") -> None:
    _show_figures(made.verification.report)
    verdict = made.verification.report.verdict
    print(f"Verdict: {verdict}. A real test needs 1,000 s of video, and reviewed labels.")
    print("\nLook at:")
    for path, what in (
        (made.comparison, "before and after, side by side"),
        (made.original, "the clip"),
        (made.anonymized, "what may leave the car"),
        (made.masks, "what was masked in each frame"),
        (made.report, "the test lab's report"),
    ):
        print(printable(f"  {path}  {what}"))


def _show_figures(report: Report) -> None:
    for kind in Kind:
        own = getattr(report.ground_truth, kind.label)
        print(
            f"{kind.label.title()}s: {own.hits:,} of {own.objects:,} masked "
            f"({percent(own.detection_rate)}), {own.false_masks:,} of {own.masks:,} masks false, "
            f"IoU {number(own.mean_iou, 2)}."
        )


def _show_remarks(remarks: Sequence[Remark]) -> None:
    words, shown = Words("en"), Counter[str]()
    for remark in remarks:
        shown[remark.code] += 1
        if remark.code == "unreadable":
            show_error(words.remark(remark))
        elif shown[remark.code] <= _REMARKS_OF_A_KIND:
            level = "warning" if remark.code in UNJUDGED else "note"
            print(printable(f"{level}: {words.remark(remark)}"), file=sys.stderr)
    rest = sum(max(0, n - _REMARKS_OF_A_KIND) for code, n in shown.items() if code != "unreadable")
    if rest:
        print(f"note: the report has {rest:,} more like these", file=sys.stderr)
