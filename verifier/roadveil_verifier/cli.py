"""The verifier's commands. They join `roadveil` through an entry point, and import lazily."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from roadveil_models.errors import SetupError


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.")] = Path(
        "roadveil-demo"
    ),
) -> None:
    """Make a short street clip and anonymize it. Needs no download and no file of yours."""
    _require_extra()
    from roadveil import terminal
    from roadveil_verifier.demo import run_demo

    with terminal.progress() as on_progress:
        made = run_demo(output, on_progress)
    terminal.show_batch(made.result)
    typer.echo(f"\nLook at:\n  {made.comparison}  before and after, side by side")
    typer.echo(f"  {made.original}  the clip\n  {made.anonymized}  what may leave the car")
    typer.echo(f"  {made.masks}  what was masked in each frame")


def _require_extra() -> None:
    if find_spec("skimage") is None:
        raise SetupError(
            "this command needs the 'verifier' extra: in a clone of Roadveil, "
            'run pip install ".[verifier]"'
        )
