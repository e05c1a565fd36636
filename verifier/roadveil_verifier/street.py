"""A drawn street with photographed faces and invented plates, at known places.

The face is NASA's public-domain portrait of Eileen Collins, which scikit-image ships.
"""

from functools import cache
from random import Random

import cv2
import numpy as np
from skimage import data

from roadveil_models.boxes import Detections, Floats, Kind, Pixels
from roadveil_models.plates import Bgr, render_plate
from roadveil_models.yuv import resize

RATE = 30
FRAMES = 90
_SIZE_WH = (1280, 720)
_HORIZON = 330
_PORTRAIT_FACE_XYXY = (178, 66, 272, 180)

Sprite = tuple[Pixels, Floats, Kind]
"""BGRA pixels, and the box and kind of the object in them."""


def street_frame(number: int) -> tuple[Pixels, Detections]:
    """One frame as BGR, and the faces and plates in it. Boxes may reach past the edge."""
    along = number / FRAMES
    # Each is a sprite, its scale, and where the middle of its lower edge is.
    cast = [
        (_person(mirrored=True), 0.36, (250 - 150 * along, 520)),
        (car("eu", (60, 60, 150)), 0.34 + 0.06 * along, (450 - 40 * along, 480 + 20 * along)),
        (
            car("cn-green", (215, 215, 210)),
            0.42 - 0.08 * along,
            (880 - 30 * along, 510 - 30 * along),
        ),
        (car("cn-blue", (70, 62, 58)), 0.45 + 0.2 * along, (650, 580 + 100 * along)),
        (_person(mirrored=False), 0.6, (1380 - 320 * along, 730)),
    ]
    bgr = _background().copy()
    boxes = [place(bgr, sprite, scale, foot_xy) for sprite, scale, foot_xy in cast]
    kinds = np.array([sprite[2] for sprite, _, _ in cast])
    return bgr, Detections(np.array(boxes), kinds, np.ones(len(cast)))


def place(bgr: Pixels, sprite: Sprite, scale: float, foot_xy: tuple[float, float]) -> Floats:
    """Draw a sprite, and return its object's box."""
    bgra, box, _ = sprite
    width, height = round(bgra.shape[1] * scale), round(bgra.shape[0] * scale)
    left, top = round(foot_xy[0] - width / 2), round(foot_xy[1] - height)
    behind = bgr[top : top + height, left : left + width]
    seen = resize(bgra, (width, height))[: behind.shape[0], : behind.shape[1]]
    np.copyto(behind, seen[..., :3], where=seen[..., 3:] > 127)
    placed: Floats = box * scale + np.array([left, top] * 2)
    return placed


@cache
def _background() -> Pixels:
    width, height = _SIZE_WH
    sky = np.linspace((225, 180, 130), (235, 225, 210), _HORIZON)
    ground = np.linspace((150, 155, 160), (120, 128, 135), height - _HORIZON)
    bgr = np.repeat(np.vstack([sky, ground]).astype(np.uint8)[:, None], width, axis=1)
    rng = Random(1)
    for left in range(0, width, 80):
        grey = rng.randint(130, 190)
        top = _HORIZON - rng.randint(40, 110) - abs(left - 600) // 5
        cv2.rectangle(bgr, (left, top), (left + 76, _HORIZON), (grey + 15, grey + 5, grey), -1)
    road = np.array([(520, _HORIZON), (780, _HORIZON), (1420, height), (-60, height)])
    cv2.fillPoly(bgr, [road], (88, 86, 86), cv2.LINE_AA)
    for far, near in (605, 400), (695, 920):
        cv2.line(bgr, (far, _HORIZON), (near, height), (200, 205, 205), 3, cv2.LINE_AA)
    return bgr


@cache
def _person(mirrored: bool) -> Sprite:
    outline = np.zeros((512, 400), np.uint8)
    cv2.ellipse(outline, (226, 112), (76, 100), 0, 0, 360, (255,), -1)
    cv2.ellipse(outline, (200, 420), (175, 240), 0, 0, 360, (255,), -1)
    bgra = np.dstack([data.astronaut()[:, :400, ::-1], outline])
    left, top, right, bottom = _PORTRAIT_FACE_XYXY
    if mirrored:
        bgra, left, right = np.ascontiguousarray(bgra[:, ::-1]), 400 - right, 400 - left
    return bgra, np.array([left, top, right, bottom], float), Kind.FACE


@cache
def car(style: str, paint: Bgr) -> Sprite:
    """The back of a car, with a plate in one of `PLATE_STYLES`."""
    bgra = np.zeros((480, 640, 4), np.uint8)
    shade = tuple(value * 2 // 3 for value in paint)
    shapes = [
        ((25, 25, 25), [(30, 380), (130, 380), (130, 479), (30, 479)]),
        ((25, 25, 25), [(510, 380), (610, 380), (610, 479), (510, 479)]),
        (paint, [(130, 0), (510, 0), (620, 170), (639, 410), (0, 410), (20, 170)]),
        ((60, 48, 40), [(145, 25), (495, 25), (565, 150), (75, 150)]),
        (shade, [(4, 345), (635, 345), (639, 420), (0, 420)]),
        ((30, 30, 200), [(25, 195), (170, 205), (160, 250), (22, 250)]),
        ((30, 30, 200), [(615, 195), (470, 205), (480, 250), (618, 250)]),
    ]
    for colour, points in shapes:
        cv2.fillPoly(bgra, [np.array(points)], (*colour, 255))
    plate = render_plate(style, Random(style))
    width, height = plate.shape[1] * 2 // 5, plate.shape[0] * 2 // 5
    left, top = 320 - width // 2, 265
    bgra[top : top + height, left : left + width, :3] = resize(plate, (width, height))
    return bgra, np.array([left, top, left + width, top + height], float), Kind.PLATE
