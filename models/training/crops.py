"""The checker's training examples: patches, varied and cut as the detector cuts a proposal."""

import math
from collections.abc import Sequence
from itertools import accumulate
from random import Random

import numpy as np

from roadveil_models.boxes import Floats, Ints, Kind, Pixels, centres_xy, sizes_wh
from roadveil_models.checks import CROP_SIDE, crop_sizes
from roadveil_models.yuv import resize
from training import synthesis
from training.camera import film
from training.patches import FULL_DETAIL_LENGTH, Patch, detail, view_of
from training.views import View, log_uniform, posed_sizes, random_pose, transform


def _draw_weight(patch: Patch) -> float:
    if not patch.real:
        return patch.weight
    # The hardest objects are mostly smudges, which would teach that any smudge is an object.
    return math.sqrt(patch.weight) * detail(float(patch.size_wh.max()))


def film_crop(view: View, pose: Floats, side: int, rng: Random) -> tuple[Pixels, Floats, Floats]:
    """The crop of a proposal that is a little off; its matrix; where the object's centre lands."""
    kinds = view.kinds[:1]
    size = posed_sizes(sizes_wh(view.xyxy[:1]), kinds, pose)
    size = size * log_uniform(rng, 0.8, 1.22) * [log_uniform(rng, 0.85, 1.18) for _ in range(2)]
    zoom = side / crop_sizes(size, kinds)[0]
    target = side / 2 + size[0] * zoom * [rng.gauss(0, 0.06) for _ in range(2)]
    linear = np.diag(zoom) @ pose
    view = transform(view, linear, centres_xy(view.xyxy[0]), target, (side, side))
    return film(view, rng, night_chance=0.04 if kinds[0] == Kind.FACE else 0.14), linear, target


class Crops:
    """Draws crops: three faces for every two plates, and about as many real as false."""

    def __init__(self, patches: Sequence[Patch]) -> None:
        self._scenery = [patch for patch in patches if not patch.real] or list(patches)
        self._groups, self._shares = [], []
        for kind, share in (Kind.FACE, 0.58), (Kind.PLATE, 0.42):
            for real in False, True:
                group = [patch for patch in patches if (patch.kind, patch.real) == (kind, real)]
                if group:
                    self._groups.append((group, list(accumulate(map(_draw_weight, group)))))
                    self._shares.append(share * (0.45 if real else 0.55))

    def draw(self, rng: Random) -> tuple[Pixels, Ints, Floats]:
        """YUV pixels, the kind that was proposed, and 1 if it is that."""
        patch, view = self.draw_view(rng)
        yuv, _, _ = film_crop(view, random_pose(rng, patch.kind), CROP_SIDE, rng)
        return yuv, np.array(patch.kind, np.int64), np.array(patch.real, np.float32)

    def draw_view(self, rng: Random) -> tuple[Patch, View]:
        """A patch, and its pixels after changes that keep the object in the middle."""
        [(group, weights)] = rng.choices(self._groups, self._shares)
        [patch] = rng.choices(group, cum_weights=weights)
        view = view_of(patch)
        side = len(view.bgr)
        if patch.kind == Kind.PLATE and patch.real:
            self._vary_plate(view, rng)
        if rng.random() < (0.1 if patch.kind == Kind.FACE else 0.03):
            synthesis.occlude(view, 0, rng)
        if rng.random() < 0.15:
            coarse = int(side * rng.uniform(0.4, 0.8))
            view.bgr = resize(resize(view.bgr, (coarse, coarse)), (side, side))
        return patch, view

    def _vary_plate(self, view: View, rng: Random) -> None:
        draw, width = rng.random(), float(sizes_wh(view.xyxy).max())
        if draw < 0.12:
            synthesis.replace_plate(view, 0, rng)
        elif draw < 0.36 and width >= FULL_DETAIL_LENGTH:
            scenery = synthesis.backdrop(view, view_of(rng.choice(self._scenery)).bgr, rng)
            if draw < 0.24:
                synthesis.cut_out(view, 0, scenery, rng)
            else:
                bare = View(scenery, view.xyxy[:0], view.kinds[:0], view.ignored[:0])
                synthesis.add_plate(bare, centres_xy(view.xyxy[0]), width, rng)
                view.bgr, view.xyxy = bare.bgr, bare.xyxy
