"""One of our methods, applied to the things that a score is measured on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roadveil.canvas import Canvas
from roadveil.painting import Painter
from roadveil.settings import Settings
from roadveil.tracking import Tracked, as_tracked
from roadveil_models.boxes import Detections, Pixels
from roadveil_verifier.capability import tiles
from roadveil_verifier.capability.tiles import Tile, Window, part

_SURROUNDINGS = 128


@dataclass(frozen=True)
class OwnMethod:
    settings: Settings

    @property
    def window(self) -> Window:
        """A whole frame is rated at its worst: as if one object filled it."""
        return tiles.whole if self.settings.whole_frame else tiles.our_mask

    def picture(self, bgr: Pixels, objects: Detections) -> Pixels:
        painted = bgr.copy()
        Painter(self.settings).paint(Canvas((painted,), "bgr"), as_tracked(objects))
        return painted

    def tile(self, tile: Tile) -> Pixels:
        return self.picture(
            tile.bgr, Detections(tile.xyxy[None], np.array([tile.kind]), np.ones(1))
        )

    def hide(self, tracks: Sequence[Sequence[Tile]]) -> list[list[Pixels | None]]:
        """Each track is the frames of one object.

        The surroundings are blanked first: a swap takes its light from them, and that tells
        nobody more than they do themselves.
        """
        painter, hidden = Painter(self.settings), []
        for number, track in enumerate(tracks):
            frames: list[Pixels | None] = []
            for tile in track:
                bgr, box = np.full_like(tile.bgr, _SURROUNDINGS), self.window(tile)
                part(bgr, box)[:] = part(tile.bgr, box)
                found = (
                    [] if self.settings.whole_frame else [Tracked(tile.kind, tile.xyxy, number, 1)]
                )
                painter.paint(Canvas((bgr,), "bgr"), found)
                frames.append(bgr)
            hidden.append(frames)
        return hidden
