"""The pictures that a user gives to take the place of faces, plates or the background."""

from functools import lru_cache
from pathlib import Path

from roadveil.ledger import file_stamp
from roadveil.media.pictures import read_bgr
from roadveil_models.boxes import Pixels
from roadveil_models.errors import InputError, SetupError


def given_picture(path: Path) -> Pixels:
    """As BGR. A batch reads it once."""
    try:
        return _read(path, file_stamp(path))
    except (InputError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SetupError(f"{path}: {cause}") from error


@lru_cache(maxsize=3)
def _read(path: Path, stamp: str) -> Pixels:
    return read_bgr(path)
