"""How the levels of pictures changed. All but two figures follow from one joint histogram."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np
from scipy.stats import entropy

from roadveil_models.boxes import Floats, Pixels
from roadveil_verifier.metrics.similarity import psnr_db, ssim

_LEVELS = np.arange(256.0)
_UNSEEN_SHARE = 1e-6
"""Added to each level's share, or one that no longer occurs would make the divergence infinite."""


@dataclass(frozen=True)
class Summary:
    mean: float
    median: float
    deviation: float
    variance: float
    maximum: float
    minimum: float
    entropy: float
    """In bits, as are all entropies here."""
    randomness: float
    """The entropy of the step from each pixel to the next."""


@dataclass(frozen=True)
class Change:
    """Over all channels of all pictures, as if they were one row of numbers."""

    before: Summary
    after: Summary
    mse: float
    mae: float
    psnr: float | None
    """None if nothing differs."""
    ssim: float | None
    """The mean over the pictures, in grey. None if all are too small."""
    kl_divergence: float
    euclidean_distance: float
    """As a share of the original's own length."""
    cosine_distance: float
    cdf_distance: float
    """The widest gap between the two cumulative distributions."""
    mutual_information: float
    covariance: float
    correlation: float


def change(pairs_bgr: Iterable[tuple[Pixels, Pixels]]) -> Change:
    """Of one or more originals, each with its anonymized picture of the same size."""
    joint, steps, ssims = np.zeros((256, 256)), np.zeros((2, 256)), []
    for pair in pairs_bgr:
        rows = [bgr.reshape(len(bgr), -1) for bgr in pair]
        joint += cv2.calcHist(rows, [0, 1], None, [256, 256], [0, 256, 0, 256])
        steps += [np.bincount(np.diff(bgr, axis=1).ravel(), minlength=256) for bgr in pair]
        ssims.append(ssim(*(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY) for bgr in pair)))
    joint /= joint.sum()
    was, now = joint.sum(axis=1), joint.sum(axis=0)
    before, after = _summary(was, steps[0]), _summary(now, steps[1])
    differences = np.subtract.outer(_LEVELS, _LEVELS)
    mse, product = float((joint * differences**2).sum()), float(_LEVELS @ joint @ _LEVELS)
    length_was, length_now = (float(np.sqrt(shares @ _LEVELS**2)) for shares in (was, now))
    covariance = product - before.mean * after.mean
    measured = [value for value in ssims if value is not None]
    return Change(
        before=before,
        after=after,
        mse=mse,
        mae=float((joint * np.abs(differences)).sum()),
        psnr=psnr_db(mse),
        ssim=fmean(measured) if measured else None,
        kl_divergence=float(entropy(was + _UNSEEN_SHARE, now + _UNSEEN_SHARE, base=2)),
        euclidean_distance=mse**0.5 / (length_was or 1),
        cosine_distance=1 - _ratio(product, length_was * length_now, mse),
        cdf_distance=float(np.abs(np.cumsum(was - now)).max()),
        mutual_information=before.entropy + after.entropy - _bits(joint.ravel()),
        covariance=covariance,
        correlation=_ratio(covariance, before.deviation * after.deviation, mse),
    )


def _summary(shares: Floats, steps: Floats) -> Summary:
    mean, present = float(shares @ _LEVELS), np.flatnonzero(shares)
    variance = float(shares @ (_LEVELS - mean) ** 2)
    middle = np.cumsum(shares).searchsorted([0.5 - 1e-12, 0.5 + 1e-12])
    return Summary(
        mean=mean,
        median=float(middle.mean()),
        deviation=variance**0.5,
        variance=variance,
        maximum=float(present[-1]),
        minimum=float(present[0]),
        entropy=_bits(shares),
        randomness=_bits(steps),
    )


def _bits(counts: Floats) -> float:
    return float(entropy(counts, base=2)) if counts.any() else 0


def _ratio(shared: float, whole: float, mse: float) -> float:
    """A flat picture is like its own copy, and like nothing else."""
    return shared / whole if whole > 1e-6 else float(not mse)
