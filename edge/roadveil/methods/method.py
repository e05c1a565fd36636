"""What a masking method is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from roadveil.canvas import Box, Canvas
from roadveil.masks import Mask

LEVELS = range(1, 6)

Family = Literal["generalization", "anonymity", "substitution", "perturbation"]
"""T/CSAC 007's classes of algorithm."""
Paint = Callable[[Canvas, Sequence[Mask]], None]
"""Paints one frame's masks in place. It is given one camera's frames, in order."""


@dataclass(frozen=True)
class Choice:
    """What the user chose, as far as a method needs it."""

    level: int
    picture: Path | None = None
    """What takes the place of the hidden part."""
    threads: int = 1


@dataclass(frozen=True)
class Method:
    family: Family
    codes: tuple[str, ...]
    """In T/CSAC 007's Annex B: for pictures, then for video."""
    start: Callable[[Choice], Paint]
    withstands_from: int | None
    """The lowest level that withstood the reversal tests in `docs/benchmarks.md`, if one did."""
    is_invertible: bool = False
    """It is meant to lose nothing: whoever knows or guesses its key has the original."""
    has_levels: bool = True
    replaces: Literal["face", "plate", "background"] | None = None
    """The setting that names its picture."""
    epsilons: tuple[float, ...] = ()
    """For each level, the differential privacy of one region in one frame."""

    @property
    def levels(self) -> Sequence[int]:
        """Those that differ."""
        return LEVELS if self.has_levels else LEVELS[-1:]

    def withstands(self, level: int) -> bool:
        return self.withstands_from is not None and level >= self.withstands_from


def box_by_box(paint_box: Callable[[Canvas, Box, int], None]) -> Callable[[Choice], Paint]:
    """For a method that needs only a box and the level, and remembers nothing."""

    def start(choice: Choice) -> Paint:
        def paint(canvas: Canvas, masks: Sequence[Mask]) -> None:
            for mask in masks:
                paint_box(canvas, mask.box, choice.level)
                canvas.make_opaque(mask.box)

        return paint

    return start
