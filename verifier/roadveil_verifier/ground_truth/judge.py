"""Judging one shot: its objects against the masks that its pixels show."""

import hashlib
from dataclasses import replace

import cv2
import numpy as np

from roadveil_models.boxes import Detections, Kind, Pixels
from roadveil_models.errors import InputError
from roadveil_verifier import shapes
from roadveil_verifier.blind.search import BlindSearch, search_blind
from roadveil_verifier.capability.sample import Sample
from roadveil_verifier.ground_truth.comparable import Comparable, comparable, is_blank
from roadveil_verifier.ground_truth.exhibits import Gallery
from roadveil_verifier.ground_truth.flags import credible_swaps, flags, with_swaps
from roadveil_verifier.ground_truth.leaks import failed_checks
from roadveil_verifier.ground_truth.masks import Masks, separate
from roadveil_verifier.ground_truth.painted import find_painted, overlooked, united
from roadveil_verifier.ground_truth.results import BARE, Judged, MaskResult, ObjectResult
from roadveil_verifier.inputs.remarks import NotJudged, Remark
from roadveil_verifier.inputs.shots import Place, Shot
from roadveil_verifier.labels.automatic import label_shot
from roadveil_verifier.labels.objects import Label, PictureLabels
from roadveil_verifier.labels.placing import placed, qualifies
from roadveil_verifier.metrics.overlap import overlap
from roadveil_verifier.metrics.sharpness import sharpness
from roadveil_verifier.metrics.similarity import squared_error, ssim
from roadveil_verifier.models import Models
from roadveil_verifier.profiles import Limits
from roadveil_verifier.regions import Region

_UNMASKED_COVERAGE = 0.1


def judge(
    shot: Shot,
    models: Models,
    limits: Limits,
    gallery: Gallery | None,
    blind: bool,
    sample: Sample | None = None,
) -> Judged | Remark:
    """Gives a remark if the shot cannot be judged. Several threads may call it at once.

    `blind` adds the blind search, which a shot with neither original nor labels must have.
    `sample` collects pairs for the score.
    """
    frame = shot.place.video_frame
    try:
        return _judge(shot, models, limits, gallery, blind, sample)
    except NotJudged as cause:
        return Remark(cause.code, shot.place.source, frame, cause.detail)
    except InputError as error:
        return Remark("unreadable", shot.place.source, frame, str(error))


def _judge(
    shot: Shot,
    models: Models,
    limits: Limits,
    gallery: Gallery | None,
    blind: bool,
    sample: Sample | None,
) -> Judged:
    anonymized, original = (load() if load else None for load in (shot.anonymized, shot.original))
    if anonymized is not None and is_blank(anonymized):
        anonymized = None  # Blanking a picture is deleting it.
    scene = anonymized if original is None else original
    pair = None if anonymized is None or original is None else comparable(anonymized, original)
    shown = pair.anonymized if pair else anonymized
    search = search_blind(shown, models, limits) if blind and shown is not None else None
    given = shot.labels or _proposed(shot.place, original, search, models, limits)
    labels = placed(given, None if scene is None else (scene.shape[1], scene.shape[0]))
    judged = Judged(
        place=shot.place,
        in_sample=shot.in_sample,
        is_deleted=anonymized is None,
        is_reviewed=given.reviewed,
        objects=[_as_deleted(label, limits) for label in labels],
        digest=_digest(scene) if shot.place.time_s is None else None,
        automatic_labels=None if shot.labels else given,
    )
    if shown is None:
        return judged

    claims = _placed_claims(shot, shown, pair)
    painted = _painted(shown, pair, search, labels, claims, models)
    masks = separate(painted, claims, labels)
    objects = _covered(judged.objects, labels, painted, masks, limits)
    hits = [row for row, found in enumerate(objects) if found.qualifies and found.is_hit]
    checks = failed_checks([labels[row] for row in hits], shown, original, models)
    for row, check in zip(hits, checks, strict=True):
        objects[row] = replace(objects[row], check=check)
    swaps = credible_swaps(masks.claimed, objects, labels, original is not None)
    objects = with_swaps(objects, labels, swaps)
    sighted = search.sightings if search else []
    judged = replace(
        judged,
        objects=objects,
        masks=_mask_results(masks, labels),
        flags=flags(objects, sighted, swaps),
        sighted=sum(each.is_large for each in sighted),
        sighted_masked=sum(each.is_large and each.flag.check not in BARE for each in sighted),
        unconfirmed_regions=[shapes.box_of(claim.shape) for claim in masks.unconfirmed],
    )
    judged = _with_similarity(judged, labels, painted, pair) if pair else judged
    if gallery:
        gallery.offer(judged, labels, painted, shown, original)
    if sample and pair:
        sample.offer(shot.place, pair.original, pair.anonymized, _as_detections(labels))
    return judged


def _as_detections(labels: list[Label]) -> Detections:
    """One that a person or the labeller ruled out scores 0."""
    xyxy = np.array([label.shape.bounds for label in labels]).reshape(-1, 4)
    kinds = np.array([label.kind for label in labels], int)
    return Detections(
        xyxy, kinds, np.array([label.attributes.qualifies for label in labels], float)
    )


def _digest(bgr: Pixels | None) -> bytes | None:
    return None if bgr is None else hashlib.sha256(np.ascontiguousarray(bgr).data).digest()


def _as_deleted(label: Label, limits: Limits) -> ObjectResult:
    return ObjectResult(
        kind=label.kind,
        box=shapes.box_of(label.shape),
        short_side_px=round(shapes.sides(label.shape)[1], 2),
        qualifies=qualifies(label, limits),
        is_doubtful=bool(label.attributes.review),
        coverage=1.0,
        is_hit=True,
        iou=None,
        track=label.attributes.track,
    )


def _proposed(
    place: Place,
    original: Pixels | None,
    search: BlindSearch | None,
    models: Models,
    limits: Limits,
) -> PictureLabels:
    if original is not None:
        return label_shot(place, original, models, limits)
    return (
        search.labels(place)
        if search
        else PictureLabels(place.source, [], place.video_frame, place.stream)
    )


def _placed_claims(shot: Shot, shown: Pixels, pair: Comparable | None) -> list[Region]:
    factors, size_wh = pair.from_anonymized_xy if pair else 1, (shown.shape[1], shown.shape[0])
    claims = (
        replace(claim, shape=shapes.within(shapes.scaled(claim.shape, factors), size_wh))
        for claim in shot.claims or []
    )
    return [claim for claim in claims if claim.shape.area]


def _painted(
    shown: Pixels,
    pair: Comparable | None,
    search: BlindSearch | None,
    labels: list[Label],
    claims: list[Region],
    models: Models,
) -> list[shapes.Shape]:
    if pair:
        painted = find_painted(models.finder, pair.small_anonymized, pair.small_original)
        to_original = np.divide(pair.original.shape[1::-1], pair.small_original.shape[1::-1])
        return [shapes.scaled(area, to_original) for area in painted]
    painted = search.painted if search else find_painted(models.finder, shown, None)
    # No pixel tells a swap without its original, so it is taken on trust and put to a person.
    swapped = [claim.shape for claim in claims if claim.is_swap]
    return united([*painted, *swapped, *overlooked(painted, labels, shown, models.inspector)])


def _covered(
    objects: list[ObjectResult],
    labels: list[Label],
    painted: list[shapes.Shape],
    masks: Masks,
    limits: Limits,
) -> list[ObjectResult]:
    outlines = [label.shape for label in labels]
    coverages = overlap(outlines, painted).coverage.tolist()
    ious = overlap(outlines, [*(mask.shape for mask in masks.claimed), *masks.unclaimed]).iou
    promised = overlap(outlines, [claim.shape for claim in masks.unconfirmed]).coverage
    results = []
    for found, coverage, iou, claimed in zip(objects, coverages, ious, promised, strict=True):
        is_untrue = coverage < _UNMASKED_COVERAGE and claimed >= limits.hit_coverage.value
        results.append(
            replace(
                found,
                coverage=coverage,
                is_hit=coverage >= limits.hit_coverage.value,
                iou=float(iou),
                check="region-not-painted" if is_untrue and found.qualifies else None,
            )
        )
    return results


def _mask_results(masks: Masks, labels: list[Label]) -> list[MaskResult]:
    """A claimed mask has the maker's class; any other, that of the object which it covers most."""
    claimed = [mask for mask in masks.claimed if mask.kind is not None]
    regions = [*claimed, *(Region(None, shape) for shape in masks.unclaimed)]
    measured = overlap([label.shape for label in labels], [region.shape for region in regions])
    kinds = np.array([label.kind for label in labels], int)
    touches = {kind: measured.touches(kinds == kind) for kind in Kind}
    results = []
    for row, region in enumerate(regions):
        kind = region.kind
        if kind is None and measured.shared[:, row].any():
            kind = Kind(kinds[measured.shared[:, row].argmax()])
        left, top, right, bottom = box = shapes.box_of(region.shape)
        is_false = kind is None or not touches[kind][row]
        results.append(MaskResult(kind, box, (right - left) / (bottom - top), is_false))
    return results


def _with_similarity(
    judged: Judged, labels: list[Label], painted: list[shapes.Shape], pair: Comparable
) -> Judged:
    before, after = (cv2.cvtColor(p, cv2.COLOR_BGR2GRAY) for p in (pair.original, pair.anonymized))

    def measured(found: ObjectResult, label: Label) -> ObjectResult:
        left, top, right, bottom = found.box
        crops = before[top:bottom, left:right], after[top:bottom, left:right]
        if not found.qualifies or not crops[0].size:
            return found
        sharp = round(sharpness(before, label.kind, label.shape), 3)
        return replace(
            found, sharpness=sharp, ssim=ssim(*crops), squared_error=squared_error(*crops)
        )

    drawn = shapes.draw(painted, (before.shape[1], before.shape[0]))
    objects = list(map(measured, judged.objects, labels))
    return replace(judged, objects=objects, scene_ssim=ssim(before, after, drawn))
