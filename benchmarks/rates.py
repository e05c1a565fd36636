"""Detection rate and false rate of a tool that says where its masks are."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from roadveil_models.boxes import Detections, Kind, areas
from roadveil_models.coco import LabelledPicture
from roadveil_verifier.metrics.overlap import overlap
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.profiles import read_profile
from roadveil_verifier.shapes import rectangle


@dataclass(frozen=True)
class Rates:
    detection: Rate
    false: Rate
    median_mask_ratio: float
    """Over the hits: the area of the mask that fits the object best, over the object's."""


def measure_rates(pictures: Iterable[tuple[LabelledPicture, Detections]], kind: Kind) -> Rates:
    """Only masks of the right kind count towards a hit."""
    hit_coverage = read_profile().limits.hit_coverage.value
    objects = masks = false_masks = 0
    ratios: list[float] = []
    for labels, painted in pictures:
        own, labelled = painted.xyxy[painted.kinds == kind], labels.kinds == kind
        measured = overlap(list(map(rectangle, labels.xyxy)), list(map(rectangle, own)))
        counted = labelled & labels.qualifies
        hits = counted & (measured.coverage >= hit_coverage)
        ratios += (areas(own[measured.best_mask[hits]]) / areas(labels.xyxy[hits])).tolist()
        objects, masks = objects + int(counted.sum()), masks + len(own)
        false_masks += int((~measured.touches(labelled)).sum())
    median = statistics.median(ratios) if ratios else math.nan
    return Rates(Rate(len(ratios), objects), Rate(false_masks, masks), median)
