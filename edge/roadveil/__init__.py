"""Hide faces and licence plates in pictures and video.

`anonymize` does files and folders, and `FrameAnonymizer` does frames from your own capture.
"""

from typing import TYPE_CHECKING

from roadveil.lazy import lazy_names
from roadveil_models.errors import InputError, RoadveilError, SetupError

if TYPE_CHECKING:
    from roadveil.batch import anonymize
    from roadveil.frames import FrameAnonymizer, MaskedFrame
    from roadveil.masks import Mask
    from roadveil.results import BatchResult, FileResult
    from roadveil.settings import Settings

__version__ = "0.4.0"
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

_HOMES = {
    "BatchResult": "results",
    "FileResult": "results",
    "FrameAnonymizer": "frames",
    "Mask": "masks",
    "MaskedFrame": "frames",
    "Settings": "settings",
    "anonymize": "batch",
}
__getattr__ = lazy_names(__name__, _HOMES)
