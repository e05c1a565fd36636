"""The command line of `scripts/bench`. Prints Markdown tables."""

import math
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.accuracy import measure_folder
from benchmarks.blind import CONDITIONS, Tally, measure_blind
from benchmarks.labelling import DISTORTIONS, measure_labels
from benchmarks.planting import LEAKS, SOUND
from benchmarks.speed import (
    measure_blind_speed,
    measure_methods,
    measure_scoring,
    measure_speed,
    measure_verifying,
)
from roadveil import RoadveilError, Settings
from roadveil_models.boxes import Kind
from roadveil_models.coco import read_coco_folder
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.models import load_models

_CONFIDENCES = (0, 0.7, 0.9, 2)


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
    verifier: Annotated[
        bool, typer.Option("--verifier", help="Measure the verifier, not the anonymizer.")
    ] = False,
    blind: Annotated[
        bool, typer.Option("--blind", help="Measure the verifier with no original.")
    ] = False,
    methods: Annotated[
        bool, typer.Option("--methods", help="Time each masking method, and its score.")
    ] = False,
) -> None:
    """Measure accuracy and speed beside the floor and the peers. Use a quiet machine."""
    if not labelled and not video:
        raise typer.BadParameter("give --labelled, --video or both")
    if methods:
        _method_tables(labelled or [], video or [], seconds, repeats)
        return
    if blind:
        _blind_tables(labelled or [], video or [])
        return
    if verifier:
        _verifier_tables(labelled or [], video or [], seconds)
        return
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
    for folder in _sets(roots):
        for kind, tool, rates in measure_folder(folder, settings, peers, deface):
            found, false = _share(rates.detection), _share(rates.false)
            _row(folder.name, kind.label, tool, found, false, f"{rates.median_mask_ratio:.2f}")


def _method_tables(roots: list[Path], clips: list[Path], seconds: float, repeats: int) -> None:
    with TemporaryDirectory() as scratch:
        if clips:
            speeds = measure_methods(clips, seconds, repeats, Path(scratch))
            _header("Method", "Level", "Frames/s", "Of fill")
            for (name, level), speed in speeds.items():
                _row(name, str(level), f"{speed:.1f}", f"{speed / speeds['fill', 5]:.0%}")
        if roots:
            _header("Scoring", "Took, s", "Peak MB")
            for name, *figures in measure_scoring(_sets(roots), Path(scratch)):
                _row(name, *(f"{figure:.0f}" for figure in figures))


def _verifier_tables(roots: list[Path], clips: list[Path], seconds: float) -> None:
    if roots:
        _header("Pictures", "Set", "Kind", "Found", "Found and counted", "Precision")
        models = load_models()
        for name, distortion in DISTORTIONS.items():
            for folder in _sets(roots):
                for kind, *rates in measure_labels(folder, distortion, models):
                    _row(name, folder.name, kind.label, *map(_share, rates))
    if clips:
        _header("Verifying", "Video, s", "Frames judged", "Took, s", "Peak MB")
        with TemporaryDirectory() as scratch:
            for name, *figures in measure_verifying(clips, seconds, Path(scratch)):
                _row(name, *(f"{figure:.0f}" for figure in figures))


def _blind_tables(roots: list[Path], clips: list[Path]) -> None:
    pictures = [picture for folder in _sets(roots) for picture in read_coco_folder(folder)]
    for condition in CONDITIONS if pictures else ():
        with TemporaryDirectory() as scratch:
            _blind_table(condition, *measure_blind(pictures, condition, Path(scratch)))
    if clips:
        _header("Pictures", "Took, s", "Peak MB")
        with TemporaryDirectory() as scratch:
            _row(*(f"{figure:.0f}" for figure in measure_blind_speed(clips, Path(scratch))))


def _blind_table(condition: str, tallies: dict[Kind, Tally], strays: Rate) -> None:
    _header(condition, "Leaks", *LEAKS, "Sound flagged", "Strays", "Hits", "Misses", "Confidence")
    for kind, own in sorted(tallies.items()):
        shares = [own.share(*LEAKS), *map(own.share, LEAKS), own.share(SOUND)]
        counts = (f"{own.counts[is_hit]} for {own.true_counts[is_hit]}" for is_hit in (True, False))
        bands = (f"{low}+: {_share(own.right(low, high))}" for low, high in pairwise(_CONFIDENCES))
        in_own_sets = f"{own.strays} in {own.pictures}"
        _row(kind.label, *map(_share, shares), in_own_sets, *counts, ", ".join(bands))
    print(f"\nFindings on no labelled object: {strays.count} in {strays.total} pictures.")


def _sets(roots: list[Path]) -> list[Path]:
    inner = ([file.parent for file in sorted(root.glob("*/labels.json"))] for root in roots)
    return [folder for root, own in zip(roots, inner, strict=True) for folder in own or [root]]


def _share(rate: Rate) -> str:
    return f"{rate.value or 0:.1%} ({rate.count}/{rate.total})"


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
