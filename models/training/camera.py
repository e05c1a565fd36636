"""What a car's camera does to a scene: night, glare, haze, colour casts, blur, noise, codecs."""

from functools import cache
from random import Random

import cv2
import numpy as np

from roadveil.media.clips import through_jpeg
from roadveil_models.boxes import Floats, Kind, Pixels, centres_xy, sizes_wh
from training.views import View, log_uniform

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]


def film(view: View, rng: Random, night_chance: float) -> Pixels:
    """The view's pixels after a random camera, as the networks read them: YUV, channels last."""
    return develop(expose(view, rng, night_chance), rng)


def develop(bgr: Pixels, rng: Random) -> Pixels:
    """To YUV, channels last, with more or less colour."""
    saturation = 0 if rng.random() < 0.07 else log_uniform(rng, 0.6, 1.3)
    neutral = 128 * (1 - saturation)
    to_yuv = np.array([[1, 0, 0, 0], [0, 0, saturation, neutral], [0, saturation, 0, neutral]])
    return cv2.transform(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb), to_yuv)


def expose(view: View, rng: Random, night_chance: float) -> Pixels:
    """The view's pixels after a random camera, as BGR."""
    night = rng.random() < night_chance
    bgr = _night(view, rng) if night else view.bgr
    curves = _tone_curves(rng, may_veil=not night)
    bgr = _blur(cv2.LUT(bgr, curves), rng)
    if rng.random() < 0.2:
        y, x = rng.randrange(256), rng.randrange(256)
        grain = _grain()[y : y + bgr.shape[0], x : x + bgr.shape[1]]
        contrast = float(curves[-1].mean() - curves[0].mean()) / 255 * (0.5 if night else 1)
        strength = log_uniform(rng, 2, 12) / 32 * contrast
        bgr = cv2.addWeighted(bgr, 1, grain, strength, 0, dtype=cv2.CV_8U)
    if rng.random() < 0.15:
        bgr = through_jpeg(bgr, rng.randint(35, 85))
    return bgr


def infrared(bgr: Pixels, rng: Random) -> Pixels:
    """A likeness of near infrared: grey, mostly from red, in which all skin is pale."""
    red = rng.uniform(0.7, 1.3)
    grey = cv2.transform(bgr, np.array([[(1 - red) / 2, (1 - red) / 2, red]] * 3))
    return cv2.LUT(grey, (_LEVELS ** rng.uniform(0.5, 1) * 255).astype(np.uint8))


def _tone_curves(rng: Random, may_veil: bool) -> Pixels:
    cast = 0.16 if rng.random() < 0.22 else 0.03
    gains = np.exp([rng.gauss(0, cast) for _ in range(3)]) * log_uniform(rng, 0.7, 1.25)
    curves = _LEVELS ** log_uniform(rng, 0.7, 1.5) * gains
    draw = rng.random() if may_veil else rng.uniform(0.2, 1)
    if draw < 0.13:  # Haze, or sun on a dirty windscreen.
        veil = rng.uniform(0.2, 0.65)
        curves = curves * (1 - veil) + veil * rng.uniform(0.25, 0.9) * gains
    elif draw < 0.2:
        curves = curves * rng.uniform(0.25, 0.6)
    elif draw < 0.5:  # Video's limited range.
        curves = curves * (219 / 255) + 16 / 255
    return np.asarray(np.clip(curves * 255 + 0.5, 0, 255), np.uint8).reshape(256, 1, 3)


def _blur(bgr: Pixels, rng: Random) -> Pixels:
    draw = rng.random()
    if draw < 0.1:
        return cv2.GaussianBlur(bgr, (5, 5), rng.uniform(0.5, 1.2))
    if draw < 0.17:
        streak = np.zeros((7, 7), np.float32)
        dx, dy = rng.randint(1, 3), rng.randint(-2, 2)
        cv2.line(streak, (3 - dx, 3 - dy), (3 + dx, 3 + dy), (1,))
        return cv2.filter2D(bgr, -1, streak / streak.sum())
    return bgr


def _night(view: View, rng: Random) -> Pixels:
    """A dark scene with lamps. Plates reflect or have a lamp, so they dim less, or glare."""
    height, width = view.bgr.shape[:2]
    ambient = log_uniform(rng, 0.12, 0.55)
    light = np.full((height, width), ambient, np.float32)
    lamps = [(np.array([rng.uniform(0, width), rng.uniform(0, height)]), rng.uniform(2, 9))]
    for box in view.xyxy[view.kinds == Kind.PLATE][:3]:
        left, top, right, bottom = box.round().astype(int).tolist()
        cv2.rectangle(
            light, (left, top), (right - 1, bottom - 1), (log_uniform(rng, 0.35, 2.2),), -1
        )
        plate_width = float(sizes_wh(box)[0])
        reach, rise = rng.uniform(0.9, 1.6), rng.uniform(-0.7, 0.1)
        radius = plate_width * rng.uniform(0.08, 0.25)
        for side in (-reach, reach):
            lamps.append((centres_xy(box) + plate_width * np.array([side, rise]), radius))
    scene = view.bgr * cv2.GaussianBlur(light, (0, 0), rng.uniform(0.6, 2.5))[..., None]
    colour = rng.choice([(60, 40, 255), (150, 60, 255), (255, 245, 235), (90, 190, 255)])
    colour_bgr = np.array(colour, np.float32)
    glow = sum(_glow(xy, radius, width, height) for xy, radius in lamps) * rng.uniform(0.3, 4)
    return np.asarray(cv2.convertScaleAbs(scene + np.multiply.outer(glow, colour_bgr)))


def _glow(centre_xy: Floats, radius: float, width: int, height: int) -> Floats:
    dx = ((np.arange(width) - centre_xy[0]) / radius).astype(np.float32)
    dy = ((np.arange(height) - centre_xy[1]) / radius).astype(np.float32)
    falloff: Floats = 1 / (1 + dx[None] ** 2 + dy[:, None] ** 2)
    return falloff * np.sqrt(falloff)


@cache
def _grain() -> Floats:
    rng = np.random.default_rng(0)
    return (rng.normal(0, 26, (512, 512, 1)) + rng.normal(0, 18, (512, 512, 3))).astype(np.float32)
