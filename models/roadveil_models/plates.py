"""Pictures of invented licence plates, for training and for the demo.

Chinese sizes and colours follow GA 36-2018. One pixel is one millimetre.
"""

from collections.abc import Callable
from functools import cache
from random import Random

import cv2
import numpy as np

from roadveil_models.boxes import Pixels

Bgr = tuple[int, int, int]

# No dependency ships a Chinese font, so some provinces are drawn: each word is a stroke through
# points on a grid of 10 by 10, and each point is two digits, x then y.
_PROVINCE_STROKES = {
    "京": "4051 0191 2373752523 555949 2608 7698",
    "川": "101609 5158 9099",
    "云": "1181 0494 441888 6699",
    "吉": "0292 5054 1484 2676792926",
    "甘": "0292 20297970 2575",
    "宁": "4051 03019193 0494 545939",
    "青": "1181 2272 0393 5053 2924747969 2575 2777",
    "晋": "1080 3034 6064 1223 8273 0494 2575792925 2777",
}
_PROVINCES = "".join(_PROVINCE_STROKES)
_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
_DIGITS = "0123456789"
SERIAL_CHARACTERS = _DIGITS + _LETTERS
_BLACK, _WHITE, _YELLOW = (20, 20, 20), (240, 240, 240), (20, 190, 240)
_BLUE, _GREEN = (170, 60, 10), (110, 210, 70)


def render_plate(style: str, rng: Random) -> Pixels:
    """A BGR picture of a plate with a random number, in one of `PLATE_STYLES`."""
    return PLATE_STYLES[style](rng)


def blue_plate(number: str, weight: int = 500) -> Pixels:
    """A Chinese car's plate: a province, a letter and five characters."""
    return _chinese_with(number, weight, _BLUE, _BLUE, _WHITE)


def blue_number(rng: Random) -> str:
    """Each place has any of its characters as often as the next."""
    return _number("PLAAAAA", rng)


def unissued_plate(rng: Random) -> Pixels:
    """GA 36-2018 has no I in a number, and five letters look like no other number."""
    return blue_plate(_number("PLLLILL", rng))


def write_text(
    bgr: Pixels, text: str, xyxy: tuple[int, int, int, int], ink: Bgr, weight: int
) -> None:
    """Set `text` in cells of equal width that fill a box. `weight` is CSS's: 400 is normal."""
    left, top, right, bottom = xyxy
    pitch = (right - left) / len(text)
    for place, character in enumerate(text):
        if character == " ":
            continue
        width = max(1, int(pitch * (0.3 if character in "1I" else 0.82)))
        x = int(left + (place + 0.5) * pitch - width / 2)
        cell = bgr[top:bottom, x : x + width]
        alpha = cv2.resize(_glyph(character, weight), cell.shape[1::-1])[..., None] / 255
        cell[:] = cell * (1 - alpha) + alpha * ink


@cache
def _glyph(character: str, weight: int) -> Pixels:
    canvas = np.zeros((128, 128), np.uint8)
    if character in _PROVINCE_STROKES:
        for stroke in _PROVINCE_STROKES[character].split():
            points = np.array(list(stroke), np.int32).reshape(-1, 2) * 10 + 16
            cv2.polylines(canvas, [points], False, (255,), weight // 70, cv2.LINE_AA)
    else:
        cv2.putText(canvas, character, (16, 96), (255,), cv2.FontFace("sans"), 72, weight)
    x, y, width, height = cv2.boundingRect(canvas)
    return canvas[y : y + height, x : x + width]


def _number(pattern: str, rng: Random) -> str:
    pools = {"P": _PROVINCES, "L": _LETTERS, "9": _DIGITS, "X": _DIGITS * 5 + _LETTERS}
    pools["A"] = SERIAL_CHARACTERS
    return "".join(rng.choice(pools.get(slot, slot)) for slot in pattern)


def _blank(width: int, height: int, top: Bgr, bottom: Bgr, rim: Bgr) -> Pixels:
    column = np.linspace(top, bottom, height).astype(np.uint8)
    plate = np.repeat(column[:, None], width, axis=1)
    cv2.rectangle(plate, (4, 4), (width - 5, height - 5), rim, 3)
    return plate


def _chinese(rng: Random, top: Bgr, bottom: Bgr, ink: Bgr, places: int = 5) -> Pixels:
    weight = rng.choice([400, 500, 600])
    return _chinese_with(_number("PL" + "X" * places, rng), weight, top, bottom, ink)


def _chinese_with(number: str, weight: int, top: Bgr, bottom: Bgr, ink: Bgr) -> Pixels:
    width = 160 + 40 * len(number)
    plate = _blank(width, 140, top, bottom, ink)
    write_text(plate, number[:2], (12, 25, 122, 115), ink, weight)
    cv2.circle(plate, (133, 70), 5, ink, -1)
    write_text(plate, number[2:], (146, 25, width - 12, 115), ink, weight)
    return plate


def _chinese_two_row(rng: Random) -> Pixels:
    plate = _blank(440, 220, _YELLOW, _YELLOW, _BLACK)
    write_text(plate, _number("PL", rng), (105, 16, 335, 76), _BLACK, 500)
    write_text(plate, _number("XXXXX", rng), (20, 92, 420, 202), _BLACK, 500)
    return plate


def _european(rng: Random) -> Pixels:
    ground = _YELLOW if rng.random() < 0.15 else _WHITE
    plate = _blank(520, 110, ground, ground, _BLACK)
    plate[5:-5, 5:48] = _BLUE
    cv2.circle(plate, (26, 34), 13, _YELLOW, 2)
    write_text(plate, _number("L", rng), (14, 68, 40, 96), _WHITE, 500)
    pattern = rng.choice(["LL 999LL", "LL99 LLL", "L LL 9999", "9999 LLL", "LL 99 LLL", "9L9 9999"])
    write_text(plate, _number(pattern, rng), (58, 17, 506, 93), _BLACK, rng.choice([400, 500, 600]))
    return plate


def _american(rng: Random) -> Pixels:
    tint = (rng.randint(120, 255), rng.randint(170, 255), rng.randint(170, 255))
    ink = rng.choice([_BLACK, (110, 30, 15), (25, 25, 150), (30, 80, 20)])
    plate = _blank(305, 152, *rng.choice([(tint, _WHITE), (_WHITE, tint), (_WHITE, _WHITE)]), ink)
    write_text(plate, _number("L" * rng.randint(5, 10), rng), (75, 13, 230, 35), ink, 500)
    pattern = rng.choice(["9LLL999", "LLL 9999", "999 LLL", "LL9 L9L"])
    write_text(plate, _number(pattern, rng), (14, 48, 291, 120), ink, rng.choice([400, 500, 600]))
    write_text(plate, _number("L" * 14, rng), (65, 128, 240, 141), ink, 400)
    return plate


PLATE_STYLES: dict[str, Callable[[Random], Pixels]] = {
    "cn-blue": lambda rng: _chinese(rng, _BLUE, _BLUE, _WHITE),
    "cn-yellow": lambda rng: _chinese(rng, _YELLOW, _YELLOW, _BLACK),
    "cn-green": lambda rng: _chinese(rng, _WHITE, _GREEN, _BLACK, places=6),
    "cn-black": lambda rng: _chinese(rng, _BLACK, _BLACK, _WHITE),
    "cn-white": lambda rng: _chinese(rng, _WHITE, _WHITE, _BLACK),
    "cn-two-row": _chinese_two_row,
    "eu": _european,
    "us": _american,
}
