"""Running a maker's program on files of ours. It is never given the user's own, nor a shell."""

import os
import shlex
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from roadveil.media.formats import PICTURE_FORMATS, VIDEO_FORMATS
from roadveil_models.errors import SetupError

_FILES, _FOLDERS = ("{input}", "{output}"), ("{input_dir}", "{output_dir}")
_MEDIA = PICTURE_FORMATS | VIDEO_FORMATS
_POLL_S = 0.01
_SHOWN_BYTES = 400


class CommandFailed(SetupError):
    """The program ran, and gave up or took too long."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    memory_bytes: int


class Command:
    """`template` has `{input}` and `{output}`, or for a folder `{input_dir}` and `{output_dir}`."""

    def __init__(self, template: str, timeout_s: float) -> None:
        try:
            self._words = shlex.split(template, posix=os.name == "posix")
        except ValueError as error:
            raise SetupError(f"the command cannot be read: {error}") from error
        self._timeout_s = timeout_s
        self.takes_folders = all(slot in template for slot in _FOLDERS)
        if not self.takes_folders and not all(slot in template for slot in _FILES):
            slots = ", or ".join(" and ".join(pair) for pair in (_FILES, _FOLDERS))
            raise SetupError(f"the command must have {slots}")

    def run(self, inputs: Sequence[Path], output: Path) -> tuple[list[Path | None], list[Usage]]:
        """What it made of each input. They are all of one folder, and no name begins another."""
        output.mkdir()
        jobs = [(path, output / path.name) for path in inputs]
        jobs = [(inputs[0].parent, output)] if self.takes_folders else jobs
        usages = [self._call(source, target) for source, target in jobs]
        return [_made_from(path, output) for path in inputs], usages

    def _call(self, source: Path, target: Path) -> Usage:
        first, second = _FOLDERS if self.takes_folders else _FILES
        words = [w.replace(first, str(source)).replace(second, str(target)) for w in self._words]
        with TemporaryFile() as log:
            started, spent = time.perf_counter(), os.times()
            try:
                process = psutil.Popen(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            except OSError as error:
                raise SetupError(f"{words[0]} cannot be run: {error.strerror}") from error
            memory_bytes = self._watch(process, started)
            seconds, now = time.perf_counter() - started, os.times()
            if process.returncode:
                log.seek(max(0, log.tell() - _SHOWN_BYTES))
                said = " ".join(log.read().decode(errors="replace").split())
                raise CommandFailed(f"{words[0]} ended with status {process.returncode}: {said}")
        return Usage(seconds, sum(now[2:4]) - sum(spent[2:4]), memory_bytes)

    def _watch(self, process: psutil.Popen, started: float) -> int:
        """Until it ends: the most memory that it and its children held."""
        most, family = 0, list[psutil.Process]()
        try:
            while process.poll() is None:
                if time.perf_counter() - started > self._timeout_s:
                    raise CommandFailed(
                        f"the command took over {self._timeout_s:g} s; see --timeout"
                    )
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    most = max(most, sum(member.memory_info().rss for member in family))
                time.sleep(_POLL_S)
        except BaseException:
            for member in [process, *family]:
                with suppress(psutil.Error):
                    member.kill()
            process.wait()
            raise
        return most


def _made_from(source: Path, output: Path) -> Path | None:
    """A program may add to the name, or change the format."""
    made = [
        path for path in sorted(output.rglob(f"*{source.stem}*")) if path.suffix.lower() in _MEDIA
    ]
    return min(made, key=lambda path: path.name != source.name, default=None)
