"""The `roadveil` command. Heavy modules are imported inside commands, so `--help` is quick."""

import io
import os
import signal
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated

import typer

from roadveil import __version__
from roadveil_models.errors import RoadveilError, SetupError

BAD_INPUT = 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"roadveil {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Hide faces and licence plates in vehicle footage, and verify that they are hidden."""


def option(text: str, metavar: str | None = None) -> typer.models.OptionInfo:
    info: typer.models.OptionInfo = typer.Option(help=text, metavar=metavar, show_default=False)
    return info


Level = Annotated[int | None, option("The method's strength. Default: 5.", "1..5")]
WholeFrame = Annotated[
    bool, typer.Option("--whole-frame", help="Apply the method to all of every picture.")
]


@app.command()
def anonymize(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Pictures, videos or folders.", readable=False),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A file for one file, otherwise a folder.")
    ],
    method: Annotated[str | None, option("How to mask. Default: fill.", "NAME")] = None,
    level: Level = None,
    plate_method: Annotated[str | None, option("For plates. Default: --method.", "NAME")] = None,
    whole_frame: WholeFrame = False,
    face: Annotated[Path | None, option("For face-swap. Default: generated.", "PICTURE")] = None,
    plate: Annotated[Path | None, option("For plate-swap. Default: generated.", "PICTURE")] = None,
    background: Annotated[Path | None, option("For replace-background.", "PICTURE")] = None,
    masks: Annotated[Path | None, option("Write what was masked.", "FILE.jsonl")] = None,
    region: Annotated[
        list[str] | None,
        option("Always mask this, in pixels or percent. May be repeated.", "LEFT,TOP,RIGHT,BOTTOM"),
    ] = None,
    keep_audio: Annotated[bool, typer.Option("--keep-audio", help="Keep the sound.")] = False,
    keep_location: Annotated[
        bool, typer.Option("--keep-location", help="Keep GPS and time tags and tracks.")
    ] = False,
    encoder: Annotated[str | None, option("FFmpeg encoder. Default: libx264.", "NAME")] = None,
    quality: Annotated[float | None, option("Lower is better. Default: 26.", "CRF")] = None,
    encoder_option: Annotated[list[str] | None, option("May be repeated.", "KEY=VALUE")] = None,
    provider: Annotated[str | None, option("ONNX Runtime provider. Default: cpu.", "NAME")] = None,
    provider_option: Annotated[list[str] | None, option("May be repeated.", "KEY=VALUE")] = None,
    model: Annotated[
        Path | None, option("A detector that you trained, or a folder from add-model.", "DIR")
    ] = None,
    detect_interval: Annotated[
        float | None, option("Between searched frames; 0 searches all. Default: 0.1.", "SECONDS")
    ] = None,
    look_ahead: Annotated[
        float | None, option("How far masks reach around a sighting. Default: 0.3.", "SECONDS")
    ] = None,
    threads: Annotated[int | None, option("Cap the threads. Default: all cores.", "N")] = None,
) -> None:
    """Mask the faces and plates in pictures, videos and folders.

    Methods: fill, pixelate, gaussian-blur, box-blur, mean-blur, channel-shuffle, color-offset,
    face-swap, plate-swap, replace-background, laplace, laplace-pixelate.
    """
    from roadveil import batch, terminal
    from roadveil.settings import Settings

    chosen = {
        "method": method,
        "level": level,
        "plate_method": plate_method,
        "whole_frame": whole_frame,
        "face": face,
        "plate": plate,
        "background": background,
        "regions": region,
        "keep_audio": keep_audio,
        "keep_location": keep_location,
        "encoder": encoder,
        "quality": quality,
        "encoder_options": _pairs(encoder_option),
        "provider": provider,
        "provider_options": _pairs(provider_option),
        "model": model,
        "detect_interval_s": detect_interval,
        "look_ahead_s": look_ahead,
        "threads": threads,
    }
    settings = Settings(**{name: value for name, value in chosen.items() if value is not None})
    terminal.show_methods(settings)
    with terminal.progress() as on_progress:
        result = batch.anonymize(inputs, output, settings, masks=masks, on_progress=on_progress)
    terminal.show_batch(result)
    if result.failed:
        raise typer.Exit(BAD_INPUT)


def _pairs(texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise SetupError(f"option {text!r} is not KEY=VALUE")
    return dict(text.split("=", 1) for text in texts or ())


def main() -> None:
    """Run the command line, with the commands that other packages add."""
    # Our arrays are too small to share out, and idle pool threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe may not take Chinese.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for command in entry_points(group="roadveil.commands"):
        app.command(command.name)(command.load())
    try:
        app(prog_name="roadveil")
    except RoadveilError as error:
        from roadveil.terminal import show_error

        show_error(str(error))
        sys.exit(BAD_INPUT)
