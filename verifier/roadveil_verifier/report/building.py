"""Putting the report together from what was measured."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from random import Random
from typing import Any

from roadveil import __version__
from roadveil_verifier.ground_truth import figures
from roadveil_verifier.ground_truth.exposure import Track, tracks
from roadveil_verifier.ground_truth.results import Judged
from roadveil_verifier.hashes import short_id
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.inputs.shots import Clip, Place
from roadveil_verifier.profiles import Profile
from roadveil_verifier.record import Record
from roadveil_verifier.report.document import (
    Case,
    ExposedTrack,
    Finding,
    Hashes,
    Language,
    Located,
    ObjectCase,
    Report,
)
from roadveil_verifier.report.words import Words
from roadveil_verifier.verdict import Evidence, clauses, verdict


@dataclass
class Measured:
    """In the order of the footage."""

    every_frame: bool
    judged: list[Judged] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    cameras: set[str] = field(default_factory=set)


def build_report(
    measured: Measured, hashes: Hashes, profile: Profile, record: Record, language: Language
) -> Report:
    judged = measured.judged
    followed = tracks(judged, measured.clips) if measured.every_frame and measured.clips else None
    evidence = Evidence(
        figures=figures.ground_truth(judged, followed),
        sample=figures.sample(judged, measured.clips, {*measured.cameras, *record.cameras}),
        findings=list(_findings(judged, record, hashes.data_id)),
        remarks=measured.remarks,
        record=record,
        data_id=hashes.data_id,
    )
    decided, kind_of = clauses(evidence, profile), figures.mask_kinds(judged)
    unmet = [clause for clause in decided if clause.status in ("fail", "incomplete")]
    return Report(
        verdict=verdict(decided),
        reasons=list(map(Words(language).reason, unmet)),
        roadveil=__version__,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        language=language,
        every_frame=measured.every_frame,
        record=record,
        profile=profile,
        clauses=decided,
        ground_truth=evidence.figures,
        sample=evidence.sample,
        findings=list(evidence.findings),
        remarks=measured.remarks,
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
        to_view=_to_view(judged, round(profile.limits.viewed_pictures.value), hashes.data_id),
        hashes=hashes,
        objects=list(_objects(judged)),
    )


def finding_id(data_id: str, place: Place, box: object, check: object) -> str:
    """The same on every run over the same footage, and on no other."""
    return short_id(data_id, place.source, place.stream, place.frame, box, check)


def _located(place: Place) -> dict[str, Any]:
    return {
        "source": place.source,
        "stream": place.stream,
        "frame": place.frame,
        "time": place.time_s,
        "original_frame": place.original_frame,
    }


def _findings(judged: Sequence[Judged], record: Record, data_id: str) -> Iterator[Finding]:
    for each in judged:
        for found in each.objects:
            if found.check:
                name = finding_id(data_id, each.place, found.box, found.check)
                yield Finding(
                    **_located(each.place),
                    kind=found.kind.label,
                    box=found.box,
                    id=name,
                    check=found.check,
                    dismissed=record.dismissed.get(name) or None,
                )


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


def _to_view(judged: Sequence[Judged], count: int, data_id: str) -> list[Located]:
    """Drawn by the data's own ID, so that nobody chooses them. Those with a hit come first."""
    delivered = [each for each in judged if not each.is_deleted]
    Random(data_id).shuffle(delivered)
    delivered.sort(key=lambda each: not any(f.qualifies and f.is_hit for f in each.objects))
    places = sorted(
        (e.place for e in delivered[:count]), key=lambda p: (p.source, p.stream, p.frame)
    )
    return [Located(**_located(place)) for place in places]
