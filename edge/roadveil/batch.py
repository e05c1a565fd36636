"""Anonymizing files and folders."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from roadveil import __version__
from roadveil.atomic import remove_leftovers, replacing
from roadveil.jobs import Job, plan, writes_folder
from roadveil.ledger import Ledger, file_stamp
from roadveil.mask_file import MaskLog
from roadveil.masking import load_detector
from roadveil.media.encoders import check_encoder
from roadveil.overlap import map_ahead
from roadveil.painting import Painter
from roadveil.pipeline import anonymize_picture, anonymize_video
from roadveil.results import BatchResult, FileResult
from roadveil.settings import Settings
from roadveil_models.detector import AnyDetector
from roadveil_models.errors import InputError, SetupError

PathLike = str | os.PathLike[str]
Progress = Callable[[str, float], None]

_MOST_PICTURES_AT_ONCE = 8
_LINES_IN_MEMORY_BYTES = 1024 * 1024


def anonymize(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    settings: Settings | None = None,
    *,
    masks: PathLike | None = None,
    on_progress: Progress | None = None,
) -> BatchResult:
    """Hide the faces and plates in pictures, videos and folders of them.

    Args:
        inputs: One path or several. None of them is ever changed.
        output: For one file, the file to write, whose extension picks the format. Otherwise a
            folder, where files keep their relative names and formats, and where a rerun skips
            what is finished.
        settings: By default, `Settings()`.
        masks: Where to write the mask file.
        on_progress: Called with the current file's name and the share of the batch that is done.

    Returns:
        What was done. A bad file is listed in `failed` with its cause, and the rest are still done.

    Raises:
        SetupError: The settings, detector or output cannot be used, whatever the input.
    """
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [*map(Path, inputs)]
    if not paths:
        raise SetupError("no input was given")
    settings, output = settings or Settings(), Path(output)
    masks_path = None if masks is None else Path(masks)
    result = BatchResult()
    check_encoder(settings)
    try:
        jobs = plan(paths, output, masks_path, settings.pictures.values(), result)
        if jobs:
            folder = output if writes_folder(paths, output) else None
            _run(jobs, folder, masks_path, settings, on_progress or _show_nothing, result)
    except InputError as error:  # Only the mask file's can reach this far.
        raise SetupError(str(error)) from error
    except (OSError, sqlite3.Error) as error:
        raise SetupError(f"cannot write the output: {error}") from error
    return result


def _show_nothing(name: str, share: float) -> None:
    pass


def _run(
    jobs: list[Job],
    folder: Path | None,
    masks: Path | None,
    settings: Settings,
    on_progress: Progress,
    result: BatchResult,
) -> None:
    Painter(settings)  # A picture that it cannot use is nobody's input, and stops the batch.
    detector = load_detector(settings, _detector_threads(jobs, settings))
    remove_leftovers([*(job.target for job in jobs), *filter(None, [masks])])
    with ExitStack() as stack:
        ledger = stack.enter_context(closing(Ledger(folder))) if folder else None
        partial = stack.enter_context(replacing(masks)) if masks else None
        mask_file = stack.enter_context(partial.open("wb")) if partial else None
        worker = _Worker(detector, settings, ledger, wants_lines=masks is not None)
        for outcome in stack.enter_context(closing(worker.outcomes(jobs, on_progress))):
            if isinstance(outcome.result, FileResult):
                result.done.append(outcome.result)
            else:
                result.failed[outcome.job.source] = outcome.result
            if mask_file and outcome.lines:
                with outcome.lines as lines:
                    lines.seek(0)
                    shutil.copyfileobj(lines, mask_file)


def _detector_threads(jobs: list[Job], settings: Settings) -> int:
    """Pictures share the cores among themselves. In a video, the codecs wait for the detector."""
    only_pictures = all(job.is_picture for job in jobs)
    at_once = min(len(jobs), _MOST_PICTURES_AT_ONCE) if only_pictures else 1
    return max(settings.cores // at_once, 1)


@dataclass(frozen=True)
class _Outcome:
    job: Job
    result: FileResult | str
    """What was made, or why nothing was."""
    lines: BinaryIO | None = None


class _Worker:
    def __init__(
        self, detector: AnyDetector, settings: Settings, ledger: Ledger | None, wants_lines: bool
    ) -> None:
        self._detector, self._settings = detector, settings
        self._ledger, self._wants_lines = ledger, wants_lines
        chosen = settings.model_dump_json(exclude={"threads", "model"})
        chosen += "".join(map(file_stamp, settings.pictures.values()))
        self._recipe = f"{__version__}/{detector.sha256() if ledger else ''}/{chosen}"

    def outcomes(self, jobs: list[Job], on_progress: Progress) -> Generator[_Outcome, None, None]:
        """In order. Pictures run side by side; a video takes all the cores by itself."""
        finished = 0

        def attempt(job: Job) -> _Outcome:
            return self._attempt(
                job, lambda part: on_progress(job.name, (finished + part) / len(jobs))
            )

        for are_pictures, group in groupby(jobs, lambda job: job.is_picture):
            side_by_side = are_pictures and self._settings.cores > 1
            threads = min(self._settings.cores, _MOST_PICTURES_AT_ONCE) if side_by_side else 0
            with map_ahead(attempt, group, threads, ahead=4 * threads) as outcomes:
                for outcome in outcomes:
                    finished += 1
                    on_progress(outcome.job.name, finished / len(jobs))
                    yield outcome

    def _attempt(self, job: Job, on_progress: Callable[[float], None]) -> _Outcome:
        with ExitStack() as unless_done:
            lines = None
            if self._wants_lines:
                spool = unless_done.enter_context(SpooledTemporaryFile(_LINES_IN_MEMORY_BYTES))
                lines = cast(BinaryIO, spool)
            try:
                result = self._recall_or_make(job, lines, on_progress)
            except InputError as error:
                return _Outcome(job, str(error))
            except OSError as error:
                return _Outcome(job, error.strerror or str(error))
            unless_done.pop_all()
        return _Outcome(job, result, lines)

    def _recall_or_make(
        self, job: Job, lines: BinaryIO | None, on_progress: Callable[[float], None]
    ) -> FileResult:
        if not job.source.stat().st_size:
            raise InputError("the file is empty")
        recipe = f"{self._recipe}/{job.name}/{file_stamp(job.source)}"
        if self._ledger and (earlier := self._ledger.recall(job.source, job.target, recipe, lines)):
            return earlier
        arguments = job.source, job.target, self._detector, self._settings, MaskLog(job.name, lines)
        if job.is_picture:
            result = anonymize_picture(*arguments)
        else:
            result = anonymize_video(*arguments, on_progress)
        if self._ledger:
            self._ledger.record(result, recipe, lines)
        return result
