"""Finding the original of an anonymized frame: by time first, and always checked by content."""

import statistics
from collections import deque
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from roadveil.media.frame_picker import FramePicker, PickedFrame
from roadveil_models.boxes import Floats, Pixels

_THUMBNAIL_WH = (240, 135)
_CACHED_THUMBNAILS = 1500
_NEIGHBOURS = 2
_MAX_CLIMB = 30
_SEARCH_S = 10
_WHOLE_SEARCHES = 3
"""After so many searches of the whole original have failed, it is other footage."""
_SAME_MISFIT = 0.08
_RELATED_MISFIT = 0.5
_MOVED_LEVELS = 10
"""A larger difference counts no more than this one, so a mask weighs the same in every frame."""
_BLANK_LEVELS = 0.5


@dataclass(frozen=True, order=True)
class _Fit:
    distance: float
    """Rises with everything that moved. It ranks the frames of one moment's neighbourhood."""
    misfit: float
    """Near 0 if a good part of the scene is the same, masks or not; near 1 for another scene."""
    number: int


class _Probe:
    """An anonymized frame, ready to be compared with many originals."""

    def __init__(self, thumbnail: Pixels) -> None:
        self._detail = _detail(thumbnail)
        strength = np.abs(self._detail).ravel()
        self._textured = np.argpartition(-strength, len(strength) // 4)[: len(strength) // 4 : 4]
        self.is_blank = bool(strength[self._textured].mean() < _BLANK_LEVELS)

    def fit(self, thumbnail: Pixels, number: int) -> _Fit:
        detail = _detail(thumbnail)
        own = self._detail.ravel()[self._textured]
        ratios = detail.ravel()[self._textured] / np.where(own, own, 1)
        # Limited against full range; and where the ratio is steady, the scene is the same.
        gain = float(np.clip(np.median(ratios), 0.8, 1.25))
        misfit = np.quantile(np.minimum(np.abs(ratios / gain - 1), np.abs(ratios - 1)), 0.3)
        moved = np.minimum(np.abs(detail - self._detail * gain), _MOVED_LEVELS)
        return _Fit(float(np.square(moved).mean()), float(misfit), number)


def _detail(thumbnail: Pixels) -> Floats:
    levels = thumbnail.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(levels, (3, 3), 0) - cv2.blur(levels, (11, 11)), np.float32)


class Aligner:
    """Follows one camera. It is quickest when frames are asked for in their order."""

    def __init__(self, anonymized: FramePicker, original: FramePicker) -> None:
        self._original = original
        self._thumbnail = lru_cache(_CACHED_THUMBNAILS)(self._read_thumbnail)
        is_retimed = len(anonymized) == len(original) > 1
        self._speed = float(original.times_s[-1] / anonymized.times_s[-1]) if is_retimed else 1.0
        self._offset_s = 0.0
        self._usual: deque[float] = deque(maxlen=9)
        self._whole_searches = _WHOLE_SEARCHES

    def expected_time(self, original_time_s: float) -> float:
        """When the anonymized video should show this moment, as far as is known."""
        return (original_time_s - self._offset_s) / self._speed

    def original_of(self, frame: PickedFrame, preferred: int | None = None) -> PickedFrame | None:
        """Among originals that fit equally, as in a still scene, the preferred or the punctual."""
        probe = _Probe(frame.thumbnail(_THUMBNAIL_WH))
        if probe.is_blank:
            return None
        expected = self._original.nearest(frame.time_s * self._speed + self._offset_s)
        preferred = expected if preferred is None else preferred
        fits = self._climb(probe, expected)
        if not self._is_settled(fits):
            fits |= self._search(probe, expected)
        if not fits:
            return None
        least = min(fits.values()).distance
        equals = [fit for fit in fits.values() if fit.distance <= least * 1.03 + 0.005]
        best = min(equals, key=lambda fit: abs(fit.number - preferred))
        stands_out = best.misfit < _RELATED_MISFIT and _is_sharp(best, fits, 1)
        if best.misfit >= _SAME_MISFIT and not stands_out:
            return None
        self._usual.append(best.distance)
        self._offset_s = float(self._original.times_s[best.number]) - frame.time_s * self._speed
        return self._original.pick(best.number)

    def _is_settled(self, fits: dict[int, _Fit]) -> bool:
        """A still background fits at any time, so it takes motion, or a fit as good as usual."""
        if not fits or (best := min(fits.values())).misfit >= _RELATED_MISFIT:
            return False
        if best.misfit >= _SAME_MISFIT:
            return bool(self._usual) and _is_sharp(best, fits, 1)
        is_usual = self._usual and best.distance <= 1.5 * statistics.median(self._usual) + 0.05
        return bool(is_usual) or _is_sharp(best, fits, _NEIGHBOURS)

    def _climb(self, probe: _Probe, start: int) -> dict[int, _Fit]:
        """The frames around `start`, and onwards for as long as the best is at the end."""
        fits = self._fits(probe, range(start - _NEIGHBOURS, start + _NEIGHBOURS + 1))
        for _ in range(_MAX_CLIMB):
            best = min(fits.values()).number if fits else start
            unseen = [n for n in range(best - _NEIGHBOURS, best + _NEIGHBOURS + 1) if n not in fits]
            is_level = start in fits and fits[best].distance >= fits[start].distance * 0.97
            if is_level or not unseen:
                break
            more = self._fits(probe, range(unseen[0], unseen[-1] + 1))
            if not more:
                break
            fits |= more
        return fits

    def _search(self, probe: _Probe, expected: int) -> dict[int, _Fit]:
        """Some seconds to either side; failing that, onwards to the end and then from the start."""
        reach = round(_SEARCH_S / self._original.step_s)
        fits = self._fits(probe, range(expected - reach, expected + reach))
        starts = [
            *range(expected + reach, len(self._original), reach),
            *range(0, expected - reach, reach),
        ]
        for start in starts if self._whole_searches else ():
            if fits and min(fits.values()).misfit < _SAME_MISFIT:
                break
            fits |= self._fits(probe, range(start, start + reach))
        else:
            self._whole_searches = max(0, self._whole_searches - 1)
        return fits | self._climb(probe, min(fits.values()).number) if fits else fits

    def _fits(self, probe: _Probe, numbers: range) -> dict[int, _Fit]:
        inside = range(max(numbers.start, 0), min(numbers.stop, len(self._original)))
        thumbnails = ((number, self._thumbnail(number)) for number in inside)
        return {n: probe.fit(thumbnail, n) for n, thumbnail in thumbnails if thumbnail is not None}

    def _read_thumbnail(self, number: int) -> Pixels | None:
        frame = self._original.pick(number)
        return frame.thumbnail(_THUMBNAIL_WH) if frame else None


def _is_sharp(best: _Fit, fits: dict[int, _Fit], frames_away: int) -> bool:
    """Whether the frames so far to either side fit clearly worse."""
    sides = [fits.get(best.number + away) for away in (-frames_away, frames_away)]
    distances = [side.distance for side in sides if side]
    return bool(distances) and min(distances) > best.distance * 1.2 + 0.02
