"""Summaries of the verifier's commands, for people. Trouble goes to stderr."""

import sys
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from roadveil.terminal import printable, show_error
from roadveil_models.boxes import Kind
from roadveil_verifier.blind.standing import (
    MIN_DETECTIONS,
    MIN_OBJECTS,
    RECORD_NAME,
    Figures,
    PanelRecord,
)
from roadveil_verifier.capability.results import Score
from roadveil_verifier.inputs.remarks import UNJUDGED, Remark
from roadveil_verifier.report.document import Blind, Report
from roadveil_verifier.report.words import NOTHING, Words, number, percent, points

if TYPE_CHECKING:
    from roadveil_verifier.demo import Demo
    from roadveil_verifier.labelling import Labelling
    from roadveil_verifier.qualification import Qualification
    from roadveil_verifier.report.score_document import Comparison, ScoreReport
    from roadveil_verifier.verification import Verification

_REMARKS_OF_A_KIND = 3


def show_verification(done: "Verification", folder: Path) -> None:
    report, words = done.report, Words(done.report.language)
    _show_remarks(report.remarks)
    _show_figures(report)
    if report.blind:
        _show_blind(report.blind)
    if report.score:
        _show_score(report.score, words)
    print(f"Findings: {len(report.findings):,}.")
    verdict = f"{words['labels']['verdict']}: {words['status'][report.verdict]}"
    print(printable(f"{verdict} ({report.profile.title})"))
    for reason in report.reasons:
        print(printable(f"  - {reason}"))
    print(printable(f"Report: {folder / 'report.html'}"))
    print(printable(f"Review list: {done.review_list}"))
    if done.automatic_labels:
        print(printable(f"Labels to review: {done.automatic_labels}"))


def show_score(report: "ScoreReport", folder: Path) -> None:
    _show_remarks(report.remarks)
    for failure in report.command_failures:
        print(printable(f"warning: on our own pictures, {failure}"), file=sys.stderr)
    words = Words(report.language)
    print(printable(words.subject(report.score.subject)))
    for _, outcomes in groupby(report.score.measures.outcomes, lambda o: (o.kind, o.origin)):
        best = max(outcomes, key=lambda outcome: outcome.accuracy)
        what = "characters read" if best.reads_characters else "identified"
        rates = f"{percent(best.accuracy)} {what}, chance {percent(best.chance)}"
        print(f"{best.kind.title()}s ({best.origin}): {rates}, by the {best.test} test.")
    _show_score(report.score, words)
    print(printable(f"Report: {folder / 'report.html'}"))


def show_comparison(report: "Comparison", folder: Path) -> None:
    """As a Markdown table."""
    _show_remarks(report.remarks)
    words = Words("en")
    print("| Method | Reversal | Protection | Usefulness | ms | Total | Grade |")
    print("|---" * 7 + "|")
    for score in report.scores:
        time_ms = number(score.dimensions["complexity"].indicators["time"].value, 1)
        cells = points(score.protection), points(score.usefulness), time_ms, points(score.total)
        row = words.subject(score.subject), score.reversal, *cells, score.grade or NOTHING
        print(f"| {' | '.join(row)} |")
    best = words.subject(report.recommended) if report.recommended else "none meets the requirement"
    print()
    print(printable(f"Recommended: {best}. Report: {folder / 'report.html'}"))


def _show_score(score: Score, words: Words) -> None:
    parts = ", ".join(f"{name} {points(own.score)}" for name, own in score.dimensions.items())
    grade = f"{'provisional ' * (score.reversal == 'partial')}grade {score.grade or NOTHING}"
    print(f"Score: {points(score.total)}, {grade} ({parts}).")
    print(words["reversal"][score.reversal])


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


def show_panel(record: PanelRecord, folder: Path) -> None:
    """As Markdown tables."""
    for kind, own in record.kinds.items():
        print(f"\n| {kind.title()}s | Found | False | Counts | {' | '.join(own.members)} |")
        print("|---" * (4 + len(own.members)) + "|")
        for name, figures in own.members.items():
            shared = [percent(own.shared_misses[name].get(other)) for other in own.members]
            _show_member(name, figures, "yes" if figures.qualifies else "no", *shared)
        verdict = f"{'beats' if own.beats_best else 'does not beat'} {own.best}"
        _show_member("all together", own.fused, verdict, *[""] * len(own.members))
    print("\nThe last columns are the misses that two share, of those that either has.")
    print(f"To count takes {MIN_OBJECTS} objects and {MIN_DETECTIONS} detections or more.")
    print(printable(f"Record: {folder / RECORD_NAME}"))


def _show_member(name: str, figures: Figures, *cells: str) -> None:
    found = f"{percent(figures.detection_rate)} of {figures.objects}"
    false = f"{percent(figures.false_rate, round_up=True)} of {figures.detections}"
    print(f"| {' | '.join([name, found, false, *cells])} |")


def _show_blind(blind: Blind) -> None:
    for name, own in ("one", blind.method_one), ("two", blind.method_two):
        print(f"Method {name}: {own.failed:,} of {own.samples:,} fail, {own.doubtful:,} doubtful.")
    for seat in blind.panel:
        if seat.status != "qualified":
            cause = seat.detail or f"{seat.status}; see roadveil qualify-panel"
            warning = f"warning: {seat.name} does not count for {seat.kind}s: {cause}"
            print(printable(warning), file=sys.stderr)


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
