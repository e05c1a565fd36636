"""A line-up after one method: all that a reversal test may look at."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roadveil_models.boxes import Floats, Ints, Pixels
from roadveil_verifier.capability.reversal import crops
from roadveil_verifier.capability.reversal.lineups import Lineup
from roadveil_verifier.capability.reversal.views import shifted
from roadveil_verifier.capability.tiles import Tile, part

Hide = Callable[[Sequence[Sequence[Tile]]], list[list[Pixels | None]]]
"""Masks the frames of each of some objects. None is a frame in which the object was not found."""

_FOLDS = 4
_LEAST_FRAMES = 4


@dataclass(frozen=True)
class Pairs:
    """Crops before and after, at their own size and stacked."""

    rows: Ints
    """Which of the tiles they are."""
    clear_crops: list[Pixels]
    masked_crops: list[Pixels]
    clear: Floats
    masked: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: Ints) -> "Pairs":
        lists = ([own[place] for place in places] for own in (self.clear_crops, self.masked_crops))
        return Pairs(
            self.rows[places], next(lists), next(lists), self.clear[places], self.masked[places]
        )


class Trial:
    """Each part is masked only when a test asks for it."""

    def __init__(self, lineup: Lineup, hide: Hide) -> None:
        self.lineup, self._hide = lineup, hide

    @cached_property
    def targets(self) -> Pairs:
        return self._pairs(self.lineup.targets)

    @cached_property
    def references(self) -> Pairs | None:
        """None for a pair, whose method cannot be applied to anything new."""
        return None if self.lineup.origin == "pair" else self._pairs(self.lineup.references)

    @cached_property
    def known(self) -> Pairs:
        """All that shows what the method does."""
        return self.references or self._pairs([*self.lineup.targets, *self.lineup.others])

    def lessons(self) -> Iterator[tuple[Pairs, Ints]]:
        """Pairs to learn from, each with the places of some targets that are not among them."""
        places = np.arange(len(self.targets))
        if self.references:
            yield self.references, places
            return
        for fold in np.array_split(places, min(_FOLDS, len(places))):
            is_other = ~np.isin(self.known.rows, self.targets.rows[fold])
            yield self.known[np.flatnonzero(is_other)], fold

    @cached_property
    def averages(self) -> tuple[Ints, Floats]:
        """The targets that have frames, and the mean of each one's, moved to lie on each other."""
        tracks, rows, means = self.lineup.frames, [], []
        hidden = self._hide([[tile for tile, _ in track] for track in tracks])
        for row, (track, frames) in enumerate(zip(tracks, hidden, strict=True)):
            steady = [
                shifted(part(bgr, self.lineup.window(tile)), -shift_xy)
                for (tile, shift_xy), bgr in zip(track, frames, strict=True)
                if bgr is not None
            ]
            if len(steady) >= _LEAST_FRAMES:
                rows.append(row)
                means.append(crops.stack(steady, self.lineup.kind).mean(axis=0))
        return np.array(rows, int), np.array(means)

    def _pairs(self, tiles: Sequence[Tile]) -> Pairs:
        rows, clear, masked, kind = [], [], [], self.lineup.kind
        for row, [bgr] in enumerate(self._hide([[tile] for tile in tiles])):
            if bgr is not None:
                box = self.lineup.window(tiles[row])
                rows.append(row)
                clear.append(part(tiles[row].bgr, box))
                masked.append(part(bgr, box).copy())
        return Pairs(
            np.array(rows, int), clear, masked, crops.stack(clear, kind), crops.stack(masked, kind)
        )
