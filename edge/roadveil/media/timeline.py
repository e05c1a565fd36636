"""Times for a stream whose timestamps may be missing, or start again."""

from fractions import Fraction

_LONGEST_JITTER_FRAMES = 2
_LONGEST_GAP_S = 3600


class Timeline:
    """Keeps every usable timestamp, and never goes back."""

    def __init__(self) -> None:
        self._last_s: Fraction | None = None
        self._next_s = Fraction(0)
        self._offset_s = Fraction(0)

    def place(self, stamp_s: Fraction | None, duration_s: Fraction) -> Fraction:
        time_s = self._next_s if stamp_s is None else stamp_s + self._offset_s
        if self._last_s is not None:
            if not -_LONGEST_JITTER_FRAMES * duration_s <= time_s - self._last_s <= _LONGEST_GAP_S:
                # The recorder's clock was reset, or two recordings were joined.
                self._offset_s += self._next_s - time_s
                time_s = self._next_s
            time_s = max(time_s, self._last_s)
        self._last_s, self._next_s = time_s, time_s + duration_s
        return time_s
