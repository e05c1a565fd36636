"""From Ultralytics' weights to ONNX. Ultralytics is AGPL-3.0, and is imported only here."""

import os
import shutil
from pathlib import Path

from roadveil_models.errors import SetupError

_OFFLINE = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_VERBOSE": "0"}
"""Or it sends usage data, and installs packages."""


def export(weights: Path, scratch: Path) -> Path:
    """At the size that the model was trained for. Loading `.pt` runs code that is in the file."""
    os.environ.update(_OFFLINE)
    try:
        from ultralytics import YOLO
    except ImportError as error:
        raise SetupError(f"{weights}: exporting it needs the 'ultralytics' extra") from error
    try:
        # It writes beside the weights, and takes some file names for models to download.
        model = YOLO(shutil.copyfile(weights, scratch / "weights.pt"))
        if model.task != "detect":
            raise ValueError(f"its task is {model.task!r}, not 'detect'")
        return Path(model.export(format="onnx", simplify=False, device="cpu"))
    except Exception as error:  # Unpickling and tracing may raise anything.
        raise SetupError(f"{weights}: Ultralytics cannot export it ({error})") from error
