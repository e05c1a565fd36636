"""Progress and summaries, for people."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from roadveil.masks import FIXED
from roadveil.methods import METHODS
from roadveil.results import BatchResult
from roadveil.settings import Settings

_LOG_INTERVAL_S = 10
_REMEDIES = {
    "audio": " (voices identify people; --keep-audio keeps it)",
    "location and time": " (--keep-location keeps them)",
}


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """A callback that draws a bar on a terminal, and writes a line now and then to a log."""
    if sys.stderr.isatty():
        from rich import progress as bars
        from rich.console import Console

        name = bars.TextColumn("{task.description}", markup=False)
        columns = name, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn()
        with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda name, share: bar.update(task, description=printable(name), completed=share)
        return

    due = time.monotonic() + _LOG_INTERVAL_S

    def log(name: str, share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_INTERVAL_S
            print(printable(f"{share:4.0%} {name}"), file=sys.stderr)

    yield log


def show_error(message: str) -> None:
    print(printable(f"error: {message}"), file=sys.stderr)


def show_methods(settings: Settings) -> None:
    """What the chosen methods do not hide, and what their noise promises."""
    for name in settings.methods:
        method, level = METHODS[name], settings.level
        chosen = f"{name} at level {level}" if method.has_levels else name
        if not method.withstands(level):
            safe = "the default level or " if method.withstands_from else ""
            print(
                f"warning: {chosen} is reversible: faces or plates can be recovered from it. "
                f"Use {safe}--method fill for footage that leaves the vehicle.",
                file=sys.stderr,
            )
        if method.epsilons:
            each = method.epsilons[level - 1]
            print(
                f"{chosen}: epsilon is {each:g} for one region in one frame. It adds up: "
                f"an object that is in 30 frames has {30 * each:g}."
            )


def show_batch(result: BatchResult) -> None:
    """Trouble goes to stderr, and the summary to stdout."""
    for path, reason in result.skipped.items():
        print(printable(f"skipped: {path}: {reason}"), file=sys.stderr)
    for file in result.done:
        if file.damaged_frames:
            lost = _count(file.damaged_frames, "frame")
            print(printable(f"warning: {file.source}: {lost} damaged or lost"), file=sys.stderr)
    for path, cause in result.failed.items():
        show_error(f"{path}: {cause}")
    if not result.done:
        return

    made = [file for file in result.done if not file.reused]
    masks = sum((Counter(file.masks) for file in made), Counter[str]())
    if made:
        what = str(made[0].target) if len(made) == 1 else _count(len(made), "file")
        frames = _count(sum(file.frames for file in made), "frame")
        faces, plates = _count(masks["face"], "face mask"), _count(masks["plate"], "plate mask")
        regions = f", {_count(masks[FIXED], 'region')}" if masks[FIXED] else ""
        print(printable(f"Wrote {what}: {frames}, {faces}, {plates}{regions}."))
    if reused := len(result.done) - len(made):
        print(f"Skipped {_count(reused, 'file')} already finished with these settings.")
    for part, files in Counter(part for file in made for part in file.left_out).items():
        where = f" of {_count(files, 'file')}" if len(made) > 1 else ""
        print(f"Left out{where}: {part}{_REMEDIES.get(part, '')}.")
    if result.failed:
        print(f"{_count(len(result.failed), 'input')} failed.")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """File names may hold terminal escapes, or bytes that are no text."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
