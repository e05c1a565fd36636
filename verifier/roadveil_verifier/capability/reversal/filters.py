"""Maps from one picture to another, fitted to pairs of them: of tones, and of frequencies."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.fft import dctn, idctn

from roadveil_models.boxes import Floats, Pixels

_CHANCE_FIT = 8
"""Among n pairs, unrelated numbers seldom have a squared correlation above this many in n."""
LEAST_PAIRS = 2 * _CHANCE_FIT


def fit_tones(sources: Sequence[Pixels], targets: Sequence[Pixels]) -> Pixels:
    """A table for `cv2.LUT`: in each channel, the median of what each level should become."""
    rows = [np.vstack([bgr.reshape(-1, 1, 3) for bgr in crops]) for crops in (sources, targets)]
    levels, curves = np.arange(256), []
    for channel in range(3):
        joint = cv2.calcHist(rows, [channel, 3 + channel], None, [256, 256], [0, 256, 0, 256])
        seen = joint.any(axis=1)
        medians = (joint.cumsum(axis=1) < joint.sum(axis=1, keepdims=True) / 2).sum(axis=1)
        curves.append(np.interp(levels, levels[seen], medians[seen]))
    return np.asarray(np.column_stack(curves).round(), np.uint8)[:, None]


@dataclass(frozen=True)
class Filter:
    """Wiener's: a gain for each frequency. It undoes any blur, as far as that can be done."""

    source_mean: Floats
    target_mean: Floats
    gains: Floats
    fits: Floats
    """For each frequency, the share of the target's variance that the source explains."""

    @classmethod
    def fit(cls, sources: Floats, targets: Floats) -> "Filter":
        means = sources.mean(axis=0), targets.mean(axis=0)
        x, y = _spectrum(sources - means[0]), _spectrum(targets - means[1])
        xy, xx, yy = (np.einsum("nhwc,nhwc->hw", a, b) for a, b in ((x, y), (x, x), (y, y)))
        gains = xy / (xx + 1e-2 * len(x))
        fits = gains * xy / (yy + 1e-6)
        is_real = fits > min(0.5, _CHANCE_FIT / len(x))
        return cls(*means, (gains * is_real)[..., None], fits)

    def __call__(self, sources: Floats) -> Floats:
        passed = _spectrum(sources - self.source_mean) * self.gains
        return np.asarray(self.target_mean + idctn(passed, axes=(1, 2), norm="ortho"))


def _spectrum(stacked: Floats) -> Floats:
    return np.asarray(dctn(stacked, axes=(1, 2), norm="ortho"))
