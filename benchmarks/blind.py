"""How well `verify` does with no original, on labelled pictures with planted leaks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

import cv2
import numpy as np

from benchmarks.labelling import DISTORTIONS, Move
from benchmarks.planting import LEAKS, UNTRAINED_STYLES, USUAL_STYLES, Plan, plant
from roadveil.media.pictures import read_bgr
from roadveil_models.boxes import Kind, Pixels, areas, corners_of, intersections, sizes_wh
from roadveil_models.coco import LabelledPicture
from roadveil_models.detector import QUALIFYING_SIDES
from roadveil_verifier import Report, verify
from roadveil_verifier.metrics.rates import Rate


def _grey(bgr: Pixels, rng: Random) -> tuple[Pixels, Move]:
    grey = cv2.cvtColor(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    return DISTORTIONS["plain"](grey, rng)


CONDITIONS = {
    "plain": (DISTORTIONS["plain"], USUAL_STYLES),
    "fisheye": (DISTORTIONS["fisheye"], USUAL_STYLES),
    "grey": (_grey, USUAL_STYLES),
    "untrained styles": (DISTORTIONS["plain"], UNTRAINED_STYLES),
}
_ON_OBJECT_SHARE = 0.4
"""Of the smaller of a finding and an object."""
Truth = dict[str, tuple[LabelledPicture, Plan]]


@dataclass
class Tally:
    """For one kind, over the pictures whose sets label it."""

    pictures: int = 0
    objects: Counter[str] = field(default_factory=Counter)
    flagged: Counter[str] = field(default_factory=Counter)
    """Both by treatment."""
    strays: int = 0
    true_counts: Counter[bool] = field(default_factory=Counter)
    counts: Counter[bool] = field(default_factory=Counter)
    """Both of hits and misses."""
    confidences: list[tuple[float, bool]] = field(default_factory=list)
    """Of each finding, and whether it is on a leak."""

    def share(self, *treatments: str) -> Rate:
        return Rate(*(sum(each[t] for t in treatments) for each in (self.flagged, self.objects)))

    def right(self, low: float, high: float) -> Rate:
        """Of the findings with a confidence in that range."""
        band = [is_leak for confidence, is_leak in self.confidences if low <= confidence < high]
        return Rate(sum(band), len(band))


def write_planted(pictures: Sequence[LabelledPicture], condition: str, folder: Path) -> Truth:
    """As JPEG 90, in a folder for each set. Objects that do not qualify are soundly masked."""
    (distortion, styles), truth = CONDITIONS[condition], {}
    for picture in pictures:
        name = f"{picture.path.parents[1].name}/{picture.path.stem}.jpg"
        bgr, move = distortion(read_bgr(picture.path), rng := Random(name))
        corners = move(corners_of(picture.xyxy).astype(float))
        xyxy = np.hstack([corners.min(axis=1), corners.max(axis=1)])
        is_large = sizes_wh(xyxy).min(axis=1) >= QUALIFYING_SIDES[picture.kinds]
        moved = replace(picture, xyxy=xyxy, qualifies=picture.qualifies & is_large)
        truth[name] = moved, plant(bgr, xyxy, moved.kinds, moved.qualifies, styles, rng)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tofile(folder / name)
    return truth


def measure_blind(
    pictures: Sequence[LabelledPicture], condition: str, scratch: Path
) -> tuple[dict[Kind, Tally], Rate]:
    truth = write_planted(pictures, condition, scratch / condition)
    return tally(truth, verify(scratch / condition, scratch / "report").report)


def tally(truth: Truth, report: Report) -> tuple[dict[Kind, Tally], Rate]:
    """By kind; and the findings on no labelled object, of either kind, over all pictures."""
    labelled = defaultdict(set)
    for name, (picture, _) in truth.items():
        labelled[name.partition("/")[0]].update(picture.kinds[~picture.ignored].tolist())
    tallies: dict[Kind, Tally] = defaultdict(Tally)
    strays = 0
    for name, (picture, plan) in truth.items():
        for kind in Kind:
            found = [f for f in report.findings if (f.source, f.kind) == (name, kind.label)]
            boxes = np.array([finding.box for finding in found], float).reshape(-1, 4)
            shared = intersections(boxes, picture.xyxy) * (picture.kinds == kind)
            is_stray = ~shared.any(axis=1)
            strays += int(is_stray.sum())
            if kind not in labelled[name.partition("/")[0]]:
                continue
            smaller = np.minimum.outer(areas(boxes), areas(picture.xyxy))
            is_on, own = shared >= smaller * _ON_OBJECT_SHARE, tallies[kind]
            own.pictures += 1
            own.strays += int(is_stray.sum())
            for row in np.flatnonzero(picture.qualifies & (picture.kinds == kind)):
                own.objects[plan.treatments[row]] += 1
                own.flagged[plan.treatments[row]] += bool(is_on[:, row].any())
                own.true_counts[bool(plan.coverage[row] >= 0.5)] += 1
            counted = (o for o in report.objects if (o.source, o.kind) == (name, kind.label))
            own.counts.update(found.hit for found in counted if found.hit is not None)
            is_leak = is_on[:, np.isin(plan.treatments, ["", *LEAKS])].any(axis=1).tolist()
            own.confidences += [
                (f.confidence or 0, on) for f, on in zip(found, is_leak, strict=True)
            ]
    return tallies, Rate(strays, len(truth))
