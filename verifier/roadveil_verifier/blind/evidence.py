"""Everything that the networks say about each place in one picture. Nothing is decided here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roadveil_models.boxes import (
    Detections,
    Floats,
    Kind,
    Pixels,
    areas,
    around,
    centres_xy,
    clip,
    intersections,
    sizes_wh,
)
from roadveil_models.close_look import CloseUps
from roadveil_models.inspector import Inspected
from roadveil_models.proposals import logit
from roadveil_models.yuv import Yuv
from roadveil_verifier import shapes
from roadveil_verifier.blind.members import LEVEL_STEP, MIN_PROPOSAL
from roadveil_verifier.blind.places import logits_at, pool, qualifying_sides, search_scale
from roadveil_verifier.metrics.overlap import overlap
from roadveil_verifier.models import Models
from roadveil_verifier.ocr import Reading, plate_crop
from roadveil_verifier.profiles import Limits

_USUAL_MARGIN = 1.25
_PLATE_FROM_ASPECT = 1.5
_MASK_SCORE = 0.5
_TOUCHING = 0.03
_TRUST_IN_CLOSE_LOOK = 0.75
_UNLIKELY_LOGIT = -0.5
_SHOWS_NOTHING = 0.03
"""The second-stage network and OCR are slow, and are spared what these two rule out."""
_UNREFINED_LOGIT = -4
_WORTH_READING_LOGIT = -3
_NOT_READ = Reading("", 0)


@dataclass(frozen=True)
class Evidence:
    """One row for each place."""

    objects: Detections
    """With the boxes that the objects would have."""
    inspected: Inspected
    margins: Floats
    """A column for each member."""
    coverage: Floats
    """The share of the box that is under the mask finder's masks."""
    readings: list[Reading]
    columns: Floats
    """What the regressions weigh."""

    @property
    def painted(self) -> Floats:
        """The masked share of the object. The mask finder overlooks more than it invents."""
        return (self.inspected.painted + np.maximum(self.inspected.painted, self.coverage)) / 2


def gather(bgr: Pixels, masks: Sequence[shapes.Shape], models: Models, limits: Limits) -> Evidence:
    """`masks` are the painted areas that the mask finder sees in this picture."""
    picture, panel = Yuv.from_bgr(bgr), models.panel
    scale = search_scale(picture, limits)
    proposals = [member.propose(picture, scale) for member in panel.members]
    covered = models.inspector.propose(picture, scale, LEVEL_STEP, MIN_PROPOSAL)
    places = pool(
        [*panel.groups(proposals), [covered], [_under_other_masks(masks, covered)]], limits
    )

    margins = panel.margins(picture, places, proposals)
    inspected = models.inspector.inspect(CloseUps(picture, places))
    xyxy = clip(
        places.xyxy + (inspected.xyxy - places.xyxy) * _TRUST_IN_CLOSE_LOOK, picture.size_wh
    )
    xyxy = np.where((sizes_wh(xyxy) >= 1).all(axis=1, keepdims=True), xyxy, places.xyxy)
    objects, outlines = (
        Detections(xyxy, places.kinds, places.scores),
        list(map(shapes.rectangle, xyxy)),
    )
    coverage = overlap(outlines, masks).coverage

    own = np.where(panel.is_labs, np.nan, margins)
    vote = panel.fused(own, places.kinds)
    is_likely = np.maximum(vote / 3, inspected.logits) >= _UNLIKELY_LOGIT
    may_show = is_likely & (inspected.shows >= _SHOWS_NOTHING)
    refined = models.labeller.look_at(picture, objects[may_show])
    refiner = np.full((len(places), 2), _UNREFINED_LOGIT, float)
    refiner[may_show] = np.column_stack([refined.logits, logit(refined.shows)]).clip(-6, 6)
    is_read = may_show & (np.maximum(refiner[:, 0], vote) >= _WORTH_READING_LOGIT)
    readings = [
        models.reader.read(plate_crop(bgr, outline)) if wanted else _NOT_READ
        for outline, wanted in zip(outlines, is_read & (places.kinds == Kind.PLATE), strict=True)
    ]
    size = sizes_wh(xyxy).min(axis=1) / qualifying_sides(limits)[places.kinds]
    characters = np.array([min(reading.weight, 6) / 2 for reading in readings])
    said = np.column_stack(
        [
            np.ones(len(places)),
            vote,
            np.nanmax(own, axis=1, initial=-5),
            logits_at(places, covered),
            inspected.logits,
            logit(inspected.shows).clip(-6, 6),
            refiner,
            coverage,
            np.log2(size).clip(-0.5, 0.5),
            np.log2(size).clip(0.5, 3),
            characters,
        ]
    )
    # Each sign means something else on a bare object than on a masked one.
    share = inspected.painted[:, None]
    # Text or features at the edge of a mask are seldom a sign or a hand.
    is_at_mask, shows = coverage > _TOUCHING, inspected.shows
    at_mask = [characters * is_at_mask, is_at_mask, shows * inspected.logits, shows * is_at_mask]
    columns = np.column_stack([said, said * (2 * share - 1), 4 * share * (1 - share), *at_mask])
    return Evidence(objects, inspected, margins, coverage, readings, columns)


def _under_other_masks(masks: Sequence[shapes.Shape], known: Detections) -> Detections:
    """A guess at the object under each mask in which the inspector's search saw none."""
    bounds = np.array([mask.bounds for mask in masks]).reshape(-1, 4)
    holds = intersections(bounds, known.xyxy) >= areas(known.xyxy) / 2
    bounds = bounds[~(holds & (known.scores >= _MASK_SCORE)).any(axis=1)]
    size = sizes_wh(bounds) / _USUAL_MARGIN
    kinds = np.where(size[:, 0] >= size[:, 1] * _PLATE_FROM_ASPECT, Kind.PLATE, Kind.FACE)
    return Detections(around(centres_xy(bounds), size), kinds, np.full(len(bounds), _MASK_SCORE))
