"""How far a face leans: a very small network, and its examples."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np
from torch import Tensor, nn

from roadveil_models.boxes import Floats, Pixels
from roadveil_models.lean import CROP_SCALE, LEAN_SIDE
from roadveil_models.yuv import resize
from training.camera import film
from training.landmarks import CROP_SIDE, FACE_PX, Landmarked
from training.layers import layer, normalise, stage
from training.views import View, log_uniform, transform, turn


def lean_network() -> nn.Module:
    """Gives the angle's cosine and sine. In doubt, both shrink."""
    features = layer(3, 24, stride=2), stage(24, 48), stage(48, 64)
    return nn.Sequential(
        *features, layer(64, 16, 1), nn.Conv2d(16, 2, LEAN_SIDE // 8), nn.Flatten()
    )


def lean_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    loss: Tensor = (network(normalise(batch[0])) - batch[1]).norm(dim=1).pow(1.3).mean()
    return loss


def draw_face(faces: Sequence[Landmarked], rng: Random) -> tuple[Pixels, Floats]:
    face, side = rng.choice(faces), 2 * LEAN_SIDE
    degrees = rng.choice(
        [rng.gauss(0, 6), rng.gauss(0, 25), rng.gauss(0, 25), rng.uniform(-180, 180)]
    )
    scale = side / (FACE_PX * CROP_SCALE) * log_uniform(rng, 0.7, 1.25)
    linear = turn(degrees) * scale * [rng.choice([-1, 1]), 1]
    target_xy = np.array([rng.gauss(0.5, 0.04) * side for _ in "xy"])
    view = transform(
        View.bare(face.bgr), linear, np.full(2, CROP_SIDE / 2), target_xy, (side, side)
    )
    seen = min(LEAN_SIDE, rng.randint(20, 70))
    view.bgr = resize(resize(view.bgr, (seen, seen)), (LEAN_SIDE, LEAN_SIDE))
    across, down = linear @ (face.points[3:].mean(axis=0) - face.points[:2].mean(axis=0))
    angle = math.atan2(-across, down)
    return film(view, rng, 0), np.array([math.cos(angle), math.sin(angle)], np.float32)
