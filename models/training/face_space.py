"""Principal components of sharp, frontal faces. Their landmarks are model-labelled."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from roadveil_models.boxes import Pixels
from roadveil_models.faces import PORTRAIT_POINTS, PORTRAIT_WH, FaceSpace
from training.landmarks import Landmarked

_COMPONENTS = 40
"""Of a thousand faces or so. So few cannot hold any one of them."""
_MIN_WIDTH = 44
_MIN_SCORE = 0.88
_MAX_MISFIT_PX = 3.5
_MEAN_LEVEL, _DEVIATION = 135, 38


def fit_face_space(landmarked: Iterable[Landmarked]) -> FaceSpace:
    faces = np.array(list(_portraits(landmarked)), "f4")
    print(f"{len(faces)} faces")
    middles = faces[:, 44:96, 24:72].mean(axis=3)
    level, spread = (f(middles, (1, 2))[:, None, None, None] for f in (np.mean, np.std))
    faces = (faces - level) * np.sqrt(_DEVIATION / spread) + (level + _MEAN_LEVEL * 2) / 3
    skins = faces[:, 56:92, 28:68].mean(axis=(1, 2), keepdims=True)
    tints = skins / skins.mean(axis=3, keepdims=True)
    faces *= (tints.mean(axis=0) / tints) ** 0.7  # Most of a tint is the light's, not the skin's.
    halves = ((faces + faces[:, :, ::-1]) / 2)[:, :, : PORTRAIT_WH[0] // 2]
    mean = halves.mean(axis=0)
    rows = (halves - mean).reshape(len(faces), -1)
    # The components are to be those of the face, not of what is behind it.
    middle = (halves - mean)[:, 30:102, 18:].reshape(len(faces), -1)
    shares = np.linalg.eigh(middle @ middle.T)[1][:, ::-1][:, :_COMPONENTS]
    return FaceSpace(mean, (shares.T @ rows / np.sqrt(len(faces))).reshape(-1, *mean.shape))


def _portraits(faces: Iterable[Landmarked]) -> Iterator[Pixels]:
    for face in faces:
        is_grey = face.bgr.std(axis=2).mean() < 4
        if face.width_px < _MIN_WIDTH or face.score < _MIN_SCORE or is_grey:
            continue
        matrix, _ = cv2.estimateAffinePartial2D(
            face.points, PORTRAIT_POINTS, ransacReprojThreshold=50
        )
        misfits = cv2.transform(face.points[None], matrix)[0] - PORTRAIT_POINTS
        if np.linalg.norm(misfits, axis=1).max() < _MAX_MISFIT_PX:
            yield cv2.warpAffine(face.bgr, matrix, PORTRAIT_WH, flags=cv2.INTER_CUBIC)
