"""The commands that make the masking methods' own models."""

import math
from functools import partial
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from roadveil_models.session import Session
from training.data import read_source
from training.export import export, export_float
from training.face_space import fit_face_space
from training.landmarks import landmarked
from training.lean import draw_face, lean_loss, lean_network
from training.loop import Recipe, train
from training.options import Batch, Folders, FromScratch, Minutes, Run, Steps, Teachers, Workers
from training.scenes import Scenes, read_scenes
from training.segmenter import Segmenter, segmenter_loss

app = typer.Typer()

SceneFolders = Annotated[list[Path], typer.Argument(help="Folders with images/ and things/.")]
_TEACHERS_EXAMPLES = 80


@app.command("label-scenes")
def label_scenes(
    labelled: SceneFolders,
    pictures: Annotated[str, typer.Option(help="A COCO folder, whose training part is labelled.")],
    output: Annotated[Path, typer.Option("--output", "-o")],
    count: int = 250,
) -> None:
    """Label people and vehicles in further pictures, with DINOv2. Needs transformers."""
    from training.scene_teacher import Teacher

    rng, folders = Random(0), map(read_scenes, labelled)
    examples = [s for f in folders for s in rng.sample(f, min(len(f), _TEACHERS_EXAMPLES))]
    paths = [picture.path for picture in read_source(pictures).training]
    Teacher(examples).label(rng.sample(paths, min(len(paths), count)), output)


@app.command()
def segmenter(
    folders: SceneFolders,
    people: Annotated[Path, typer.Option(help="Such a folder with one whole person a picture.")],
    run: Run,
    steps: Steps = 40_000,
    minutes: Minutes = math.inf,
    batch: Batch = 16,
    workers: Workers = 1,
    from_scratch: FromScratch = False,
) -> None:
    """Train the network that finds people and vehicles, and write RUN/segmenter.onnx."""
    run.mkdir(parents=True, exist_ok=True)
    network, read = Segmenter(not from_scratch), {f: read_scenes(f) for f in {*folders, people}}
    draw = Scenes([read[folder] for folder in folders], read[people]).draw
    recipe = Recipe(draw, segmenter_loss, batch, adam_rate=2e-3, muon_rate=0.003)
    train(network, recipe, steps, run / "segmenter.pt", workers, minutes)
    export_float(network, draw(Random(0))[0], ["logits"], run / "segmenter.onnx")


@app.command()
def faces(
    folders: Folders, run: Run, teachers: Teachers, steps: Steps = 6000, workers: Workers = 0
) -> None:
    """For `face-swap`: write RUN/faces.npz, to draw faces from, and RUN/lean.onnx."""
    run.mkdir(parents=True, exist_ok=True)
    pictures = [picture for folder in folders for picture in read_source(folder).training]
    found = list(landmarked(pictures, Session(teachers / "yunet.onnx")))
    fit_face_space(found).write(run)
    network, draw = lean_network(), partial(draw_face, found)
    recipe = Recipe(draw, lean_loss, batch_size=48, adam_rate=2e-3, muon_rate=0.006)
    train(network, recipe, steps, run / "lean.pt", workers)
    export(network, recipe.samples(), ["lean"], {0: "batch"}, run / "lean.onnx")
