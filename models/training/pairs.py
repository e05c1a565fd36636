"""The mask finder's training examples: a scene, and what a maker's masks and codec make of it."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

import cv2
import numpy as np

from roadveil.media.clips import through_h264, through_jpeg
from roadveil_models.boxes import Floats, Pixels, areas, around, centres_xy, clip, sizes_wh
from roadveil_models.mask_finder import stack
from roadveil_models.yuv import Yuv, resize
from training import masks
from training.camera import expose
from training.data import Source, pixels
from training.views import View, log_uniform

SIDE = 224
_SIZE_WH = (SIDE, SIDE)
_BLIND_SHARE = 0.45


class Pairs:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._pictures = [picture for source in sources for picture in source.training]
        self._weights = list(accumulate(s.weight for s in sources for _ in s.training))

    def draw(self, rng: Random) -> tuple[Pixels, Pixels]:
        """The finder's input, and 255 for each pixel that was painted."""
        view, is_blind = self._view(rng), rng.random() < _BLIND_SHARE
        original = expose(view, rng, 0.06) if rng.random() < 0.5 else view.bgr
        original = _with_graphics(original, is_blind, rng)
        anonymized, painted = original.copy(), np.zeros(_SIZE_WH, np.uint8)
        style = rng.random()
        for box in _boxes(view.xyxy, is_blind, rng):
            region = masks.shape(box, _SIZE_WH, rng)
            if cv2.countNonZero(region):
                style = rng.random() if rng.random() < 0.3 else style
                side = float(sizes_wh(box).min())
                mask = self._mask(anonymized, region, side, style * (0.88 if is_blind else 1), rng)
                soft_edge = log_uniform(rng, 0.6, 1 + side / 25) if rng.random() < 0.1 else 0
                masks.apply(anonymized, region, mask, soft_edge)
                painted |= region
        if rng.random() < 0.4:
            anonymized = _resampled(anonymized, rng)
        if rng.random() < 0.12:  # The lab's copy of the original was compressed apart.
            original = through_jpeg(original, rng.randint(60, 95))
        known = None if is_blind else Yuv.from_bgr(original).packed(_SIZE_WH)
        return stack(Yuv.from_bgr(_compressed(anonymized, rng)).packed(_SIZE_WH), known), painted

    def _view(self, rng: Random) -> View:
        """Not turned, and mirrored at the border: a grey margin would look like a mask."""
        [picture] = rng.choices(self._pictures, cum_weights=self._weights)
        bgr = pixels(picture.path, 0)
        size = np.array(bgr.shape[1::-1])
        scale = rng.choice([1, log_uniform(rng, 0.6, 2.5)])
        middle = size * [rng.random(), rng.random()]
        if len(picture.xyxy) and rng.random() < 0.7:
            nudge = np.array([rng.uniform(-0.4, 0.4) for _ in range(2)]) * SIDE / scale
            middle = centres_xy(picture.xyxy[rng.randrange(len(picture.xyxy))]) + nudge
        corner = np.minimum(middle * scale - SIDE / 2, size * scale - SIDE).clip(0).round()
        matrix = np.column_stack([np.eye(2) * scale, -corner])
        cut = cv2.warpAffine(bgr, matrix, _SIZE_WH, borderMode=cv2.BORDER_REFLECT)
        xyxy = picture.xyxy * scale - np.tile(corner, 2)
        seen = areas(clip(xyxy, _SIZE_WH)) > 30
        return View(cut, xyxy[seen], picture.kinds[seen], picture.ignored[seen])

    def _mask(self, bgr: Pixels, region: Pixels, side: float, style: float, rng: Random) -> Pixels:
        if style < 0.2:
            return masks.fill(bgr, region, rng)
        if style < 0.6:
            sigma = min(40, max(1.3, side * log_uniform(rng, 0.03, 0.5)))
            return masks.blur(bgr, region, sigma, rng)
        if style < 0.85:
            return masks.mosaic(bgr, region, max(3, side * log_uniform(rng, 0.05, 0.5)), rng)
        if style < 0.88:
            return masks.noise(bgr, region, rng)
        if style < 0.92:
            return masks.scramble(bgr, region, rng)
        donor = self._view(rng)
        boxes = clip(donor.xyxy, (SIDE - 1, SIDE - 1)).astype(int).tolist() or [[0, 0, SIDE, SIDE]]
        left, top, right, bottom = rng.choice(boxes)
        return masks.swap(bgr, region, donor.bgr[top : bottom + 1, left : right + 1], rng)


def _boxes(objects: Floats, is_blind: bool, rng: Random) -> list[Floats]:
    """Most objects, some only in part, and a few places where there is none."""
    draw = rng.random()
    if draw < 0.15:
        return []
    if draw < 0.18 and not is_blind:
        return [np.array([-60.0, -60, SIDE + 60, SIDE + 60])]
    boxes = []
    for box in objects[:10]:
        if rng.random() < 0.75:
            size, reach = sizes_wh(box), rng.choice([0, 0, 0.1, 0.6])
            centre = centres_xy(box) + size * [rng.uniform(-reach, reach) for _ in range(2)]
            size = size * log_uniform(rng, 0.9, 1.6) * [log_uniform(rng, 0.85, 1.15), 1]
            if rng.random() < 0.15:
                size[rng.randrange(2)] *= rng.uniform(0.2, 0.8)
            boxes.append(around(centre, np.maximum(size, 5)))
    for _ in range(rng.choice([0, 0, 1, 2])):
        size = log_uniform(rng, 14, 220) * np.array(
            [log_uniform(rng, 0.7, 1.6), rng.uniform(0.4, 1)]
        )
        boxes.append(around(np.array([rng.random(), rng.random()]) * SIDE, size))
    return boxes


def _with_graphics(bgr: Pixels, is_blind: bool, rng: Random) -> Pixels:
    """What looks like a mask and was there before: bars, overlays, and drawn scenes."""
    bgr, draw = bgr.copy(), rng.random()
    if draw < 0.08:
        bar = np.rot90(bgr, rng.randrange(4))[: rng.randint(8, SIDE // 2)]
        bar[:] = rng.choice([0, 0, 114, 128])
    elif draw < 0.4 and not is_blind:
        for _ in range(rng.randint(1, 5)):
            size = np.array([log_uniform(rng, 20, 400) for _ in range(2)])
            region = masks.shape(
                around(np.array([rng.random(), rng.random()]) * SIDE, size), _SIZE_WH, rng
            )
            if cv2.countNonZero(region):
                masks.apply(bgr, region, masks.fill(bgr, region, rng))
    return bgr


def _resampled(bgr: Pixels, rng: Random) -> Pixels:
    """Changes to the whole picture that are no mask: scaling, filtering, another colour matrix."""
    draw = rng.random()
    if draw < 0.25:
        smaller = round(SIDE * rng.uniform(0.55, 0.95))
        bgr = resize(resize(bgr, (smaller, smaller)), _SIZE_WH)
    elif draw < 0.5:
        shift = np.array([[1, 0, rng.gauss(0, 0.35)], [0, 1, rng.gauss(0, 0.35)]])
        bgr = cv2.warpAffine(bgr, shift, _SIZE_WH, borderMode=cv2.BORDER_REFLECT)
    elif draw < 0.6:
        bgr = cv2.addWeighted(bgr, 1.6, cv2.GaussianBlur(bgr, (3, 3), 0), -0.6, 0)
    mixing = np.eye(3) * rng.gauss(1, 0.03) + np.reshape(
        [rng.gauss(0, 0.02) for _ in range(9)], (3, 3)
    )
    offsets = np.full((3, 1), rng.gauss(0, 3))
    return cv2.transform(bgr, np.hstack([mixing, offsets])) if rng.random() < 0.6 else bgr


def _compressed(bgr: Pixels, rng: Random) -> Pixels:
    draw = rng.random()
    if draw < 0.06:
        return bgr
    if draw < 0.6:
        return through_jpeg(bgr, rng.choice([rng.randint(30, 80), rng.randint(70, 96)]))
    # The frame before it, so that the codec predicts, skips and smears as it does in a video.
    motion = np.column_stack(
        [np.eye(2) * rng.gauss(1, 0.008), [rng.gauss(0, 3), rng.gauss(0, 1.5)]]
    )
    before = cv2.warpAffine(bgr, motion, _SIZE_WH, borderMode=cv2.BORDER_REFLECT)
    frames = [before, bgr] if draw < 0.85 else [bgr]
    return through_h264(frames, rng.randint(18, 40), rng.choice(["ultrafast", "veryfast"]))[-1]
