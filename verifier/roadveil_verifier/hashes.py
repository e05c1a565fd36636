"""Hashes of all that a result depends on, so that it can be reproduced."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from roadveil_verifier.inputs.sources import MediaFile, Source
from roadveil_verifier.profiles import Profile
from roadveil_verifier.record import ID_LENGTH
from roadveil_verifier.report.document import Hashes

_UNREADABLE = ""


def hashes(
    sources: Sequence[Source],
    label_files: Sequence[Path],
    region_file: Path | None,
    model_files: Sequence[Path],
    profile: Profile,
) -> Hashes:
    anonymized = _of_media(source.anonymized for source in sources)
    return Hashes(
        data_id=short_id(*sorted(anonymized.values())),
        anonymized=anonymized,
        original=_of_media(source.original for source in sources),
        labels=of_files(label_files),
        regions=of_files([region_file] if region_file else []),
        models=of_files(model_files, by_name=True),
        profile=profile.sha256,
    )


def short_id(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:ID_LENGTH]


def _of_media(files: Iterable[MediaFile | None]) -> dict[str, str]:
    return {file.name.relative: _sha256(file.path) for file in files if file}


def of_files(paths: Sequence[Path], by_name: bool = False) -> dict[str, str]:
    """Named from the folder that holds them all, or by their own names alone."""
    if by_name:
        return {path.name: _sha256(path) for path in paths}
    folders = [path.resolve().parent for path in paths]
    root = os.path.commonpath(folders) if folders else ""
    return {path.resolve().relative_to(root).as_posix(): _sha256(path) for path in paths}


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return _UNREADABLE  # Judging the file names the cause.
