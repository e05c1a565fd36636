"""Masks as makers paint them: any shape, filled, blurred, pixelated, swapped or scrambled."""

from random import Random

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Pixels, around, centres_xy, corners_of, sizes_wh
from roadveil_models.yuv import resize
from training.views import turn

_PLAIN_COLOURS = [(0, 0, 0)] * 6 + [(255, 255, 255), (128, 128, 128), (114, 114, 114)] * 2


def shape(box: Floats, size_wh: tuple[int, int], rng: Random, may_turn: bool = True) -> Pixels:
    """255 inside a rectangle, ellipse or quadrilateral that is about `box`, 0 elsewhere."""
    centre, size, draw = centres_xy(box), sizes_wh(box), rng.random()
    region = np.zeros(size_wh[::-1], np.uint8)
    degrees = rng.uniform(-45, 45) if rng.random() < 0.5 else rng.gauss(0, 8)
    degrees *= may_turn
    if draw < 0.52:
        left, top, right, bottom = box.round().clip(0).astype(int)
        region[top:bottom, left:right] = 255
    elif draw < 0.8:
        oval = (centre.tolist(), size.tolist(), degrees if draw < 0.59 else 0)
        cv2.ellipse(region, oval, (255,), -1)
    else:
        corners = corners_of(around(np.zeros(2), size))
        if draw < 0.87:
            corners += np.reshape([rng.gauss(0, 0.1) for _ in range(8)], (4, 2)) * size.min()
        cv2.fillPoly(region, [(corners @ turn(degrees).T + centre).round().astype(int)], (255,))
    return region


def apply(bgr: Pixels, region: Pixels, painted: Pixels, soft_edge: float = 0) -> None:
    """Copy `painted`, which has the size of the region's bounds, into the region."""
    left, top, width, height = cv2.boundingRect(region)
    place = np.s_[top : top + height, left : left + width]
    if soft_edge:
        alpha = (cv2.GaussianBlur(region, (0, 0), soft_edge)[place] / np.float32(127) - 1).clip(0)
        alpha = np.minimum(alpha * 1.5, 1)
        bgr[place] = cv2.blendLinear(painted, bgr[place], alpha, 1 - alpha)
    else:
        cv2.copyTo(painted, region[place], bgr[place])


def under(bgr: Pixels, region: Pixels, margin: int = 0) -> tuple[Pixels, tuple[slice, slice]]:
    """The pixels of the region's bounds and a margin, and where the bounds are among them."""
    left, top, width, height = cv2.boundingRect(region)
    x, y = min(left, margin), min(top, margin)
    pixels = bgr[top - y : top + height + margin, left - x : left + width + margin]
    return pixels, np.s_[y : y + height, x : x + width]


def fill(bgr: Pixels, region: Pixels, rng: Random) -> Pixels:
    covered, draw = under(bgr, region)[0], rng.random()
    colour = rng.choice(_PLAIN_COLOURS) if draw < 0.55 else [rng.randrange(256) for _ in range(3)]
    return np.full_like(covered, covered.mean(axis=(0, 1)) if draw > 0.87 else colour)


def blur(bgr: Pixels, region: Pixels, sigma: float, rng: Random) -> Pixels:
    """Some makers blur the cut-out alone, some let its surroundings in."""
    covered, inside = under(bgr, region, rng.choice([0, round(sigma * 2)]))
    draw, side = rng.random(), round(sigma * 1.73) * 2 + 1
    if draw < 0.35:
        return cv2.blur(covered, (side, side))[inside]
    if draw < 0.4:
        return cv2.medianBlur(covered, min(side, 31))[inside]
    if sigma > 5:
        return cv2.stackBlur(covered, (round(sigma * 2.4) * 2 + 1,) * 2)[inside]
    return cv2.GaussianBlur(covered, (0, 0), sigma)[inside]


def mosaic(bgr: Pixels, region: Pixels, cell: float, rng: Random) -> Pixels:
    covered = under(bgr, region)[0]
    height, width = covered.shape[:2]
    cells = max(1, round(width / cell)), max(1, round(height / cell))
    how = rng.choice([cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_NEAREST])
    coarse = cv2.resize(covered, cells, interpolation=how)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_NEAREST)


def noise(bgr: Pixels, region: Pixels, rng: Random) -> Pixels:
    covered = under(bgr, region)[0]
    grain = np.random.default_rng(rng.getrandbits(32)).integers(0, 256, covered.shape, np.uint8)
    share = rng.choice([1, rng.uniform(0.3, 1)])
    return cv2.addWeighted(grain, share, covered, 1 - share, 0)


def pattern(bgr: Pixels, region: Pixels, rng: Random) -> Pixels:
    """Opaque, but not plain: grain, stripes, checks, or a colour with a frame."""
    painted, draw = fill(bgr, region, rng), rng.random()
    ink = [rng.randrange(256) for _ in range(3)]
    if draw < 0.35:
        return noise(painted, np.full(painted.shape[:2], 255, np.uint8), rng)
    rows, columns = np.indices(painted.shape[:2])
    pitch = rng.randint(2, 10)
    if draw < 0.55:
        painted[(rows // pitch + columns // pitch) % 2 == 0] = ink
    elif draw < 0.75:
        painted[(rows + columns * rng.randint(-1, 1)) // pitch % 2 == 0] = ink
    else:
        cv2.rectangle(painted, (0, 0, *painted.shape[1::-1]), ink, rng.randint(1, 3))
    return painted


def swap(bgr: Pixels, region: Pixels, donor: Pixels, rng: Random) -> Pixels:
    """Another face or plate, often in the light of the one that it replaces."""
    covered = under(bgr, region)[0]
    donor = resize(donor, (covered.shape[1], covered.shape[0]))
    shift = (covered.mean(axis=(0, 1)) - donor.mean(axis=(0, 1))) * rng.choice([0, 0.8, 1])
    return np.asarray((donor + shift).clip(0, 255), np.uint8)


def scramble(bgr: Pixels, region: Pixels, rng: Random) -> Pixels:
    """Colours changed, shapes kept."""
    covered, draw = under(bgr, region)[0], rng.random()
    if draw < 0.3:
        return cv2.bitwise_not(covered)
    if draw < 0.6:
        return cv2.addWeighted(covered, 0.4, fill(bgr, region, rng), 0.6, 0)
    return covered[..., rng.sample(range(3), 3)] + np.uint8(rng.randint(30, 225))
