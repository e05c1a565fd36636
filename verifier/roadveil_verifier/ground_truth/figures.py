"""From what was measured in each picture to the figures for all of them."""

import math
import statistics
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from roadveil_models.boxes import Kind
from roadveil_verifier.ground_truth.exposure import Track
from roadveil_verifier.ground_truth.results import Judged, MaskResult, ObjectResult
from roadveil_verifier.inputs.shots import Clip
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.metrics.similarity import psnr_db
from roadveil_verifier.report.document import (
    CameraSample,
    Detection,
    Exposure,
    GroundTruth,
    KindFigures,
    Sample,
)

_USUAL_ASPECTS = {Kind.FACE: 0.85, Kind.PLATE: 2.8}
_SIZE_EDGES_PX = {Kind.FACE: (32, 48, 64, 128), Kind.PLATE: (16, 24, 32, 64)}
_SHARPNESS_EDGES = (0.5, 0.75, 0.9)


def mask_kinds(judged: Sequence[Judged]) -> Callable[[MaskResult], Kind]:
    """A false mask that nobody names goes to the class whose true masks have most nearly its shape.

    A class with no object at all gets none.
    """
    present = {found.kind for each in judged for found in each.objects} or set(Kind)
    aspects = defaultdict(list)
    for mask in (mask for each in judged for mask in each.masks if not mask.is_false):
        aspects[mask.kind].append(mask.aspect)
    usual = {kind: statistics.median(aspects[kind] or [_USUAL_ASPECTS[kind]]) for kind in present}

    def kind_of(mask: MaskResult) -> Kind:
        if mask.kind is not None:
            return mask.kind
        return min(sorted(usual), key=lambda kind: abs(math.log(mask.aspect / usual[kind])))

    return kind_of


def ground_truth(judged: Sequence[Judged], tracks: Sequence[Track] | None) -> GroundTruth:
    """`tracks` is None unless every frame was judged."""
    kind_of = mask_kinds(judged)
    masks = [mask for each in judged for mask in each.masks]
    face, plate = (
        _figures(kind, judged, [mask for mask in masks if kind_of(mask) == kind], tracks)
        for kind in Kind
    )
    return GroundTruth(
        face=face,
        plate=plate,
        scene_ssim=_mean(each.scene_ssim for each in judged),
        unconfirmed_regions=sum(len(each.unconfirmed_regions) for each in judged),
    )


def _figures(
    kind: Kind, judged: Sequence[Judged], masks: list[MaskResult], tracks: Sequence[Track] | None
) -> KindFigures:
    every = [(each, found) for each in judged for found in each.objects if found.kind == kind]
    counted = [(each, found) for each, found in every if found.qualifies]
    objects = [found for _, found in counted]
    delivered = [found for each, found in counted if not each.is_deleted]
    false_masks = Rate(sum(mask.is_false for mask in masks), len(masks))
    by_camera = defaultdict(list)
    for each, found in counted:
        by_camera[each.place.camera].append(found)
    coverages = [found.coverage for found in delivered]
    return KindFigures(
        **_detection(objects).model_dump(),
        masks=false_masks.total,
        false_masks=false_masks.count,
        false_rate=false_masks.value,
        mean_coverage=_mean(coverages),
        mean_iou=_mean(found.iou for found in objects),
        mean_iou_of_hits=_mean(found.iou for found in objects if found.is_hit),
        mean_ssim=_mean(found.ssim for found in objects),
        psnr_db=psnr_db(_mean(found.squared_error for found in objects) or 0),
        deleted_objects=len(objects) - len(delivered),
        not_qualifying=len(every) - len(counted),
        doubtful=sum(found.is_doubtful for _, found in every),
        coverage_histogram=np.histogram(coverages, 10, (0, 1))[0].tolist(),
        by_camera=_detections(dict(sorted(by_camera.items()))),
        by_size=_binned(objects, lambda found: found.short_side_px, _SIZE_EDGES_PX[kind]),
        by_sharpness=_binned(objects, lambda found: found.sharpness, _SHARPNESS_EDGES),
        exposure=None if tracks is None else _exposure([t for t in tracks if t.kind == kind]),
    )


def _detection(objects: Sequence[ObjectResult]) -> Detection:
    rate = Rate(sum(found.is_hit for found in objects), len(objects))
    return Detection(
        objects=rate.total,
        hits=rate.count,
        misses=rate.total - rate.count,
        detection_rate=rate.value,
        interval=rate.interval,
    )


def _detections(groups: Mapping[str, Sequence[ObjectResult]]) -> dict[str, Detection]:
    return {name: _detection(objects) for name, objects in groups.items() if objects}


def _binned(
    objects: Sequence[ObjectResult],
    measure: Callable[[ObjectResult], float | None],
    edges: Sequence[float],
) -> dict[str, Detection]:
    between = (f"{low}-{high}" for low, high in pairwise(edges))
    groups: dict[str, list[ObjectResult]] = {
        n: [] for n in (f"<{edges[0]}", *between, f"≥{edges[-1]}")
    }
    bins = list(groups.values())
    for found in objects:
        if (value := measure(found)) is not None:
            bins[bisect_right(edges, value)].append(found)
    return _detections(groups)


def _exposure(tracks: Sequence[Track]) -> Exposure:
    seconds = [track.exposed_s for track in tracks if track.exposed_frames]
    return Exposure(
        tracks=len(tracks),
        exposed_tracks=len(seconds),
        exposed_s=round(sum(seconds), 3),
        longest_s=max(seconds, default=0),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def sample(judged: Sequence[Judged], clips: Sequence[Clip], cameras: Iterable[str]) -> Sample:
    """`cameras` are those that there should be footage of."""
    counted = [each for each in judged if each.in_sample]
    videos = {(e.place.source, e.place.stream) for e in counted if e.place.time_s is not None}
    sampled_clips = [clip for clip in clips if (clip.source, clip.stream) in videos]
    pictures: Counter[str] = Counter()
    objects: Counter[str] = Counter()
    seconds: dict[str, float] = defaultdict(float)
    for each in (each for each in judged if not each.is_deleted):
        pictures[each.place.camera] += each.in_sample and each.place.time_s is None
        objects[each.place.camera] += sum(found.qualifies for found in each.objects)
    for clip in clips:
        seconds[clip.camera] += 0 if clip.is_deleted else clip.seconds
    # A file with several cameras stands for its folder.
    parted = {name.rpartition("#")[0] for name in seconds if "#" in name}
    names = sorted({*pictures, *seconds, *(set(cameras) - parted)})
    kinds = Counter(found.kind for each in counted for found in each.objects if found.qualifies)
    frames = sum(each.place.time_s is not None for each in counted)
    return Sample(
        judged=len(judged),
        pictures=len(counted) - frames,
        video_s=round(sum(clip.seconds for clip in sampled_clips), 3),
        video_frames=frames,
        objects={kind.label: kinds[kind] for kind in Kind},
        deleted=sum(each.is_deleted for each in judged),
        unreviewed=sum(not each.is_reviewed for each in judged),
        cameras={
            name: CameraSample(
                pictures=pictures[name], video_s=round(seconds[name], 3), objects=objects[name]
            )
            for name in names
        },
    )
