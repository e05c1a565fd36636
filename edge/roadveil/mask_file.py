"""The mask file: JSON Lines, one line for every picture or frame."""

import json
from collections import Counter
from typing import BinaryIO

from roadveil.masks import Mask


class MaskLog:
    """Counts one source's frames and masks, and writes its lines if there is somewhere to."""

    def __init__(self, source_name: str, lines: BinaryIO | None) -> None:
        self._source_name, self._lines = source_name, lines
        self._frames: Counter[int | None] = Counter()
        self.masks: Counter[str] = Counter()

    @property
    def frames(self) -> int:
        return self._frames.total()

    def add(self, time_s: float, masks: list[Mask], stream: int | None = None) -> None:
        """Log the next frame. `stream` tells cameras apart in a file that has several."""
        if self._lines:
            line = {
                "source": self._source_name,
                **({} if stream is None else {"stream": stream}),
                "frame": self._frames[stream],
                "time": round(time_s, 6),
                "masks": [vars(mask) for mask in masks],
            }
            # A name that is not UTF-8 holds surrogates, which come out as JSON's own escapes.
            text = json.dumps(line, ensure_ascii=False) + "\n"
            self._lines.write(text.encode(errors="backslashreplace"))
        self._frames[stream] += 1
        self.masks.update(mask.kind for mask in masks)
