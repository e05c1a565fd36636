"""From what several networks propose to one list of places that deserve a close look."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from roadveil_models.boxes import Detections, Floats, Kind, iou, merge_duplicates, sizes_wh
from roadveil_models.detector import QUALIFYING_SIDES, frame_scale
from roadveil_models.proposals import logit
from roadveil_models.yuv import Yuv
from roadveil_verifier.profiles import Limits

NOT_PROPOSED = -0.8
"""The logit of a place in the eyes of a network that did not propose it."""
_SAME_PLACE_IOU = 0.35
_LEAST_SIZE = 0.7
"""Of the size that qualifies: boxes from a search are rough."""
_WORTH_A_LOOK = 0.6
"""In logits above `NOT_PROPOSED`, for one network."""


def qualifying_sides(limits: Limits) -> Floats:
    return np.array([max(limits.short_side_px(kind), 1) for kind in Kind])


def search_scale(picture: Yuv, limits: Limits) -> float:
    """A profile that counts smaller objects than the standard does needs a finer search."""
    finer = (QUALIFYING_SIDES / qualifying_sides(limits)).max()
    return float(min(1, max(frame_scale(picture), finer / 2)))


def pool(groups: Sequence[Sequence[Detections]], limits: Limits) -> Detections:
    """The places that one group of networks supports enough. A large group needs more."""
    places = merge_duplicates(Detections.join(chain(*groups)), _SAME_PLACE_IOU)
    least = qualifying_sides(limits)[places.kinds] * _LEAST_SIZE
    places = places[sizes_wh(places.xyxy).min(axis=1) >= least]
    is_worth = np.zeros(len(places), bool)
    for group in filter(None, groups):
        support = sum(logits_at(places, own) - NOT_PROPOSED for own in group)
        is_worth |= support >= _WORTH_A_LOOK * len(group) ** 0.7
    return places[is_worth]


def logits_at(places: Detections, proposals: Detections) -> Floats:
    """For each place, the logit of one network's best proposal there."""
    fits = (iou(places.xyxy, proposals.xyxy) >= _SAME_PLACE_IOU) & places.same_kind(proposals)
    logits = np.where(fits, logit(proposals.scores), NOT_PROPOSED)
    return np.asarray(logits.max(axis=1, initial=NOT_PROPOSED))
