"""Hashes of all that a result depends on, so that it can be reproduced."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from roadveil_models.errors import SetupError
from roadveil_models.session import file_sha256
from roadveil_verifier.ids import short_id
from roadveil_verifier.inputs.sources import MediaFile, Source
from roadveil_verifier.profiles import Profile
from roadveil_verifier.report.document import Hashes

_UNREADABLE = ""


def hashes(
    sources: Sequence[Source],
    label_files: Sequence[Path],
    region_file: Path | None,
    decision_file: Path | None,
    model_files: Mapping[str, Path],
    profile: Profile,
) -> Hashes:
    anonymized = of_media(source.anonymized for source in sources)
    return Hashes(
        data_id=short_id(*sorted(anonymized.values())),
        anonymized=anonymized,
        original=of_media(source.original for source in sources),
        labels=of_files(label_files),
        regions=of_files([region_file] if region_file else []),
        decisions=of_files([decision_file] if decision_file else []),
        models=of_named(model_files),
        profile=profile.sha256,
    )


def of_media(files: Iterable[MediaFile | None]) -> dict[str, str]:
    return {file.name.relative: _sha256(file.path) for file in files if file}


def of_named(paths: Mapping[str, Path]) -> dict[str, str]:
    return {name: _sha256(path) for name, path in paths.items()}


def of_files(paths: Sequence[Path]) -> dict[str, str]:
    """Named from the folder that holds them all."""
    folders = [path.resolve().parent for path in paths]
    root = os.path.commonpath(folders) if folders else ""
    return {path.resolve().relative_to(root).as_posix(): _sha256(path) for path in paths}


def _sha256(path: Path) -> str:
    try:
        return file_sha256(path)
    except SetupError:
        return _UNREADABLE  # Judging the file names the cause.
