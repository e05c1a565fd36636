"""The proposer's training examples: mosaics of four views, and what it should answer for each."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import accumulate
from random import Random

import numpy as np

from roadveil.media.clips import through_jpeg
from roadveil_models.boxes import Floats, Kind, Pixels, areas, centres_xy, clip, sizes_wh
from roadveil_models.coco import LabelledPicture
from roadveil_models.proposals import STRIDE
from roadveil_models.traits import FEATURES, Trait
from training import synthesis
from training.camera import develop, expose, infrared
from training.covering import cover, traits_of
from training.data import Source, pixels
from training.views import Pose, View, cut_view, log_uniform, random_pose

SIDE = 192
CELLS = SIDE // STRIDE
# By kind, of an object's longer side. The detector's pyramid brings other sizes into this range.
_DRAWN_SIZES = {Kind.FACE: (14, 84), Kind.PLATE: (22, 120)}
_LEARNED_SIZES = {Kind.FACE: (9, 110), Kind.PLATE: (14, 150)}
_CLOSE_SIZES = {Kind.FACE: (40, 68), Kind.PLATE: (60, 104)}
"""As in a close look, which is where the inspector says what shows."""
_CLOSE_SHARE = 0.7
_MAX_ENLARGEMENT = 1.4
_MIN_VISIBLE = 0.4
_CELL_CENTRES = (np.arange(CELLS, dtype=np.float32) + 0.5) * STRIDE


class Masked(Enum):
    """What a network learns of masks."""

    NEVER = auto()
    AS_NOTHING = auto()
    """A few objects are masked, and one that no longer shows is not to be found."""
    AS_OBJECTS = auto()
    """Most are masked, and are to be found all the same."""


_MASKED_SHARES = {Masked.NEVER: 0, Masked.AS_NOTHING: 0.12, Masked.AS_OBJECTS: 0.82}


class Mosaics:
    """Draws mosaics: half of the views show a face, a third a plate, and the rest anything."""

    def __init__(
        self, sources: Sequence[Source], pose: Pose = random_pose, masked: Masked = Masked.NEVER
    ) -> None:
        self._pose, self._masked = pose, masked
        self._pictures = [picture for source in sources for picture in source.training]
        weights = [source.weight for source in sources for _ in source.training]
        self._weights = list(accumulate(weights))
        self._objects: dict[Kind, list[tuple[LabelledPicture, int]]] = {}
        self._object_weights = {}
        for kind in Kind:
            objects, shares = [], []
            for picture, weight in zip(self._pictures, weights, strict=True):
                large = sizes_wh(picture.xyxy).max(axis=1) >= _DRAWN_SIZES[kind][0]
                rows = np.flatnonzero((picture.kinds == kind) & ~picture.ignored & large)
                objects += [(picture, int(row)) for row in rows]
                # A crowd counts for more than a portrait, but not for a hundred portraits.
                shares += [weight * len(rows) ** -0.5 for _ in rows]
            self._objects[kind], self._object_weights[kind] = objects, list(accumulate(shares))

    def draw(self, rng: Random) -> tuple[Pixels, Floats, Floats, Floats, Floats]:
        """YUV pixels; then for each cell its classes, their weights, its box, and that's weight.

        A box's four numbers are followed by its object's traits.
        """
        yuv = np.empty((SIDE, SIDE, 3), np.uint8)
        classes = np.zeros((len(Kind), CELLS, CELLS), np.float32)
        class_weights = np.ones_like(classes)
        boxes = np.zeros((CELLS, CELLS, 4 + len(Trait)), np.float32)
        box_weights = np.zeros((CELLS, CELLS), np.float32)
        split_x, split_y = (rng.randint(8, 16) * STRIDE for _ in range(2))
        for top, bottom in (0, split_y), (split_y, SIDE):
            for left, right in (0, split_x), (split_x, SIDE):
                view, kind = self._view((right - left, bottom - top), rng)
                yuv[top:bottom, left:right], traits = self._film(view, kind, rng)
                cells = np.s_[top // STRIDE : bottom // STRIDE, left // STRIDE : right // STRIDE]
                _assign(
                    view,
                    traits,
                    classes[:, *cells],
                    class_weights[:, *cells],
                    boxes[cells],
                    box_weights[cells],
                )
        return yuv, classes, class_weights, boxes, box_weights

    def _film(self, view: View, kind: Kind, rng: Random) -> tuple[Pixels, Floats]:
        """The view's YUV pixels, and the traits of its objects."""
        if self._masked != Masked.NEVER and rng.random() < 0.06:
            view.bgr = infrared(view.bgr, rng)
        bgr = expose(view, rng, 0.04 if kind == Kind.FACE else 0.16)
        traits = np.zeros((len(view.xyxy), len(Trait)), np.float32)
        if rng.random() < _MASKED_SHARES[self._masked]:
            traits = traits_of(view, cover(view, bgr, rng))
            bgr = through_jpeg(bgr, rng.randint(50, 95)) if rng.random() < 0.4 else bgr
            if self._masked == Masked.AS_NOTHING:
                shows = traits[:, FEATURES].max(axis=1)
                view.ignored = view.ignored | (shows < 0.9)
                view.xyxy[shows < 0.1] = 0
        elif self._masked == Masked.AS_OBJECTS:
            traits = traits_of(view, np.zeros(bgr.shape[:2], np.float32))
        return develop(bgr, rng), traits

    def _view(self, size_wh: tuple[int, int], rng: Random) -> tuple[View, Kind]:
        draw = rng.random()
        kind = Kind.FACE if draw < 0.5 else Kind.PLATE
        is_close = self._masked == Masked.AS_OBJECTS and rng.random() < _CLOSE_SHARE
        if draw > (0.94 if is_close else 0.82) or not self._objects[kind]:
            return self._background(size_wh, rng), kind
        low, high = (_CLOSE_SIZES if is_close else _DRAWN_SIZES)[kind]
        picture, row, length = self._object(kind, low / _MAX_ENLARGEMENT, rng)
        largest = min(high, length * _MAX_ENLARGEMENT, size_wh[0] * 1.1)
        linear = self._pose(rng, kind) * log_uniform(rng, min(low, largest), largest) / length
        reach = 0.5 if rng.random() < 0.15 else 0.25  # Sometimes at the edge, as when entering.
        target = (0.5 + np.array([rng.uniform(-reach, reach) for _ in range(2)])) * size_wh
        view = cut_view(picture, linear, centres_xy(picture.xyxy[row]), target, size_wh)
        if kind == Kind.PLATE and rng.random() < 0.18:
            synthesis.replace_plate(view, row, rng)
        # A flat shape before an object would be a mask that is labelled as none.
        if rng.random() < (0.12 if kind == Kind.FACE else 0.03) and self._masked == Masked.NEVER:
            synthesis.occlude(view, row, rng)
        return view, kind

    def _object(self, kind: Kind, least: float, rng: Random) -> tuple[LabelledPicture, int, float]:
        """Its picture, row and longer side: at least `least`, if a few draws bring one."""
        for _ in range(8):
            [(picture, row)] = rng.choices(
                self._objects[kind], cum_weights=self._object_weights[kind]
            )
            if (length := float(sizes_wh(picture.xyxy[row]).max())) >= least:
                break
        return picture, row, length

    def _background(self, size_wh: tuple[int, int], rng: Random) -> View:
        [picture] = rng.choices(self._pictures, cum_weights=self._weights)
        height, width = pixels(picture.path, 0).shape[:2]
        source = np.array([rng.uniform(0.1, 0.9) * width, rng.uniform(0.1, 0.9) * height])
        linear = self._pose(rng, Kind.PLATE) * log_uniform(rng, 0.4, _MAX_ENLARGEMENT)
        middle = np.array(size_wh) / 2
        view = cut_view(picture, linear, source, middle, size_wh)
        draw = rng.random()
        if draw < 0.08:
            synthesis.add_plate(view, middle, log_uniform(rng, 32, size_wh[0] * 0.9), rng)
        elif draw < 0.25:
            synthesis.add_lettering(view, rng)
        return view


def _assign(
    view: View,
    traits: Floats,
    classes: Floats,
    class_weights: Floats,
    boxes: Floats,
    box_weights: Floats,
) -> None:
    """Cells at an object's centre are positive; a ring around them learns only the box."""
    height, width = view.bgr.shape[:2]
    seen = clip(view.xyxy, (width, height))
    seen_areas = areas(seen)
    visible = seen_areas / np.maximum(areas(view.xyxy), 1e-6)
    centres, sizes, lengths = centres_xy(seen), sizes_wh(seen), sizes_wh(view.xyxy).max(axis=1)
    xs, ys = _CELL_CENTRES[: width // STRIDE], _CELL_CENTRES[: height // STRIDE]
    positive_weights = np.zeros_like(class_weights)
    for row in np.argsort(-seen_areas)[: np.count_nonzero(seen_areas)]:
        kind = Kind(view.kinds[row])
        radius = np.maximum(sizes[row] * 0.18, 0.71 * STRIDE)  # Always takes in the nearest cell.
        dx, dy = (xs - centres[row, 0]) / radius[0], (ys - centres[row, 1]) / radius[1]
        distance = np.hypot(dx[None], dy[:, None])
        low, high = _LEARNED_SIZES[kind]
        if view.ignored[row] or visible[row] < _MIN_VISIBLE or not low <= lengths[row] <= high:
            class_weights[kind][distance <= 2.5] = 0
            continue
        core, ring = distance <= 1, distance <= 1.7
        class_weights[kind][ring] = 0
        classes[kind][core] = 1
        importance = min(1.0, lengths[row] / _DRAWN_SIZES[kind][0]) ** 2
        positive_weights[kind][core] = importance * np.count_nonzero(core) ** -0.7
        share = np.exp(-(distance**2)) * ring
        share *= importance / share.sum()
        nearest = share > box_weights
        box_weights[nearest] = share[nearest]
        rows, columns = np.nonzero(nearest)
        boxes[nearest, :4] = seen[row] - np.stack([xs[columns], ys[rows]] * 2, axis=1)
        boxes[nearest, 4:] = traits[row]
    np.copyto(class_weights, positive_weights, where=classes > 0)
