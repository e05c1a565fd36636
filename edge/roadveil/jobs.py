"""From the paths that a user names to the files to make, with no input at risk."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from roadveil.ledger import LEDGER_NAME
from roadveil.media.formats import PICTURE_FORMATS, VIDEO_FORMATS
from roadveil.results import BatchResult
from roadveil_models.errors import SetupError


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    name: str
    """The source's name in the mask file: relative to its folder, with forward slashes."""

    @property
    def is_picture(self) -> bool:
        return self.target.suffix.lower() in PICTURE_FORMATS


def writes_folder(inputs: Sequence[Path], output: Path) -> bool:
    """Whether `output` is a folder to fill, rather than the one file to make."""
    return len(inputs) > 1 or inputs[0].is_dir() or output.is_dir() or not output.suffix


def plan(
    inputs: Sequence[Path],
    output: Path,
    masks: Path | None,
    also_read: Iterable[Path],
    result: BatchResult,
) -> list[Job]:
    """List the jobs, and note in `result` what is no job. Refuses a plan that would lose a file."""
    to_folder = writes_folder(inputs, output)
    if to_folder and output.exists() and not output.is_dir():
        raise SetupError(f"{output}: is a file, and these inputs need a folder for their output")
    if not to_folder and not _is_media(output):
        known = " ".join([*PICTURE_FORMATS, *VIDEO_FORMATS])
        raise SetupError(f"{output}: the extension must be one of: {known}")
    jobs = []
    for path in dict.fromkeys(inputs):
        if path.is_dir():
            _refuse_originals_in_output(path, output)
            relatives = (file.relative_to(path) for file in media_files(path, result, [output]))
            found = [Job(path / name, output / name, name.as_posix()) for name in relatives]
            if not found:
                result.failed[path] = "holds no picture or video"
            jobs += found
        elif not path.is_file():
            result.failed[path] = "not a regular file" if path.exists() else "no such file"
        elif to_folder and not _is_media(path):
            result.failed[path] = "not named as a picture or video; name an output file for it"
        else:
            jobs.append(Job(path, output / path.name if to_folder else output, path.name))
    _refuse_overwrites(jobs, masks, also_read)
    return jobs


def _is_media(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_FORMATS or path.suffix.lower() in VIDEO_FORMATS


def media_files(folder: Path, result: BatchResult, apart: Sequence[Path]) -> Iterator[Path]:
    """The pictures and videos in a folder, but not in those `apart`. `result` notes the rest."""

    def note_unreadable(error: OSError) -> None:
        result.failed[Path(error.filename)] = str(error.strerror)

    left_out = {path.resolve() for path in apart}
    for parent, children, names in os.walk(folder, onerror=note_unreadable):
        entered = []
        for child in (Path(parent, name) for name in sorted(children)):
            if child.name.startswith(".") or child.is_symlink():
                result.skipped[child] = "a hidden or linked folder"
            elif child.resolve() not in left_out:
                entered.append(child.name)
        children[:] = entered
        for path in (Path(parent, name) for name in sorted(names)):
            if path.name.startswith("."):
                result.skipped[path] = "a hidden file"
            elif not _is_media(path) or (path.exists() and not path.is_file()):
                result.skipped[path] = "not a picture or video that Roadveil reads"
            else:
                yield path


def _refuse_originals_in_output(folder: Path, output: Path) -> None:
    """An output inside an input is left out of the walk, so it must hold nothing but our own."""
    if output.resolve() == folder.resolve():
        raise SetupError(f"{output}: is also an input, and inputs are never overwritten")
    inside = output.resolve().is_relative_to(folder.resolve())
    if inside and not (output / LEDGER_NAME).exists() and any(map(_is_media, output.rglob("*"))):
        raise SetupError(f"{output}: is inside the input and holds originals; choose a new folder")


def _refuse_overwrites(jobs: Sequence[Job], masks: Path | None, also_read: Iterable[Path]) -> None:
    if masks and (masks.is_dir() or _is_media(masks)):
        raise SetupError(f"{masks}: the mask file needs a name of its own, such as masks.jsonl")
    sources = set(map(_identity, [*(job.source for job in jobs), *also_read])) - {None}
    makers: dict[Path, Path] = {}
    for job in jobs:
        if makers.setdefault(job.target, job.source) != job.source:
            raise SetupError(
                f"{makers[job.target]} and {job.source} would both become {job.target}; "
                "give the folder that holds both, or run them apart"
            )
    for target in [*makers, *filter(None, [masks])]:
        if _identity(target) in sources:
            raise SetupError(f"{target}: is also an input, and inputs are never overwritten")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file: links, and other spellings on a FAT card."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
