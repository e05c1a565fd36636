"""The training commands, in the order they are run: `python -m training --help`."""

import pickle
from pathlib import Path
from random import Random
from typing import Annotated

import cv2
import torch
import typer

from roadveil_models.boxes import Kind
from roadveil_models.detector import Rules
from roadveil_models.session import Session
from training.calibration import fit_rule, observe
from training.checker import Checker, checker_loss, pretrained_checker
from training.crops import Crops, harden, mine
from training.data import Source, read_source
from training.export import export
from training.loop import Recipe, train
from training.mosaics import Mosaics
from training.proposer import Proposer, proposer_loss

app = typer.Typer(add_completion=False, no_args_is_help=True)

Folders = Annotated[
    list[str],
    typer.Argument(help="COCO folders (labels.json, images/). FOLDER=2 draws one twice as often."),
]
Run = Annotated[Path, typer.Option(help="Folder for checkpoints and the exported detector.")]
Steps = Annotated[int, typer.Option(help="Train up to this step. 0 exports the last checkpoint.")]
Workers = Annotated[int, typer.Option(help="Processes that make examples; each holds all data.")]
_CALIBRATION_SAMPLES = 200


@app.callback()
def _prepare(threads: Annotated[int, typer.Option(help="Threads for the network.")] = 1) -> None:
    """Train Roadveil's detector. A command that was interrupted goes on from its checkpoint."""
    cv2.setNumThreads(0)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)


def _read(folders: list[str]) -> list[Source]:
    return [read_source(folder) for folder in folders]


@app.command()
def proposer(folders: Folders, run: Run, steps: Steps = 23_000, workers: Workers = 1) -> None:
    """Train the first stage and write RUN/proposer.onnx."""
    run.mkdir(parents=True, exist_ok=True)
    network, mosaics = Proposer(), Mosaics(_read(folders))
    recipe = Recipe(mosaics.draw, proposer_loss, batch_size=24, adam_rate=3e-3, muon_rate=0.006)
    train(network, recipe, steps, run / "proposer.pt", workers)
    samples = [mosaics.draw(Random(-seed))[0] for seed in range(_CALIBRATION_SAMPLES)]
    export(network, samples, ["logits", "boxes"], {2: "height", 3: "width"}, run / "proposer.onnx")


@app.command()
def patches(folders: Folders, run: Run) -> None:
    """Collect the second stage's examples with RUN/proposer.onnx."""
    found = mine(Session(run / "proposer.onnx"), _read(folders))
    (run / "patches.pickle").write_bytes(pickle.dumps(found))


@app.command()
def checker(
    run: Run,
    steps: Steps = 7_200,
    workers: Workers = 0,
    from_scratch: Annotated[
        bool,
        typer.Option(help="Do not start from ImageNet's filters: no download, none of its terms."),
    ] = False,
) -> None:
    """Train the second stage and write RUN/checker.onnx."""
    checkpoint = run / "checker.pt"
    network = Checker() if from_scratch else pretrained_checker()
    crops = Crops(pickle.loads((run / "patches.pickle").read_bytes()))
    recipe = Recipe(crops.draw, checker_loss, batch_size=64, adam_rate=1e-3)
    train(network, recipe, steps, checkpoint, workers)
    samples = [crops.draw(Random(-seed))[0] for seed in range(_CALIBRATION_SAMPLES)]
    export(network, samples, ["logits"], {0: "batch"}, run / "checker.onnx")


@app.command("harden")
def harden_patches(run: Run) -> None:
    """Once, when RUN/checker.onnx is half trained: draw its mistakes more often from now on."""
    path = run / "patches.pickle"
    hardened = harden(pickle.loads(path.read_bytes()), Session(run / "checker.onnx"))
    path.write_bytes(pickle.dumps(hardened))


@app.command()
def rules(
    run: Run,
    faces: Annotated[str, typer.Option(help="A COCO folder in which every face is labelled.")],
    plates: Annotated[str, typer.Option(help="One in which every plate is. Both at full size.")],
    face_false_rate: float = 0.08,
    plate_false_rate: float = 0.08,
) -> None:
    """Fit thresholds on validation pictures and write RUN/rules.json. RUN is then a --model."""
    fitted = Rules(
        face=fit_rule(observe(run, read_source(faces).validation), Kind.FACE, face_false_rate),
        plate=fit_rule(observe(run, read_source(plates).validation), Kind.PLATE, plate_false_rate),
    )
    (run / "rules.json").write_text(fitted.model_dump_json(indent=2) + "\n")


app(prog_name="python -m training")
