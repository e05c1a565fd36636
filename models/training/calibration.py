"""Fitting the detector's rules on the validation part of the training data.

A logistic regression joins the two stages' logits. Its bias is then moved until the validation
pictures have the wanted share of false masks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadveil_models.boxes import (
    Detections,
    Flags,
    Floats,
    Kind,
    intersections,
    iou,
    is_part_of_better,
)
from roadveil_models.checks import check
from roadveil_models.coco import LabelledPicture
from roadveil_models.detector import Rule, evidence, propose_in_picture, worth_checking
from roadveil_models.labeller import is_second_box, propose_at_full_size
from roadveil_models.proposals import sigmoid
from roadveil_models.refinement import refine
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv
from training.data import read_bgr

_MIN_PROPOSALS = np.array([0.42, 0.48])
"""By kind. Below these, validation gains almost no object for many more checks."""
_SMALL_OBJECT_PENALTY = 2.0
"""Logits per halving below the qualifying size: false masks are better spent on what identifies."""


@dataclass(frozen=True)
class Observed:
    """What both stages said about one picture."""

    labels: LabelledPicture
    proposals: Detections
    evidence: Floats


def observe(run: Path, pictures: Sequence[LabelledPicture], large: bool) -> list[Observed]:
    proposer = Session(run / "proposer.onnx")
    second = Session(run / ("refiner.onnx" if large else "checker.onnx"))
    propose = propose_at_full_size if large else propose_in_picture
    observed = []
    for labels in pictures:
        picture = Yuv.from_bgr(read_bgr(labels.path))
        found = propose(proposer, picture, _MIN_PROPOSALS.min())
        found = worth_checking(found, _MIN_PROPOSALS)
        logits = refine(second, picture, found).logits if large else check(second, picture, found)
        observed.append(Observed(labels, found, evidence(found, logits)))
    return observed


def fit_rule(observed: Sequence[Observed], kind: Kind, false_rate: float, large: bool) -> Rule:
    """`observed` must come from pictures in which every object of this kind is labelled."""
    parts = [_judge(picture, kind) for picture in observed]
    columns, is_real, is_false = (np.concatenate(part) for part in zip(*parts, strict=True))
    weights = logistic_regression(columns[is_real | is_false], is_real[is_real | is_false] * 1.0)
    weights[2] -= _SMALL_OBJECT_PENALTY

    painted = np.concatenate(
        [_would_be_painted(picture, kind, weights, large) for picture in observed]
    )
    weights[3] -= least_logit(columns[painted] @ weights, is_false[painted], false_rate)
    proposer, checker, smallness, bias = weights.round(3).tolist()
    return Rule(
        min_proposal=_MIN_PROPOSALS[kind],
        proposer=proposer,
        checker=checker,
        smallness=smallness,
        bias=bias,
    )


def least_logit(logits: Floats, is_false: Flags, false_rate: float) -> float:
    """The lowest threshold at which no more than that share of what passes is false."""
    order = np.argsort(-logits)
    rates = np.cumsum(is_false[order]) / np.arange(1, len(order) + 1)
    return float(logits[order[np.flatnonzero(rates <= false_rate).max(initial=0)]])


def _judge(picture: Observed, kind: Kind) -> tuple[Floats, Flags, Flags]:
    """This kind's evidence, which proposals fit an object, and which touch none."""
    own = picture.proposals.kinds == kind
    boxes, objects = picture.proposals.xyxy[own], picture.labels.xyxy[picture.labels.kinds == kind]
    is_real = iou(boxes, objects).max(axis=1, initial=0) >= 0.3
    return picture.evidence[own], is_real, intersections(boxes, objects).sum(axis=1) == 0


def _would_be_painted(picture: Observed, kind: Kind, weights: Floats, large: bool) -> Flags:
    found = picture.proposals
    ranked = Detections(found.xyxy, found.kinds, picture.evidence @ weights)
    return ~(is_second_box if large else is_part_of_better)(ranked[found.kinds == kind])


def logistic_regression(columns: Floats, truth: Floats) -> Floats:
    weights, ridge = np.zeros(columns.shape[1]), np.eye(columns.shape[1])
    for _ in range(20):  # Newton's method.
        chance = sigmoid(columns @ weights)
        curvature = (columns.T * (chance * (1 - chance))) @ columns + ridge
        weights += np.linalg.solve(curvature, columns.T @ (truth - chance) - weights)
    return weights
