"""Putting the report together from what was measured."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from roadveil import __version__
from roadveil_verifier.blind.failures import blind_figures
from roadveil_verifier.capability.results import Score
from roadveil_verifier.ground_truth import figures
from roadveil_verifier.ground_truth.exposure import Track, tracks
from roadveil_verifier.ground_truth.results import Judged
from roadveil_verifier.ids import finding_id, picture_id
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.inputs.shots import Clip, Place
from roadveil_verifier.models import Models
from roadveil_verifier.profiles import Profile
from roadveil_verifier.record import Record
from roadveil_verifier.report.document import (
    Case,
    Drawn,
    ExposedTrack,
    Finding,
    Hashes,
    Language,
    ObjectCase,
    Report,
    now,
)
from roadveil_verifier.report.words import Words
from roadveil_verifier.review.decisions import Decision
from roadveil_verifier.verdict import Evidence, clauses, verdict


@dataclass
class Measured:
    """In the order of the footage."""

    every_frame: bool
    is_blind: bool
    judged: list[Judged] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    cameras: set[str] = field(default_factory=set)
    drawn: list[Place] = field(default_factory=list)
    """The random pictures."""


def build_report(
    measured: Measured,
    models: Models,
    hashes: Hashes,
    profile: Profile,
    record: Record,
    decisions: Mapping[str, Decision],
    language: Language,
    score: Score | None,
) -> Report:
    judged, data_id = measured.judged, hashes.data_id
    followed = tracks(judged, measured.clips) if measured.every_frame and measured.clips else None
    findings = sorted(_findings(judged, record, decisions, data_id), key=_doubt)
    pictures = {picture_id(data_id, each.place): each.place.key for each in judged}
    viewed = {key: decisions[name].answer for name, key in pictures.items() if name in decisions}
    unused = sorted(decisions.keys() - pictures.keys() - {finding.id for finding in findings})
    evidence = Evidence(
        figures=figures.ground_truth(judged, followed),
        blind=blind_figures(judged, findings, viewed, models.panel) if measured.is_blind else None,
        sample=figures.sample(judged, measured.clips, {*measured.cameras, *record.cameras}),
        findings=findings,
        viewed=list(viewed.values()),
        unplaced_leaks=sum(decisions[name].answer != "clear" for name in unused),
        face_models=[member.name for member in models.face_models],
        ocr_models=[reader.name for reader in models.readers],
        remarks=[*measured.remarks, *(Remark("decision_unused", name) for name in unused)],
        record=record,
        data_id=data_id,
    )
    decided, kind_of = clauses(evidence, profile), figures.mask_kinds(judged)
    unmet = [clause for clause in decided if clause.status in ("fail", "incomplete")]
    return Report(
        verdict=verdict(decided),
        reasons=list(map(Words(language).reason, unmet)),
        roadveil=__version__,
        created=now(),
        language=language,
        every_frame=measured.every_frame,
        record=record,
        profile=profile,
        clauses=decided,
        ground_truth=evidence.figures,
        sample=evidence.sample,
        blind=evidence.blind,
        score=score,
        findings=findings,
        decisions=dict(decisions),
        hit_models={"face": list(evidence.face_models), "plate": list(evidence.ocr_models)},
        remarks=list(evidence.remarks),
        clips=measured.clips,
        exposed_tracks=_exposed(followed or ()),
        false_masks=[
            Case(**_located(each.place), kind=kind_of(mask).label, box=mask.box)
            for each in judged
            for mask in each.masks
            if mask.is_false
        ],
        unconfirmed_regions=[
            Case(**_located(each.place), kind="region", box=box)
            for each in judged
            for box in each.unconfirmed_regions
        ],
        to_view=[Drawn(**_located(p), id=picture_id(data_id, p)) for p in measured.drawn],
        hashes=hashes,
        objects=list(_objects(judged)),
    )


def _located(place: Place) -> dict[str, Any]:
    return {
        "source": place.source,
        "stream": place.stream,
        "frame": place.frame,
        "time": place.time_s,
        "original_frame": place.original_frame,
    }


def _findings(
    judged: Sequence[Judged], record: Record, decisions: Mapping[str, Decision], data_id: str
) -> Iterator[Finding]:
    """Where the record dismisses what a reviewer confirms, the leak stands."""
    for each in judged:
        for flag in each.flags:
            name = finding_id(data_id, each.place, flag.box, flag.check)
            dismissed = record.dismissed.get(name) or None
            if decided := decisions.get(name):
                dismissed = decided.note or decided.reviewer if decided.answer == "clear" else None
            yield Finding(
                **_located(each.place),
                **{key: value for key, value in asdict(flag).items() if key != "kind"},
                kind=flag.kind.label,
                id=name,
                dismissed=dismissed,
                decision=decided.answer if decided else "clear" if dismissed else None,
            )


def _doubt(finding: Finding) -> float:
    return 0 if finding.confidence is None else 1 - finding.confidence


def _objects(judged: Sequence[Judged]) -> Iterator[ObjectCase]:
    for each in judged:
        for found in each.objects:
            yield ObjectCase(
                **_located(each.place),
                kind=found.kind.label,
                box=found.box,
                camera=each.place.camera,
                short_side_px=found.short_side_px,
                qualifies=found.qualifies,
                hit=found.is_hit if found.qualifies else None,
                deleted=each.is_deleted,
                coverage=round(found.coverage, 4),
                iou=found.iou and round(found.iou, 4),
                ssim=found.ssim and round(found.ssim, 4),
                sharpness=found.sharpness,
                check=found.check,
            )


def _exposed(followed: Iterable[Track]) -> list[ExposedTrack]:
    return [
        ExposedTrack(
            source=track.source,
            stream=track.stream,
            frame=track.first_frame,
            kind=track.kind.label,
            box=track.box,
            frames=track.frames,
            exposed_frames=track.exposed_frames,
            exposed_s=track.exposed_s,
        )
        for track in sorted(followed, key=lambda track: -track.exposed_s)
        if track.exposed_frames
    ]
