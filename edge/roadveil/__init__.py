"""Hide faces and licence plates in pictures and video.

`anonymize` does files and folders, and `FrameAnonymizer` does frames from your own capture.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from roadveil_models.errors import InputError, RoadveilError, SetupError

if TYPE_CHECKING:
    from roadveil.batch import anonymize
    from roadveil.frames import FrameAnonymizer, MaskedFrame
    from roadveil.masks import Mask
    from roadveil.results import BatchResult, FileResult
    from roadveil.settings import Settings

__version__ = "0.1.0"
__all__ = [
    "BatchResult",
    "FileResult",
    "FrameAnonymizer",
    "InputError",
    "Mask",
    "MaskedFrame",
    "RoadveilError",
    "Settings",
    "SetupError",
    "anonymize",
]

# Loaded on first use, so that `roadveil --help` does not wait for codecs and networks.
_HOMES = {
    "BatchResult": "results",
    "FileResult": "results",
    "FrameAnonymizer": "frames",
    "Mask": "masks",
    "MaskedFrame": "frames",
    "Settings": "settings",
    "anonymize": "batch",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
