"""The command line of `scripts/bench`. Prints Markdown tables."""

import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.accuracy import measure_folder
from benchmarks.speed import measure_speed
from roadveil import RoadveilError, Settings


def bench(
    labelled: Annotated[
        list[Path] | None,
        typer.Option(
            help="A COCO folder (labels.json, images/), or a folder of them.", exists=True
        ),
    ] = None,
    video: Annotated[
        list[Path] | None,
        typer.Option(help="An H.264 or H.265 MP4. Several, of one size, are joined.", exists=True),
    ] = None,
    seconds: Annotated[float, typer.Option(help="Repeat the clips up to this length.")] = 60,
    repeats: Annotated[int, typer.Option(help="Time this often; report the median.", min=1)] = 3,
    peers: Annotated[
        Path | None, typer.Option(help="A folder with yunet.onnx and hyperlpr3.onnx.", exists=True)
    ] = None,
    deface: Annotated[
        Path | None, typer.Option(help="A virtual environment with deface in it.", exists=True)
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A detector that you trained.")] = None,
) -> None:
    """Measure accuracy and speed beside the floor and the peers. Use a quiet machine."""
    if not labelled and not video:
        raise typer.BadParameter("give --labelled, --video or both")
    if labelled:
        _accuracy_table(labelled, Settings(model=model), peers, deface)
    if video:
        _header("Tool", "Frames/s", "Of the floor", "Peak MB", "Size/source", "Luma PSNR, dB")
        options = ["--model", str(model)] if model else []
        with TemporaryDirectory() as scratch:
            floor = 0.0
            for run in measure_speed(
                video, seconds, repeats, Path(scratch), options, peers, deface
            ):
                floor = floor or run.frames_per_s
                speed = f"{run.frames_per_s:.1f}", f"{run.frames_per_s / floor:.0%}"
                psnr = "" if math.isnan(run.psnr_db) else f"{run.psnr_db:.1f}"
                _row(run.tool, *speed, f"{run.peak_mb:.0f}", f"{run.size_ratio:.2f}", psnr)
    for name, given in ("YuNet and HyperLPR3 (--peers)", peers), ("deface (--deface)", deface):
        if not given:
            print(f"\nNot run: {name}.")


def _accuracy_table(
    roots: list[Path], settings: Settings, peers: Path | None, deface: Path | None
) -> None:
    _header("Set", "Kind", "Tool", "Detection rate", "False rate", "Median mask/box")
    for root in roots:
        for labels in sorted(root.glob("*/labels.json")) or [root / "labels.json"]:
            for kind, tool, rates in measure_folder(labels.parent, settings, peers, deface):
                found = f"{rates.detection_rate:.1%} ({rates.hits}/{rates.objects})"
                false = f"{rates.false_rate:.1%} ({rates.false_masks}/{rates.masks})"
                size = f"{rates.median_mask_ratio:.2f}"
                _row(labels.parent.name, kind.label, tool, found, false, size)


def _header(*titles: str) -> None:
    print()
    _row(*titles)
    _row(*["---"] * len(titles))


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


try:
    typer.run(bench)
except RoadveilError as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(2)
