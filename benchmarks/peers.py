"""Other people's detectors, with the masks that the comparison gives them."""

import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from roadveil_models.boxes import (
    Detections,
    Kind,
    Pixels,
    around,
    centres_xy,
    merge_duplicates,
    sizes_wh,
)
from roadveil_models.session import Session
from training import peers

Peer = Callable[[Pixels, float], Detections]
"""Takes a BGR picture and the scale to search it at, and gives masks."""

_GROWTH = np.array([[1.3, 1.3], [1.3, 1.4]])
"""By kind, across and down."""
_CENTERFACE_SCRIPT = """
import json, sys, cv2
from deface.centerface import CenterFace
network = CenterFace(backend="onnxrt")
for path in json.load(sys.stdin):
    rgb = cv2.imread(path)[..., ::-1]
    half = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    print("found", json.dumps(network(half, threshold=float(sys.argv[1]))[0].tolist()))
"""


def peer(name: str, path: Path, min_score: float, threads: int) -> Peer:
    session = Session(path, threads=threads)
    return lambda bgr, scale: _masks(peers.look(name, session, bgr, scale, min_score)[0])


def centerface(environment: Path, paths: Sequence[Path], min_score: float) -> list[Detections]:
    """CenterFace at half size, run in deface's own virtual environment."""
    printed = subprocess.run(
        [environment / "bin" / "python", "-c", _CENTERFACE_SCRIPT, str(min_score)],
        input=json.dumps([str(path) for path in paths]),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    lines = [
        line.removeprefix("found ") for line in printed.splitlines() if line.startswith("found")
    ]
    found = [np.array(json.loads(line)).reshape(-1, 5) for line in lines]
    return [
        _masks(Detections(rows[:, :4] * 2, np.full(len(rows), Kind.FACE), rows[:, 4]))
        for rows in found
    ]


def _masks(found: Detections) -> Detections:
    found = merge_duplicates(found, 0.3)
    grown = around(centres_xy(found.xyxy), sizes_wh(found.xyxy) * _GROWTH[found.kinds])
    return Detections(grown, found.kinds, found.scores)
