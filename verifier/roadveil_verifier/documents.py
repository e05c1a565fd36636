"""Reading the text files that a lab is given, with errors that name the file and the cause."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from roadveil_models.errors import InputError, first_fault


@contextmanager
def blaming(place: Path | str) -> Iterator[None]:
    """Whatever cannot be read, converted or validated in the block is the fault of `place`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{place}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: not UTF-8 text; save it as UTF-8 (CSV UTF-8)") from error
    except ValidationError as error:
        raise InputError(f"{place}: {first_fault(error)}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from error


def read_text(path: Path) -> str:
    with blaming(path):
        return path.read_text("utf-8-sig")


def read_toml(path: Path) -> dict[str, Any]:
    with blaming(f"{path}: not TOML"):
        return tomllib.loads(read_text(path))
