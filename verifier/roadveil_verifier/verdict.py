"""The verdict: one function of what was measured, the test record and a profile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from roadveil_models.boxes import Kind
from roadveil_verifier.inputs.remarks import UNJUDGED, Remark
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.profiles import PROJECT_DEFAULT, Limit, Limits, Profile
from roadveil_verifier.record import Record
from roadveil_verifier.report.document import (
    Blind,
    Clause,
    Failures,
    Finding,
    GroundTruth,
    KindFigures,
    Sample,
    Status,
    Verdict,
)
from roadveil_verifier.review.decisions import Answer

_FOUNDATIONS = ("sample", "objects", "camera", "review", "detectors", "missing_members")
"""Without these the figures are not the standard's, so they can fail nobody."""
_SECONDS_TOLERANCE = 0.05
"""A clip cut to ten seconds at 29.97 frames a second may be a frame short."""


@dataclass(frozen=True)
class Evidence:
    figures: GroundTruth
    blind: Blind | None
    sample: Sample
    findings: Sequence[Finding]
    viewed: Sequence[Answer]
    """What reviewers said of whole pictures."""
    unplaced_leaks: int
    """Those that a reviewer confirmed, under an ID that this run does not have."""
    face_models: Sequence[str]
    ocr_models: Sequence[str]
    remarks: Sequence[Remark]
    record: Record
    data_id: str


def clauses(evidence: Evidence, profile: Profile) -> list[Clause]:
    limits, blind = profile.limits, evidence.blind
    is_blind = profile.method == "blind"
    return [
        *(_by_blind_methods(evidence, limits) if is_blind else _by_objects(evidence, profile)),
        *(_panel(blind, limits) if blind else ()),
        *_open_questions(evidence),
        *_unidentifiability(evidence, limits),
        *_sample(evidence.sample, limits),
        *_cameras(evidence.sample, limits),
        *(() if is_blind else [_none_allowed("review", evidence.sample.unreviewed)]),
        _none_allowed("unjudged", sum(remark.code in UNJUDGED for remark in evidence.remarks)),
        *_deletions(evidence, limits),
    ]


def verdict(judged: Sequence[Clause]) -> Verdict:
    unmet = [clause for clause in judged if clause.status in ("fail", "incomplete")]
    if not unmet:
        return "pass"
    is_founded = not any(clause.name in _FOUNDATIONS for clause in unmet)
    return "fail" if is_founded and any(c.status == "fail" for c in unmet) else "incomplete"


def _status(is_met: bool, otherwise: Status) -> Status:
    return "pass" if is_met else otherwise


def _at_least(
    name: str, subject: str, value: float | None, limit: Limit, otherwise: Status
) -> Clause:
    return Clause(
        name=name,
        subject=subject,
        clause=limit.clause,
        status="incomplete" if value is None else _status(value >= limit.value, otherwise),
        required={"value": limit.value},
        measured={"value": value},
    )


def _none_allowed(name: str, count: int, otherwise: Status = "incomplete") -> Clause:
    return Clause(
        name=name,
        clause=PROJECT_DEFAULT,
        status=_status(not count, otherwise),
        required={},
        measured={"count": count},
    )


def _rates(kind: Kind, figures: KindFigures, profile: Profile) -> Iterator[Clause]:
    limits = profile.limits
    yield _at_least(
        "detection_rate", kind.label, figures.detection_rate, limits.detection_rate, "fail"
    )
    is_low = (figures.false_rate or 0) <= limits.false_rate.value
    yield Clause(
        name="false_rate_advice" if profile.false_rate_is_advice else "false_rate",
        subject=kind.label,
        clause=limits.false_rate.clause,
        status=_status(is_low, "advice" if profile.false_rate_is_advice else "fail"),
        required={"value": limits.false_rate.value},
        measured={"value": figures.false_rate},
    )
    if limits.mean_iou:
        yield _at_least("mean_iou", kind.label, figures.mean_iou, limits.mean_iou, "fail")


def _by_objects(evidence: Evidence, profile: Profile) -> Iterator[Clause]:
    """A bare object is a miss, which the rate has counted, so only findings on hits count here."""
    for kind in Kind:
        yield from _rates(kind, getattr(evidence.figures, kind.label), profile)
    standing = sum(finding.on_hit and finding.stands for finding in evidence.findings)
    yield _none_allowed("findings", standing + evidence.viewed.count("leak"), "fail")


def _by_blind_methods(evidence: Evidence, limits: Limits) -> Iterator[Clause]:
    assert evidence.blind
    yield _failure_rate("method_one", evidence.blind.method_one, limits.method_one_failure_rate)
    yield _failure_rate("method_two", evidence.blind.method_two, limits.method_two_failure_rate)
    if evidence.blind.viewed.samples:
        yield _failure_rate("viewed_bare", evidence.blind.viewed, limits.method_one_failure_rate)
    yield _none_allowed("undecided", sum(f.stands and not f.decision for f in evidence.findings))


def _failure_rate(name: str, failures: Failures, limit: Limit) -> Clause:
    """Doubtful findings fail nobody, and let nobody pass."""
    is_over = (Rate(failures.failed, failures.samples).value or 0) > limit.value
    is_met = failures.failure_rate is not None and failures.failure_rate <= limit.value
    return Clause(
        name=name,
        clause=limit.clause,
        status=_status(is_met, "fail" if is_over else "incomplete"),
        required={"value": limit.value},
        measured={"value": failures.failure_rate},
    )


def _panel(blind: Blind, limits: Limits) -> Iterator[Clause]:
    """Detectors differ if their architecture families do."""
    for kind in Kind:
        counted = (s for s in blind.panel if s.kind == kind.label and s.status == "qualified")
        families = _distinct([seat.family for seat in counted], ())
        yield _at_least("detectors", kind.label, families, limits.detectors, "incomplete")
    if missing := {seat.name for seat in blind.panel if seat.status == "missing"}:
        yield _none_allowed("missing_members", len(missing))


def _open_questions(evidence: Evidence) -> Iterator[Clause]:
    if swaps := [finding for finding in evidence.findings if finding.check == "declared-swap"]:
        yield _none_allowed("swaps", sum(not swap.decision for swap in swaps))
    if evidence.unplaced_leaks:
        yield _none_allowed("unplaced_leaks", evidence.unplaced_leaks)


def _unidentifiability(evidence: Evidence, limits: Limits) -> Iterator[Clause]:
    test = evidence.record.unidentifiability
    is_of_this_data = test is not None and test.data == evidence.data_id
    if test and not is_of_this_data:
        yield _none_allowed("record_of_other_data", 1)
    if test and is_of_this_data:
        yield _none_allowed("identified", test.identified, "fail")
    else:
        test = None
    counts = {
        "face_models": _distinct(evidence.face_models, test.face_models if test else ()),
        "ocr_models": _distinct(evidence.ocr_models, test.ocr_models if test else ()),
        "viewed_pictures": max(len(evidence.viewed), test.pictures_viewed if test else 0),
    }
    for name, count in counts.items():
        if (limit := getattr(limits, name)).value:
            yield _at_least(name, "", count, limit, "incomplete")


def _distinct(ours: Sequence[str], theirs: Sequence[str]) -> int:
    return len({"".join(filter(str.isalnum, name.lower())) for name in (*ours, *theirs)} - {""})


def _sample(sample: Sample, limits: Limits) -> Iterator[Clause]:
    """Pictures and video may each make up a part of it."""

    def share(count: float, limit: Limit) -> float:
        return count / limit.value if limit.value else 1

    of_video = min(
        share(sample.video_s + _SECONDS_TOLERANCE * bool(sample.video_s), limits.video_s),
        share(sample.video_frames, limits.video_frames),
    )
    is_enough = share(sample.pictures, limits.pictures) + of_video * bool(sample.video_frames) >= 1
    names = "pictures", "video_s", "video_frames"
    yield Clause(
        name="sample",
        clause=limits.pictures.clause,
        status=_status(is_enough, "incomplete"),
        required={name: getattr(limits, name).value for name in (*names, "clip_s")},
        measured={name: getattr(sample, name) for name in names},
    )
    for kind, count in sample.objects.items():
        yield _at_least("objects", kind, count, limits.objects, "incomplete")


def _cameras(sample: Sample, limits: Limits) -> Iterator[Clause]:
    for name, camera in sample.cameras.items():
        is_long = camera.video_s and camera.video_s + _SECONDS_TOLERANCE >= limits.camera_s.value
        has_enough = is_long or camera.pictures >= limits.camera_pictures.value
        yield Clause(
            name="camera",
            subject=name,
            clause=limits.camera_pictures.clause,
            status=_status(has_enough and camera.objects > 0, "incomplete"),
            required={"pictures": limits.camera_pictures.value, "video_s": limits.camera_s.value},
            measured=camera.model_dump(),
        )


def _deletions(evidence: Evidence, limits: Limits) -> Iterator[Clause]:
    """A folder that was copied in part looks like deletion, so no pass may rest on that alone."""
    sample = evidence.sample
    if not sample.deleted:
        return
    rest_on_them = sample.deleted > sample.judged / 2
    for figures in evidence.figures.face, evidence.figures.plate:
        deleted = figures.deleted_objects
        delivered = Rate(figures.hits - deleted, figures.objects - deleted).value or 0
        rest_on_them |= bool(deleted) and delivered < limits.detection_rate.value
    yield Clause(
        name="deletions",
        clause=PROJECT_DEFAULT,
        status=_status(evidence.record.deletes_pictures or not rest_on_them, "incomplete"),
        required={},
        measured={"count": sample.deleted},
    )
