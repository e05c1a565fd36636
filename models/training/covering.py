"""A maker masks a view, well or badly, and we work out what still shows of each object.

Features are taken to lie where they do on an average face or plate, turned with the view.
"""

from random import Random

import cv2
import numpy as np

from roadveil_models.boxes import (
    Floats,
    Ints,
    Kind,
    Pixels,
    areas,
    around,
    centres_xy,
    clip,
    sizes_wh,
)
from roadveil_models.proposals import sigmoid
from roadveil_models.traits import Trait
from training import masks
from training.views import View, log_uniform

_LEGIBLE_BLUR = np.array([1 / 8, 1 / 5.5])
"""By kind, the Gaussian sigma at which features are half gone, in the object's short sides."""
_SIGMA_PER_CELL = 0.9
_OPAQUE = 1e3
_SHAPES_WH = np.array([[1, 1.25], [4, 1]])
_LEAST_AREA = 30


def _grid(xs: list[float], ys: list[float]) -> Floats:
    return np.array([[x, y] for x in xs for y in ys])


def _spot(x: float, y: float, width: float, height: float) -> Floats:
    return _grid([x - width, x, x + width], [y - height, y, y + height])


# From -1 to 1 across a box that takes in the forehead. Each spot has nine points.
_FACE_SPOTS = [(-0.42, -0.2, 0.15, 0.08), (0.42, -0.2, 0.15, 0.08), (0, 0.15, 0.16, 0.1)]
_FACE_SPOTS += [(0, 0.52, 0.3, 0.08)]
_PLATE_SPOTS = [(x, 0.0, 0.06, 0.45) for x in np.linspace(-0.78, 0.78, 7).tolist()]
_SPOTS = [np.stack([_spot(*spot) for spot in spots]) for spots in (_FACE_SPOTS, _PLATE_SPOTS)]
_SKIN = _grid([-0.7, -0.35, 0, 0.35, 0.7], [-0.3, 0, 0.3, 0.55])
_WHOLE = _grid(*[np.linspace(-0.9, 0.9, 10).tolist()] * 2)


def cover(view: View, bgr: Pixels, rng: Random, share: float = 0.85, most: int = 12) -> Floats:
    """Mask that share of the first `most` objects, on `bgr`.

    Returns how much each pixel is blurred, as a sigma; 0 where it is not.
    """
    size_wh = bgr.shape[1], bgr.shape[0]
    sigmas = np.zeros(bgr.shape[:2], np.float32)
    rows = _in_view(view)[:most]
    plans = [(_placed(view.xyxy[row], rng), row) for row in rows if rng.random() < share]
    if rng.random() < 0.25:
        size = log_uniform(rng, 16, 80) * np.array([1, rng.choice([1.2, 0.35])])
        plans.append((around(np.array([rng.random(), rng.random()]) * size_wh, size), -1))
    style, sides = rng.random(), _short_sides(view)
    for box, row in plans:
        region = masks.shape(box, size_wh, rng, may_turn=rng.random() < 0.3)
        if cv2.countNonZero(region):
            legible = sides[row] * _LEGIBLE_BLUR[view.kinds[row]] if row >= 0 else 4
            painted, sigma = _paint(bgr, region, style, legible, rng)
            masks.apply(bgr, region, painted, rng.uniform(0.6, 1.5) * (rng.random() < 0.08))
            np.maximum(sigmas, sigma, out=sigmas, where=region > 0)
    return sigmas


def traits_of(view: View, sigmas: Floats) -> Floats:
    """A row of `Trait`s for each object."""
    traits = np.zeros((len(view.xyxy), len(Trait)), np.float32)
    sides = _short_sides(view)
    for row in _in_view(view):
        kind, centre = view.kinds[row], centres_xy(view.xyxy[row])
        axes = _axes(view, row)
        traits[row, Trait.PAINTED] = np.mean(_at(sigmas, centre + _WHOLE @ axes.T) > 0)
        blur = _at(sigmas, centre + _SPOTS[kind] @ axes.T) / (sides[row] * _LEGIBLE_BLUR[kind])
        shows = sigmoid((np.mean(1 / (1 + np.minimum(blur, 10) ** 6), axis=1) - 0.5) * 12)
        if kind == Kind.PLATE:
            traits[row, Trait.CHARACTERS] = shows.max()
        else:
            traits[row, [Trait.EYES, Trait.NOSE, Trait.MOUTH]] = shows[:2].max(), *shows[2:]
            bare = np.mean(_at(sigmas, centre + _SKIN @ axes.T) == 0, axis=1)
            traits[row, Trait.SKIN] = sigmoid((bare - 0.27) * 25)[0]
    return traits


def _in_view(view: View) -> Ints:
    size_wh = view.bgr.shape[1], view.bgr.shape[0]
    return np.flatnonzero(areas(clip(view.xyxy, size_wh)) > _LEAST_AREA)


def _placed(box: Floats, rng: Random) -> Floats:
    """Mostly over the whole object, with a margin. Sometimes over one side, or beside it."""
    size, draw = sizes_wh(box), rng.random()
    grown = size * log_uniform(rng, 1, 1.55) * [1, log_uniform(rng, 0.95, 1.2)]
    centre = centres_xy(box) + size * [rng.gauss(0, 0.03), rng.gauss(0, 0.03)]
    if draw < 0.08:
        centre += size * [rng.uniform(-0.7, 0.7), rng.uniform(-0.7, 0.7)]
    elif draw < 0.36:
        axis, kept = rng.randrange(2), rng.uniform(0.25, 0.72)
        centre[axis] += grown[axis] * (1 - kept) / 2 * rng.choice([-1, 1])
        grown[axis] *= kept
    return around(centre, np.maximum(grown, 3))


def _paint(
    bgr: Pixels, region: Pixels, style: float, legible: float, rng: Random
) -> tuple[Pixels, float]:
    if style < 0.24:
        return masks.fill(bgr, region, rng), _OPAQUE
    if style < 0.32:
        return masks.pattern(bgr, region, rng), _OPAQUE
    is_weak = rng.random() < 0.4
    sigma = max(0.6, legible * (log_uniform(rng, 0.22, 1) if is_weak else log_uniform(rng, 1, 4)))
    if style < 0.72:
        return masks.blur(bgr, region, sigma, rng), sigma
    cell = max(1.7, sigma / _SIGMA_PER_CELL)
    return masks.mosaic(bgr, region, cell, rng), cell * _SIGMA_PER_CELL


def _axes(view: View, row: int) -> Floats:
    """The matrix that takes an object's own coordinates to offsets in the view."""
    kind = view.kinds[row]
    axes = view.pose * _SHAPES_WH[kind]
    reach = np.linalg.norm(axes, 2 if kind == Kind.FACE else 1, axis=1)
    fitted: Floats = axes * (sizes_wh(view.xyxy[row]) / 2 / reach)[:, None]
    return fitted


def _short_sides(view: View) -> Floats:
    """A turned plate's upright box is far higher than the plate."""
    sides: Floats = sizes_wh(view.xyxy).min(axis=1).clip(1)
    for row in np.flatnonzero(view.kinds == Kind.PLATE).tolist():
        sides[row] = max(1, 2 * np.linalg.norm(_axes(view, row), axis=0).min())
    return sides


def _at(sigmas: Floats, points: Floats) -> Pixels:
    """Beyond the edge, the nearest pixel stands in."""
    return cv2.remap(
        sigmas,
        np.float32(points - 0.5).reshape(-1, *points.shape[-2:]),
        None,
        cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
