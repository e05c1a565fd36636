"""Files that appear whole or not at all, even if the power is cut."""

import hashlib
import os
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roadveil_models.errors import InputError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a hidden path to write. If the block succeeds, that file becomes `target`."""
    partial = target.with_name(f"{_prefix(target)}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(exist_ok=False)
        yield partial
        _sync(partial, os.O_RDWR)
        partial.replace(target)
        if os.name == "posix":
            _sync(target.parent, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def remove_leftovers(targets: Iterable[Path]) -> None:
    """Delete what a run that was killed had half written for these targets."""
    prefixes = defaultdict(set)
    for target in targets:
        prefixes[target.parent].add(_prefix(target))
    for folder, own in prefixes.items():
        with suppress(OSError):
            for leftover in folder.glob(".roadveil-*.part"):
                if leftover.name.rsplit(".", 2)[0] in own:
                    leftover.unlink()


def _prefix(target: Path) -> str:
    # Hashed, since the target's name may already be as long as a name can be.
    return f".roadveil-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}"


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
