"""From a label's upright box to GB/T 44464's: eyebrows to chin, or the metal plate itself.

People drew the boxes. The landmarks and corners that reshape them are model-labelled.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roadveil_models.boxes import Floats, Kind, around, corners_of, iou
from roadveil_models.session import Session
from training import peers
from training.patches import Patch, view_of

_EYEBROWS_ABOVE_EYES = 0.33
"""As a share of the distance from the eyes down to the mouth."""
_MAX_FACE_SLANT = 0.35
"""Across per down. A face that leans further does not fill its upright box."""
_FLAT_PLATE_ASPECT = 4.0
"""No plate is much longer than this, so a box that is has a level plate in it."""
_TEACHERS_PATCH_SIDE = 192
_MIN_SCORE = 0.5
_MIN_IOU = 0.55


def outline(patches: Sequence[Patch], yunet: Session, hyperlpr3: Session) -> list[Patch]:
    """Add corners to the real patches in which a teacher finds the labelled object."""

    def corners(patch: Patch) -> Floats | None:
        if patch.kind == Kind.FACE:
            return _face(patch.size_wh, _points(patch, "yunet", yunet))
        return _plate(patch.size_wh, _points(patch, "hyperlpr3", hyperlpr3))

    return [replace(patch, corners=corners(patch)) if patch.real else patch for patch in patches]


def _points(patch: Patch, name: str, session: Session) -> Floats | None:
    view = view_of(patch)
    found, points = peers.look(
        name, session, view.bgr, _TEACHERS_PATCH_SIDE / len(view.bgr), _MIN_SCORE
    )
    fits = iou(found.xyxy, view.xyxy)[:, 0] >= _MIN_IOU
    return np.asarray(points[fits].mean(axis=0) - len(view.bgr) / 2) if fits.any() else None


def _face(size_wh: Floats, points: Floats | None) -> Floats | None:
    if points is None:
        return None
    eyes = points[:2].mean(axis=0)
    across, down = points[3:].mean(axis=0) - eyes
    if abs(across) > _MAX_FACE_SLANT * down:
        return None
    box = around(np.zeros(2), size_wh)
    box[1] = max(box[1], eyes[1] - _EYEBROWS_ABOVE_EYES * down)
    return corners_of(box)


def _plate(size_wh: Floats, points: Floats | None) -> Floats | None:
    if points is None:
        is_level = size_wh[0] >= _FLAT_PLATE_ASPECT * size_wh[1]
        return corners_of(around(np.zeros(2), size_wh)) if is_level else None
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray(((points - low) / (high - low) - 0.5) * size_wh)
