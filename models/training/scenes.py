"""The segmenter's examples: parts of streets, with people pasted in at all distances.

A folder has `images/`, and in `things/` a grey PNG for each picture whose values are `Thing`s.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Pixels
from roadveil_models.scene import CELL, Thing
from roadveil_models.yuv import resize
from training.camera import film
from training.data import read_bgr
from training.views import View, log_uniform, turn

UNKNOWN = 255
_SIDE = 192
_PASTED_HEIGHTS = (22, 200)


@dataclass(frozen=True)
class Scene:
    bgr: Pixels
    things: Pixels


def read_scenes(folder: Path) -> list[Scene]:
    return [
        Scene(read_bgr(path), read_bgr(folder / "things" / f"{path.stem}.png")[..., 0].copy())
        for path in sorted((folder / "images").iterdir())
    ]


class Scenes:
    """Each of `sources` is drawn as often as the next. `people` show one whole person each."""

    def __init__(self, sources: Sequence[list[Scene]], people: list[Scene]) -> None:
        self._sources = sources
        self._people = [scene for scene in people if (scene.things == Thing.PERSON).any()]

    def draw(self, rng: Random) -> tuple[Pixels, Pixels]:
        part = _part(rng.choice(rng.choice(self._sources)), rng)
        count = rng.choice([0, 0, 1, 1, 2, 4])
        for height in sorted(log_uniform(rng, *_PASTED_HEIGHTS) for _ in range(count)):
            _paste(rng.choice(self._people), round(height), part, rng)
        return film(View.bare(part.bgr), rng, night_chance=0.05), part.things[::CELL, ::CELL].copy()


def _part(scene: Scene, rng: Random) -> Scene:
    """More often than by chance, around a person or a vehicle."""
    ys, xs = np.nonzero(scene.things[::4, ::4] == rng.choice([*Thing, Thing.OTHER]))
    place = rng.randrange(len(xs)) if len(xs) else None
    centre_xy = np.array(scene.things.shape[::-1]) / 2
    if place is not None:
        centre_xy = np.array([xs[place], ys[place]]) * 4.0
    linear: Floats = turn(rng.gauss(0, 4)) * log_uniform(rng, 0.55, 1.7) * [rng.choice([-1, 1]), 1]
    target_xy = np.array([rng.uniform(0.25, 0.75) * _SIDE for _ in "xy"])
    matrix, size = np.column_stack([linear, target_xy - linear @ centre_xy]), (_SIDE, _SIDE)
    edge = cv2.BORDER_REFLECT
    return Scene(
        cv2.warpAffine(scene.bgr, matrix, size, borderMode=edge),
        cv2.warpAffine(scene.things, matrix, size, flags=cv2.INTER_NEAREST, borderMode=edge),
    )


def _paste(person: Scene, height: int, into: Scene, rng: Random) -> None:
    """One in four is a decoy, the same outline filled with street: an edge alone is no person."""
    inside = np.asarray(person.things == Thing.PERSON, np.uint8) * np.uint8(255)
    x, y, wide, high = cv2.boundingRect(inside)
    width = max(2, round(height * wide / high * rng.uniform(0.9, 1.3)))
    cut = np.s_[y : y + high, x : x + wide]
    bgr, alpha = (resize(plane[cut], (width, height)) for plane in (person.bgr, inside))
    shade = (into.bgr[::8, ::8].mean() / 150) ** 0.7 * log_uniform(rng, 0.55, 1.1)
    layer = np.dstack([cv2.convertScaleAbs(bgr, alpha=shade, beta=rng.uniform(0, 20)), alpha])
    mirror, left = rng.choice([-1, 1]), rng.randrange(_SIDE)
    matrix = np.array([[mirror, 0, left], [0, 1, rng.uniform(-0.2 * height, _SIDE - 0.6 * height)]])
    layer = cv2.warpAffine(layer, matrix, (_SIDE, _SIDE))
    layer = cv2.GaussianBlur(layer, (3, 3), rng.uniform(0.3, 0.9))
    bgr, things = layer[..., :3].copy(), np.full_like(into.things, Thing.PERSON)
    if rng.random() < 0.25:
        shift = rng.randrange(_SIDE), rng.randrange(_SIDE)
        bgr, things = (np.roll(plane, shift, (0, 1)) for plane in (into.bgr, into.things))
        things[things != Thing.OTHER] = UNKNOWN
    share = layer[..., 3].astype(np.float32) / 255
    into.bgr[:] = cv2.blendLinear(bgr, into.bgr, share, 1 - share)
    np.copyto(into.things, things, where=share > 0.5)
