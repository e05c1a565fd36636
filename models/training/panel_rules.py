"""Fitting the blind method's rules on the validation part of the training data.

Each member's vote is fitted on the pictures as they are. Then makers of every style mask them,
well and badly, and regressions learn what the networks' answers mean.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from roadveil.media.clips import through_jpeg
from roadveil_models.boxes import (
    Detections,
    Flags,
    Floats,
    Ints,
    Kind,
    areas,
    intersections,
    iou,
    sizes_wh,
)
from roadveil_models.coco import LabelledPicture
from roadveil_models.detector import QUALIFYING_SIDES
from roadveil_models.labeller import is_second_box
from roadveil_models.traits import FEATURES, Trait
from roadveil_models.yuv import Yuv
from roadveil_verifier.blind.evidence import Evidence, gather
from roadveil_verifier.blind.members import OwnMember, close_look
from roadveil_verifier.blind.panel import Panel
from roadveil_verifier.blind.places import logits_at, pool, search_scale
from roadveil_verifier.blind.rules import Fusion, Thresholds, Weights
from roadveil_verifier.blind.sightings import LEAST_SIZE, Chances
from roadveil_verifier.ground_truth.painted import find_painted
from roadveil_verifier.metrics.overlap import SAME_OBJECT_IOU
from roadveil_verifier.models import Models
from roadveil_verifier.profiles import read_profile
from training.calibration import least_logit, logistic_regression
from training.covering import cover, traits_of
from training.data import read_bgr
from training.views import View

_VOTE_FALSE_RATES = {Kind.FACE: 0.17, Kind.PLATE: 0.13}
"""Under the 20% that a member may have, with room for other pictures."""
_LEAST_SAY = 0.03
_STRAYS_PER_PICTURE = {Kind.FACE: 0.09, Kind.PLATE: 0.07}
_SOUND_MASKS_FLAGGED = 0.025
_SOUND_SHOWS = 0.004
"""Far beyond the edge of legibility. A mask near that edge may go either way."""
_CANDIDATES = np.arange(0.15, 0.9, 0.01)
_LIMITS = read_profile().limits


@dataclass(frozen=True)
class Planted:
    """A validation picture that was masked, the truth about it, and what the networks say."""

    labels: LabelledPicture
    traits: Floats
    evidence: Evidence


def fit_vote(member: OwnMember, pictures: dict[Kind, list[LabelledPicture]]) -> Weights:
    """Each kind's pictures must label all of its objects."""
    fitted = {}
    for kind, own in pictures.items():
        parts = [_vote_rows(member, labels, kind) for labels in own]
        columns, is_real, is_false, is_first = map(np.concatenate, zip(*parts, strict=True))
        known = is_real | is_false
        weights = logistic_regression(columns[known], is_real[known] * 1.0)
        logits = columns[is_first] @ weights
        weights[-1] -= least_logit(logits, is_false[is_first], _VOTE_FALSE_RATES[kind])
        fitted[kind.label] = weights.round(3).tolist()
    return Weights(**fitted)


def _vote_rows(
    member: OwnMember, labels: LabelledPicture, kind: Kind
) -> tuple[Floats, Flags, Flags, Flags]:
    picture = Yuv.from_bgr(read_bgr(labels.path))
    proposals = member.propose(picture, search_scale(picture, _LIMITS))
    places = pool([[proposals[proposals.kinds == kind]]], _LIMITS)
    columns = member.columns(close_look(picture, places), logits_at(places, proposals))
    rows, is_false = _matched(places, labels)
    ranked = Detections(places.xyxy, places.kinds, columns[:, :2].sum(axis=1))
    return columns, rows >= 0, is_false, ~is_second_box(ranked)


def fit_say(
    panel: Panel, pictures: dict[Kind, list[LabelledPicture]]
) -> dict[str, tuple[float, float]]:
    """A plain mean would let the weaker members outvote the best."""
    shares = []
    for kind in Kind:
        parts = [_say_rows(panel, labels, kind) for labels in pictures[kind]]
        margins, is_real = map(np.concatenate, zip(*parts, strict=True))
        columns = np.column_stack([np.nan_to_num(margins), np.ones(len(margins))])
        weights = logistic_regression(columns, is_real * 1.0)[:-1].clip(0)
        shares.append((weights / weights.sum()).clip(_LEAST_SAY).round(3).tolist())
    return dict(zip((m.name for m in panel.members), zip(*shares, strict=True), strict=True))


def _say_rows(panel: Panel, labels: LabelledPicture, kind: Kind) -> tuple[Floats, Flags]:
    picture = Yuv.from_bgr(read_bgr(labels.path))
    scale, nothing = search_scale(picture, _LIMITS), Detections.empty()
    proposals = [m.propose(picture, scale) if kind in m.kinds else nothing for m in panel.members]
    places = pool(panel.groups(proposals), _LIMITS)
    rows, is_false = _matched(places, labels)
    known = (places.kinds == kind) & ((rows >= 0) | is_false)
    return panel.margins(picture, places[known], proposals), rows[known] >= 0


def plant(labels: LabelledPicture, seed: int, models: Models) -> Planted:
    rng, order = Random(f"{labels.path.name}{seed}"), np.argsort(-areas(labels.xyxy))
    labels = LabelledPicture(
        labels.path,
        labels.xyxy[order],
        labels.kinds[order],
        labels.ignored[order],
        labels.qualifies[order],
    )
    view = View(read_bgr(labels.path), labels.xyxy, labels.kinds, labels.ignored)
    traits = traits_of(view, cover(view, view.bgr, rng, share=0.8, most=len(order)))
    bgr = through_jpeg(view.bgr, rng.randint(70, 95))
    return Planted(
        labels, traits, gather(bgr, find_painted(models.finder, bgr, None), models, _LIMITS)
    )


def fit_fusion(planted: Sequence[Planted]) -> Fusion:
    fitted = {kind.label: list(_regressions(planted, kind)) for kind in Kind}
    is_object, shows, qualifies = (
        Weights(face=face, plate=plate) for face, plate in zip(*fitted.values(), strict=True)
    )
    fusion = Fusion.model_construct(is_object=is_object, shows=shows, qualifies=qualifies)
    return fusion.model_copy(update={k.label: _thresholds(planted, fusion, k) for k in Kind})


def _matched(found: Detections, labels: LabelledPicture) -> tuple[Ints, Flags]:
    """For each box: the row of its object or -1, and whether it touches none of its kind."""
    same_kind = found.kinds[:, None] == labels.kinds[None]
    fits = np.column_stack(
        [np.full(len(found), SAME_OBJECT_IOU), iou(found.xyxy, labels.xyxy) * same_kind]
    )
    return fits.argmax(axis=1) - 1, ~(intersections(found.xyxy, labels.xyxy) * same_kind).any(
        axis=1
    )


def _truths(each: Planted) -> tuple[Flags, Flags, Flags, Floats, Flags]:
    """For each place: on an object; on a region to ignore; false; what shows; qualifying."""
    rows, is_false = _matched(each.evidence.objects, each.labels)
    is_ignored = np.append(each.labels.ignored, False)[rows]
    shows = np.append(each.traits[:, FEATURES].max(axis=1), 0)[rows]
    qualifies = np.append(each.labels.qualifies, False)[rows]
    return (rows >= 0) & ~is_ignored, is_ignored, is_false, shows, qualifies


def _regressions(planted: Sequence[Planted], kind: Kind) -> Iterator[list[float]]:
    own = np.concatenate([each.evidence.objects.kinds == kind for each in planted])
    columns = np.concatenate([each.evidence.columns for each in planted])[own]
    truths = (np.concatenate(part)[own] for part in zip(*map(_truths, planted), strict=True))
    is_real, _, is_false, shows, qualifies = truths
    for rows, truth in (is_real | is_false, is_real), (is_real, shows), (is_real, qualifies):
        yield logistic_regression(columns[rows], truth[rows] * 1.0).round(3).tolist()


def _thresholds(planted: Sequence[Planted], fusion: Fusion, kind: Kind) -> Thresholds:
    """Findings: as low as strays and sound masks allow. Counts: as many as there truly are."""
    parts, truth = [], np.zeros(2)
    for each in planted:
        objects, chances = each.evidence.objects, Chances.of(each.evidence, fusion)
        _, is_ignored, is_false, shows, qualifies = _truths(each)
        size = sizes_wh(objects.xyxy).min(axis=1) / QUALIFYING_SIDES[kind]
        kept = ~is_second_box(Detections(objects.xyxy, objects.kinds, chances.is_object))
        kept &= (objects.kinds == kind) & (size >= LEAST_SIZE) & ~is_ignored
        counts = chances.qualifies * (size >= 1)
        is_sound, is_hit = qualifies & (shows < _SOUND_SHOWS), each.evidence.painted >= 0.5
        parts.append([c[kept] for c in (chances.leaks, counts, is_false, is_sound, is_hit)])
        counted = each.labels.qualifies & (each.labels.kinds == kind)
        truth += np.bincount(each.traits[counted, Trait.PAINTED] >= 0.5, minlength=2)
    leaks, counts, is_false, is_sound, is_hit = map(np.concatenate, zip(*parts, strict=True))
    flagged = leaks[None] >= _CANDIDATES[:, None]
    is_quiet = flagged[:, is_false].sum(axis=1) <= _STRAYS_PER_PICTURE[kind] * len(planted)
    is_quiet &= flagged[:, is_sound].mean(axis=1) <= _SOUND_MASKS_FLAGGED
    miss, hit = (
        _CANDIDATES[np.abs((own[None] >= _CANDIDATES[:, None]).sum(axis=1) - wanted).argmin()]
        for own, wanted in zip((counts[~is_hit], counts[is_hit]), truth, strict=True)
    )
    finding = _CANDIDATES[is_quiet].min(initial=_CANDIDATES[-1])
    return Thresholds(finding=round(finding, 2), hit=round(hit, 2), miss=round(miss, 2))
