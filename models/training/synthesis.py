"""Adding what the photographs lack: rare plates, lettering that is no plate, hidden faces."""

import string
from functools import cache
from random import Random

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Kind, Pixels, around, centres_xy, clip, sizes_wh
from roadveil_models.plates import PLATE_STYLES, Bgr, render_plate, write_text
from roadveil_models.yuv import resize
from training.views import View, log_uniform

_PLATES_PER_STYLE = 150
# Green plates are on most new Chinese cars and in almost no photograph.
_STYLES = [*PLATE_STYLES, "cn-green", "cn-green", "cn-yellow", "eu"]


def replace_plate(view: View, row: int, rng: Random) -> None:
    """Put a rendered plate over a real one, so that it sits on a real car in real light."""
    width, height = sizes_wh(view.xyxy[row])
    plate = _random_plate(rng)
    # It must hide all of the real plate, or the label would be too small.
    height = max(height, width * plate.shape[0] / plate.shape[1] * 0.8)
    view.xyxy[row] = _paste(view.bgr, plate, centres_xy(view.xyxy[row]), width, height, 0.03, rng)


def add_plate(view: View, centre_xy: Floats, width: float, rng: Random) -> None:
    """Put a rendered plate where there is no car, as on a trailer or a rack."""
    plate = _random_plate(rng)
    height = width * plate.shape[0] / plate.shape[1] * rng.uniform(0.9, 1.3)
    box = _paste(view.bgr, plate, centre_xy, width, height, 0.15, rng)
    view.xyxy = np.vstack([view.xyxy, box])
    view.kinds = np.append(view.kinds, Kind.PLATE)
    view.ignored = np.append(view.ignored, False)


def add_lettering(view: View, rng: Random) -> None:
    """Write a word or a time stamp straight on the scene, so that text alone is not a plate."""
    height, width = view.bgr.shape[:2]
    alphabet = rng.choice([string.ascii_uppercase, string.ascii_letters, string.digits + " "])
    text = "".join(rng.choices(alphabet, k=rng.randint(3, 12)))
    text_height = min(height - 1, rng.randint(5, 18))
    text_width = min(width - 1, int(len(text) * text_height * rng.uniform(0.6, 1.1)))
    left, top = rng.randrange(width - text_width), rng.randrange(height - text_height)
    ink = rng.choice([(240, 240, 240), (20, 20, 20), random_colour(rng)])
    box = (left, top, left + text_width, top + text_height)
    write_text(view.bgr, text, box, ink, rng.choice([400, 600]))


def backdrop(view: View, scenery: Pixels, rng: Random) -> Pixels:
    """A plain wall or other scenery, in the view's size."""
    if rng.random() < 0.5:
        return np.full_like(view.bgr, random_colour(rng))
    return resize(scenery, (view.bgr.shape[1], view.bgr.shape[0])).copy()


def cut_out(view: View, row: int, behind: Pixels, rng: Random) -> None:
    """Put an object before another backdrop: a legible plate needs no car."""
    size_wh = view.bgr.shape[1], view.bgr.shape[0]
    kept = around(centres_xy(view.xyxy[row]), sizes_wh(view.xyxy[row]) * rng.uniform(1, 1.15))
    left, top, right, bottom = clip(kept, size_wh).round().astype(int)
    behind[top:bottom, left:right] = view.bgr[top:bottom, left:right]
    view.bgr = behind


def occlude(view: View, row: int, rng: Random) -> None:
    """Hide up to a third of an object behind a flat shape."""
    size = sizes_wh(view.xyxy[row])
    offset = np.array([rng.uniform(-0.5, 0.5), rng.choice([-0.45, 0.45])])[:: rng.choice([-1, 1])]
    centre = centres_xy(view.xyxy[row]) + size * offset
    axes = size * [rng.uniform(0.4, 0.9), rng.uniform(0.4, 0.9)]
    shape = (centre.tolist(), axes.tolist(), rng.uniform(-20, 20))
    cv2.ellipse(view.bgr, shape, random_colour(rng), -1, cv2.LINE_AA)


def random_colour(rng: Random) -> Bgr:
    grey = rng.randint(40, 215)
    return grey + rng.randint(-40, 40), grey + rng.randint(-40, 40), grey + rng.randint(-40, 40)


def _random_plate(rng: Random) -> Pixels:
    return _small_plate(rng.choice(_STYLES), rng.randrange(_PLATES_PER_STYLE))


@cache
def _small_plate(style: str, number: int) -> Pixels:
    plate = render_plate(style, Random(number))
    return cv2.resize(plate, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)


def _paste(
    bgr: Pixels,
    plate: Pixels,
    centre_xy: Floats,
    width: float,
    height: float,
    max_shear: float,
    rng: Random,
) -> Floats:
    size_wh = (max(4, round(width)), max(3, round(height)))
    plate = cv2.resize(plate, size_wh, interpolation=cv2.INTER_AREA)
    plate = cv2.GaussianBlur(plate, (3, 3), log_uniform(rng, 0.3, 1.0))
    light = np.clip(bgr.mean() / 255 + rng.uniform(0.1, 0.55), 0.3, 1.0)
    plate = cv2.convertScaleAbs(plate, alpha=light * rng.uniform(0.6, 1), beta=rng.uniform(0, 45))
    shear = rng.uniform(-max_shear, max_shear)
    left, top = centre_xy - np.array(size_wh) / 2
    matrix = np.array([[1, 0, left], [shear, 1, top - shear * size_wh[0] / 2]])
    cv2.warpAffine(plate, matrix, bgr.shape[1::-1], bgr, borderMode=cv2.BORDER_TRANSPARENT)
    return around(centre_xy, np.array([size_wh[0], size_wh[1] + abs(shear) * size_wh[0]]))
