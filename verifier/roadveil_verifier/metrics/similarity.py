"""SSIM and squared error between grey pictures.

The SSIM is scikit-image's with `gaussian_weights=True, use_sample_covariance=False`. It is
computed with OpenCV because that library's takes half a second for a 1080p frame.
"""

import math

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Pixels

_WINDOW, _SIGMA = 11, 1.5
_RIM = _WINDOW // 2
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
_BAND = 64
"""Rows at a time, so that the intermediate arrays stay in the processor's cache."""


def ssim(first: Pixels, second: Pixels, left_out: Pixels | None = None) -> float | None:
    """The mean over every window that lies inside and holds no pixel that is set in `left_out`."""
    if min(first.shape) < _WINDOW:
        return None
    inner = np.s_[_RIM:-_RIM, _RIM:-_RIM]
    touched = None if left_out is None else cv2.dilate(left_out, np.ones((_WINDOW, _WINDOW)))
    total, count = 0.0, 0
    for top in range(0, len(first) - 2 * _RIM, _BAND):
        band = np.s_[top : top + _BAND + 2 * _RIM]
        values = _ssim_map(first[band], second[band])[inner]
        if touched is not None and touched[band].any():
            values = values[touched[band][inner] == 0]
        total, count = total + float(values.sum()), count + values.size
    return total / count if count else None


def squared_error(first: Pixels, second: Pixels) -> float:
    """The mean over the pixels."""
    return cv2.norm(first, second, cv2.NORM_L2SQR) / int(first.size)


def psnr_db(mean_squared_error: float) -> float | None:
    """None if nothing differs."""
    return 10 * math.log10(255**2 / mean_squared_error) if mean_squared_error else None


def correlations(first: Floats, second: Floats) -> Floats:
    """Row by row, of values whose mean is about 0."""
    norms = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return np.asarray((first * second).sum(axis=1) / (norms + 1e-3))


def _ssim_map(first: Pixels, second: Pixels) -> Floats:
    """From the pictures' sum and difference, which takes four filters in place of five."""

    def local_mean(values: Floats) -> Floats:
        return np.asarray(cv2.GaussianBlur(values, (_WINDOW, _WINDOW), _SIGMA), np.float32)

    # Centred, since squares of large numbers lose their variance in 32 bits.
    total = np.add(first, second, dtype=np.float32) - 255
    difference = np.subtract(first, second, dtype=np.float32)
    mean_total, mean_difference_2 = local_mean(total), local_mean(difference) ** 2
    total_variance = local_mean(total * total) - mean_total**2 + 2 * _C2
    difference_variance = local_mean(difference * difference) - mean_difference_2
    brightness = (mean_total + 255) ** 2 + 2 * _C1
    alike = (brightness - mean_difference_2) * (total_variance - difference_variance)
    return alike / ((brightness + mean_difference_2) * (total_variance + difference_variance))
