"""Detection rate and false rate of one kind of object, as GB/T 44464 defines them."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from roadveil_models.boxes import Detections, Kind, areas, coverage, intersections, iou
from roadveil_models.coco import LabelledPicture

HIT_COVERAGE = 0.5


@dataclass(frozen=True)
class Rates:
    """A rate with nothing to count is NaN, which passes no comparison."""

    objects: int
    hits: int
    masks: int
    false_masks: int
    median_mask_ratio: float
    """Over the hits: the area of the mask that fits the object best, over the object's."""

    @property
    def detection_rate(self) -> float:
        return self.hits / self.objects if self.objects else math.nan

    @property
    def false_rate(self) -> float:
        return self.false_masks / self.masks if self.masks else math.nan


def measure_rates(pictures: Iterable[tuple[LabelledPicture, Detections]], kind: Kind) -> Rates:
    """Compare each picture's labels with its masks.

    Only masks of the right kind count towards a hit. A mask is false if it touches no object of
    its kind, of any size.
    """
    objects = masks = false_masks = 0
    ratios = []
    for labels, painted in pictures:
        own = painted.xyxy[painted.kinds == kind]
        labelled = labels.kinds == kind
        masks += len(own)
        false_masks += int((~intersections(own, labels.xyxy[labelled]).any(axis=1)).sum())
        for box in labels.xyxy[labelled & labels.qualifies]:
            objects += 1
            if coverage(box, own) >= HIT_COVERAGE:
                ratios.append(float(areas(own[iou(box[None], own).argmax()]) / areas(box)))
    median = statistics.median(ratios) if ratios else math.nan
    return Rates(objects, len(ratios), masks, false_masks, median)
