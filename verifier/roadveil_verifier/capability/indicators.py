"""Clause 6's indicators, from what was measured. None is one that could not be."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from roadveil_verifier.capability.costs import RATED_PIXELS
from roadveil_verifier.capability.results import Cost, Measures, Reversal, Subject, Usefulness
from roadveil_verifier.metrics.levels import Change

Values = dict[str, float | None]

_SAME_PSNR = 100
_LEAST_COST = 0.01
"""In itself, and as a share of the largest. What is smaller is noise."""


def of_reversal(subject: Subject, reversal: Reversal, measures: Measures) -> Values:
    outcomes = measures.outcomes
    likeness = max((o.likeness for o in outcomes if o.likeness is not None), default=None)
    kinds = {"reversible": 1 if subject.is_invertible else 0.75, "undecided": None}
    return {
        "kind": kinds.get(reversal, 0),
        "strength": measures.surviving_frequencies,
        "accuracy": max((o.advantage for o in outcomes if o.counts), default=None),
        "error": None if likeness is None else 1 - likeness,
    }


def of_pixels(change: Change) -> Values:
    before, after = vars(change.before), vars(change.after)
    return {name: abs(after[name] - before[name]) for name in before} | {
        "mse": change.mse,
        "mae": change.mae,
        "psnr": _SAME_PSNR if change.psnr is None else change.psnr,
        "ssim": change.ssim,
        "kl_divergence": change.kl_divergence,
        "euclidean_distance": change.euclidean_distance,
        "cosine_distance": change.cosine_distance,
        "cdf_distance": change.cdf_distance,
        "mutual_information": _share(change.mutual_information, change.before.entropy),
        "correlation": change.correlation,
    }


def of_usefulness(usefulness: Usefulness) -> Values:
    kept = [f.after / f.before for f in (usefulness.people, usefulness.vehicles) if f.before]
    before, after = usefulness.model_accuracy or (0, 0)
    return {"usability": fmean(kept) if kept else None, "model_accuracy": _share(after, before)}


def of_costs(costs: Sequence[Cost]) -> Values:
    if not costs:
        return {}
    [rated] = (cost for cost in costs if cost.pixels == RATED_PIXELS)

    def growth(values: list[float]) -> float:
        """The power of the pixel count. 1 is linear."""
        pixels, least = [cost.pixels for cost in costs], _LEAST_COST * max(1, *values)
        return float(np.polyfit(np.log(pixels), np.log(np.maximum(values, least)), 1)[0])

    return {
        "time": rated.time_ms,
        "cpu": rated.cpu_ms,
        "memory": rated.memory_mb,
        "time_growth": growth([cost.time_ms for cost in costs]),
        "memory_growth": growth([cost.memory_mb for cost in costs]),
    }


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None
