"""Bringing an anonymized picture and its original to one size, place and tone."""

from dataclasses import dataclass

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Pixels
from roadveil_models.yuv import resize
from roadveil_verifier.inputs.remarks import NotJudged
from roadveil_verifier.metrics.similarity import correlations

_MAX_PADDING = 32
"""Codecs want sides that 2 or 16 divides, and makers crop, pad or stretch to get them."""
_THUMBNAIL_SIDE = 160
_TILE = 10
_MIN_MATCHING_TILES = 0.12
_TEXTURED_LEVELS = 3
_BLURRED_ALIKE = 0.85
_MIN_POINTS = 12
_SAME_PLACE_PX = 0.6


@dataclass(frozen=True)
class Comparable:
    """BGR. Labels and results are in the pixels of the first two."""

    original: Pixels
    anonymized: Pixels
    small_original: Pixels
    """In the anonymized picture's tone."""
    small_anonymized: Pixels
    """Both at the smaller of their sizes, where enlarging has blurred neither."""
    from_anonymized_xy: Floats
    """The factors that turn the anonymized file's coordinates into the original's."""


def is_blank(bgr: Pixels) -> bool:
    return bool(cv2.meanStdDev(_thumbnail(bgr))[1].max() < 0.5)


def comparable(anonymized: Pixels, original: Pixels) -> Comparable:
    """Raises `NotJudged` if they do not show the same scene."""
    size_wh = _size(original)
    if anonymized.shape != original.shape and _is_padded(anonymized, original):
        anonymized = _cut_or_filled(anonymized, original)
    if not _show_same_scene(_thumbnail(anonymized), _thumbnail(original)):
        raise NotJudged("other_content")
    small_wh = min(size_wh, _size(anonymized), key=lambda size: size[0] * size[1])
    small_anonymized, small_original = (_resampled(bgr, small_wh) for bgr in (anonymized, original))
    registered = _registered(small_anonymized, small_original)
    return Comparable(
        original=original,
        anonymized=_resampled(
            anonymized if registered is small_anonymized else registered, size_wh
        ),
        small_original=_in_tone_of(registered, small_original),
        small_anonymized=registered,
        from_anonymized_xy=np.divide(size_wh, _size(anonymized)),
    )


def _size(pixels: Pixels) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]


def _resampled(pixels: Pixels, size_wh: tuple[int, int]) -> Pixels:
    if _size(pixels) == size_wh:
        return pixels
    how = cv2.INTER_AREA if pixels.shape[1] > 1.2 * size_wh[0] else cv2.INTER_CUBIC
    return cv2.resize(pixels, size_wh, interpolation=how)


def _cut_or_filled(anonymized: Pixels, original: Pixels) -> Pixels:
    """A strip that was cropped off is taken as unchanged, so it is no mask."""
    height, width = np.minimum(anonymized.shape[:2], original.shape[:2])
    filled = original.copy()
    filled[:height, :width] = anonymized[:height, :width]
    return filled


def _is_padded(anonymized: Pixels, original: Pixels) -> bool:
    if np.abs(np.subtract(anonymized.shape, original.shape)).max() > _MAX_PADDING:
        return False
    both = _cut_or_filled(anonymized, original), _resampled(anonymized, _size(original))
    padded, stretched = (cv2.norm(guess, original, cv2.NORM_L1) for guess in both)
    return padded < stretched


def _registered(anonymized: Pixels, original: Pixels) -> Pixels:
    """Undo a slight shift or zoom, which would make every edge look painted."""
    width, height = _size(original)
    before, after = (cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY) for bgr in (original, anonymized))
    grid = np.mgrid[0.05:0.95:14j, 0.05:0.95:10j].reshape(2, -1).T * (width, height)
    starts = grid.astype(np.float32)
    ends, is_found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, starts, starts.copy(), minEigThreshold=1e-3
    )
    starts, ends = starts[is_found[:, 0] > 0], ends[is_found[:, 0] > 0]
    if len(starts) < _MIN_POINTS or np.median(np.hypot(*(ends - starts).T)) < _SAME_PLACE_PX:
        return anonymized
    matrix, agree = cv2.estimateAffine2D(starts, ends, ransacReprojThreshold=_SAME_PLACE_PX)
    if agree.mean() < 0.5:  # Under a blur or mosaic of everything, points wander at random.
        return anonymized
    how = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        anonymized, matrix, (width, height), original.copy(), how, cv2.BORDER_TRANSPARENT
    )


def _thumbnail(bgr: Pixels) -> Pixels:
    small = resize(bgr, (_THUMBNAIL_SIDE * 2,) * 2)
    return cv2.resize(small, (_THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)


def _show_same_scene(first: Pixels, second: Pixels) -> bool:
    """Masks may hide most of a picture, or blur all of it; some part must still agree."""
    a, b = (cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).astype(np.float32) for bgr in (first, second))
    count = _THUMBNAIL_SIDE // _TILE
    details = (grey - cv2.blur(grey, (5, 5)) for grey in (a, b))
    x, y = (
        d.reshape(count, _TILE, count, _TILE).swapaxes(1, 2).reshape(count**2, -1) for d in details
    )
    textured = y.std(axis=1) >= min(_TEXTURED_LEVELS, np.median(y.std(axis=1)))
    if (correlations(x[textured], y[textured]) > 0.85).mean() >= _MIN_MATCHING_TILES:
        return True
    coarse = (
        cv2.GaussianBlur(grey, (0, 0), 2) - cv2.GaussianBlur(grey, (0, 0), 8) for grey in (a, b)
    )
    is_same = cv2.norm(a, b, cv2.NORM_L1) / a.size < 1.5
    return is_same or bool(correlations(*(c.reshape(1, -1) for c in coarse))[0] >= _BLURRED_ALIKE)


def _in_tone_of(anonymized: Pixels, original: Pixels) -> Pixels:
    """Undo what touched every pixel alike, such as another gamma or colour matrix."""
    wanted, given = (_thumbnail(bgr)[::3, ::3].reshape(-1, 3) for bgr in (anonymized, original))
    before = np.abs(wanted * 1.0 - given).max(axis=1)
    if np.quantile(before, 0.25) < 2:
        return original
    curves = np.arange(256, dtype=np.uint8), _tone_curve(given.ravel(), wanted.ravel() * 1.0)
    fits = [(*_colour_matrix(curve[given], wanted * 1.0), curve) for curve in curves]
    error, matrix, curve = min(fits, key=lambda fit: fit[0])
    if error > np.quantile(before, 0.75) * 0.7:
        return original
    return cv2.transform(cv2.LUT(original, curve), matrix)


def _colour_matrix(given: Pixels, wanted: Floats) -> tuple[float, Floats]:
    """The error that three quarters of the pixels stay under, and the 3 by 4 matrix."""
    columns = np.column_stack([given, np.full(len(given), 64)])
    errors = np.abs(wanted - given).max(axis=1)
    for _ in range(8):  # Reweighted, so that masks pull less and less.
        weighted = columns.T / np.maximum(errors, 1) ** 1.5
        matrix = np.linalg.solve(
            weighted @ columns + 50 * np.eye(4), weighted @ wanted + 50 * np.eye(4, 3)
        )
        errors = np.abs(wanted - columns @ matrix).max(axis=1)
    return float(np.quantile(errors, 0.75)), matrix.T * [1, 1, 1, 64]


def _tone_curve(given: Pixels, wanted: Floats) -> Pixels:
    """For each level, what it mostly became."""
    bins = [
        rows for low in range(0, 256, 16) if len(rows := np.flatnonzero(given // 16 == low // 16))
    ]
    levels = [np.median(given[rows]) for rows in bins]
    shifts = [np.median(wanted[rows] - given[rows]) for rows in bins]
    curve = np.arange(256) + np.interp(np.arange(256), levels, shifts)
    return np.asarray(curve.round().clip(0, 255), np.uint8)
