"""The training commands, in the order they are run: `python -m training --help`."""

import math
import pickle
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import cv2
import torch
import typer

from roadveil_models.boxes import Kind
from roadveil_models.detector import Rule, Rules
from roadveil_models.inspector import Inspector
from roadveil_models.session import Session
from roadveil_models.traits import Trait
from roadveil_verifier.blind.members import OwnMember
from roadveil_verifier.blind.rules import PanelRules, Weights
from roadveil_verifier.metrics.sharpness import Calibration
from roadveil_verifier.models import load_models
from roadveil_verifier.ocr import pp_ocr
from training import method_commands
from training.calibration import fit_rule, observe
from training.checker import Checker, checker_loss, load_imagenet_filters
from training.crops import Crops
from training.data import Source, preload, read_source
from training.export import export, export_float
from training.families import FAMILIES, HARMED_BY_INT8
from training.families.backbone import Member, members_loss
from training.finder import Finder, finder_loss
from training.loop import Recipe, train
from training.mosaics import Masked, Mosaics
from training.options import (
    Batch,
    Folders,
    FromScratch,
    Large,
    Minutes,
    Run,
    Steps,
    Teachers,
    Workers,
)
from training.outlines import outline
from training.pairs import Pairs
from training.panel_rules import fit_fusion, fit_say, fit_vote, plant
from training.patches import Patch, harden, mine
from training.proposer import Proposer, proposer_loss, widen
from training.refiner import Refiner, refiner_loss
from training.refiner_crops import RefinerCrops
from training.sharpness import face_judge, fit, plate_judge
from training.views import fisheye_pose, random_pose

app = typer.Typer(add_completion=False, no_args_is_help=True)
app.add_typer(method_commands.app)

_ANY_SIZE = {2: "height", 3: "width"}


@app.callback()
def _prepare(threads: Annotated[int, typer.Option(help="Threads for the network.")] = 1) -> None:
    """Train Roadveil's networks. A command that was interrupted goes on from its checkpoint."""
    cv2.setNumThreads(0)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)


def _read(folders: list[str]) -> list[Source]:
    return [read_source(folder) for folder in folders]


def _set_up(run: Path, folders: list[str]) -> list[Source]:
    """Make the run's folder, and decode the training pictures."""
    run.mkdir(parents=True, exist_ok=True)
    sources = _read(folders)
    preload(sources)
    return sources


def _started_from(checkpoint: Path | None, network: Proposer) -> Proposer:
    if checkpoint:
        widen(torch.load(checkpoint, map_location="cpu")["network"], network)
    return network


def _load_patches(run: Path) -> list[Patch]:
    return list(pickle.loads((run / "patches.pickle").read_bytes()))


def _save_patches(run: Path, found: list[Patch]) -> None:
    (run / "patches.pickle").write_bytes(pickle.dumps(found))


@app.command()
def proposer(
    folders: Folders,
    run: Run,
    large: Large = False,
    start_from: Annotated[
        Path | None, typer.Option(help="A proposer.pt of this size or smaller.", exists=True)
    ] = None,
    steps: Steps = 23_000,
    minutes: Minutes = math.inf,
    batch: Batch = 24,
    workers: Workers = 1,
) -> None:
    """Train the first stage and write RUN/proposer.onnx."""
    network, sources = _started_from(start_from, Proposer(large)), _set_up(run, folders)
    muon_rate = 0.003 if start_from else 0.006
    mosaics = Mosaics(sources, fisheye_pose if large else random_pose)
    recipe = Recipe(mosaics.draw, proposer_loss, batch, adam_rate=3e-3, muon_rate=muon_rate)
    train(network, recipe, steps, run / "proposer.pt", workers, minutes)
    export(network, recipe.samples(), ["logits", "boxes"], _ANY_SIZE, run / "proposer.onnx")


@app.command()
def members(
    folders: Folders,
    run: Run,
    family: Annotated[list[str], typer.Option(help=f"Any of: {', '.join(FAMILIES)}.")],
    steps: Steps = 40_000,
    minutes: Minutes = math.inf,
    batch: Batch = 16,
    workers: Workers = 1,
    from_scratch: FromScratch = False,
) -> None:
    """Train detectors for the panel, on one stream of examples, and write RUN/FAMILY.onnx."""
    networks = torch.nn.ModuleDict({n: Member(FAMILIES[n](not from_scratch)) for n in family})
    draw = Mosaics(_set_up(run, folders), random_pose, Masked.AS_NOTHING).draw
    recipe = Recipe(draw, members_loss, batch, adam_rate=3e-3, muon_rate=0.005)
    train(networks, recipe, steps, run / f"{'-'.join(family)}.pt", workers, minutes)
    samples = recipe.samples()
    for name, network in networks.items():
        outputs, target = ["logits", "boxes"], run / f"{name}.onnx"
        if name in HARMED_BY_INT8:
            export_float(network, samples[0], outputs, target)
        else:
            export(network, samples, outputs, _ANY_SIZE, target)


@app.command()
def inspector(
    folders: Folders,
    run: Run,
    start_from: Annotated[Path | None, typer.Option(help="A proposer.pt.", exists=True)] = None,
    steps: Steps = 40_000,
    minutes: Minutes = math.inf,
    batch: Batch = 16,
    workers: Workers = 1,
) -> None:
    """Train the network that finds objects under masks, and write RUN/inspector.onnx."""
    network = _started_from(start_from, Proposer(large=True, traits=len(Trait)))
    draw = Mosaics(_set_up(run, folders), fisheye_pose, Masked.AS_OBJECTS).draw
    recipe = Recipe(draw, proposer_loss, batch, adam_rate=3e-3, muon_rate=0.003)
    train(network, recipe, steps, run / "inspector.pt", workers, minutes)
    export(network, recipe.samples(), ["logits", "boxes"], _ANY_SIZE, run / "inspector.onnx")


@app.command()
def patches(folders: Folders, run: Run, large: Large = False) -> None:
    """Collect the second stage's examples with RUN/proposer.onnx."""
    _save_patches(run, mine(Session(run / "proposer.onnx"), _read(folders), large))


@app.command()
def checker(
    run: Run, steps: Steps = 7_200, workers: Workers = 0, from_scratch: FromScratch = False
) -> None:
    """Train the vehicle's second stage and write RUN/checker.onnx."""
    network = Checker()
    if not from_scratch:
        load_imagenet_filters(network)
    recipe = Recipe(Crops(_load_patches(run)).draw, checker_loss, batch_size=64, adam_rate=1e-3)
    train(network, recipe, steps, run / "checker.pt", workers)
    export(network, recipe.samples(), ["logits"], {0: "batch"}, run / "checker.onnx")


@app.command("harden")
def harden_patches(
    run: Run,
    checker: Annotated[Path | None, typer.Option(help="In place of RUN/checker.onnx.")] = None,
) -> None:
    """Once, with a checker that is at least half trained: draw its mistakes more often."""
    _save_patches(run, harden(_load_patches(run), Session(checker or run / "checker.onnx")))


@app.command("outline")
def outline_patches(
    run: Run,
    teachers: Teachers,
) -> None:
    """For the labeller: give the patches the standard's outlines."""
    sessions = (Session(teachers / name) for name in ("yunet.onnx", "hyperlpr3.onnx"))
    _save_patches(run, outline(_load_patches(run), *sessions))


@app.command()
def refiner(
    run: Run,
    steps: Steps = 30_000,
    minutes: Minutes = math.inf,
    batch: Batch = 128,
    workers: Workers = 1,
    from_scratch: FromScratch = False,
) -> None:
    """Train the labeller's second stage and write RUN/refiner.onnx."""
    network = Refiner()
    if not from_scratch:
        load_imagenet_filters(network)
    recipe = Recipe(RefinerCrops(_load_patches(run)).draw, refiner_loss, batch, adam_rate=1.2e-3)
    train(network, recipe, steps, run / "refiner.pt", workers, minutes)
    export(network, recipe.samples(), ["logits", "corners"], {0: "batch"}, run / "refiner.onnx")


@app.command()
def finder(
    folders: Folders,
    run: Run,
    steps: Steps = 40_000,
    minutes: Minutes = math.inf,
    batch: Batch = 48,
    workers: Workers = 1,
) -> None:
    """Train the mask finder and write RUN/finder.onnx."""
    network, sources = Finder(), _set_up(run, folders)
    recipe = Recipe(Pairs(sources).draw, finder_loss, batch, adam_rate=3e-3, muon_rate=0.006)
    train(network, recipe, steps, run / "finder.pt", workers, minutes)
    export(network, recipe.samples(), ["logits"], _ANY_SIZE, run / "finder.onnx")


@app.command()
def rules(
    run: Run,
    faces: Annotated[str, typer.Option(help="A COCO folder in which every face is labelled.")],
    plates: Annotated[str, typer.Option(help="One in which every plate is. Both at full size.")],
    face_false_rate: float = 0.08,
    plate_false_rate: float = 0.08,
    large: Large = False,
) -> None:
    """Fit thresholds on validation pictures and write RUN/rules.json. RUN is then a --model."""

    def fitted_on(folder: str, kind: Kind, false_rate: float) -> Rule:
        observed = observe(run, read_source(folder).validation, large)
        return fit_rule(observed, kind, false_rate, large)

    fitted = Rules(
        face=fitted_on(faces, Kind.FACE, face_false_rate),
        plate=fitted_on(plates, Kind.PLATE, plate_false_rate),
    )
    (run / "rules.json").write_text(fitted.model_dump_json(indent=2) + "\n")


@app.command("panel-rules")
def panel_rules(
    run: Run,
    faces: Annotated[str, typer.Option(help="A COCO folder in which every face is labelled.")],
    plates: Annotated[str, typer.Option(help="One with every plate. FOLDER=3 masks it thrice.")],
) -> None:
    """Fit the votes of RUN's members and the blind findings, and write RUN/rules.json."""
    sources = {Kind.FACE: read_source(faces), Kind.PLATE: read_source(plates)}
    pictures, unfitted = {k: s.validation for k, s in sources.items()}, Weights(face=[], plate=[])
    votes = {name: fit_vote(OwnMember(name, run, unfitted), pictures) for name in FAMILIES}
    shipped = load_models()
    panel = replace(shipped.panel, own=[OwnMember(name, run, vote) for name, vote in votes.items()])
    panel = replace(panel, say=fit_say(panel, pictures))
    models = replace(shipped, panel=panel, inspector=Inspector(run))
    planted = [
        plant(picture, seed, models)
        for source in sources.values()
        for seed in range(math.ceil(source.weight))
        for picture in source.validation
    ]
    fitted = PanelRules(votes=votes, say=dict(panel.say), fusion=fit_fusion(planted))
    (run / "rules.json").write_text(fitted.model_dump_json() + "\n")


@app.command("sharpness")
def fit_sharpness(
    run: Run,
    faces: Annotated[str, typer.Option(help="A COCO folder with faces, at full size.")],
    plates: Annotated[str, typer.Option(help="One with plates.")],
    teachers: Teachers,
) -> None:
    """Calibrate sharpness on validation pictures and write RUN/sharpness.json."""
    finds, reads = face_judge(Session(teachers / "yunet.onnx")), plate_judge(pp_ocr())
    fitted = Calibration(
        face=fit(read_source(faces).validation, Kind.FACE, finds),
        plate=fit(read_source(plates).validation, Kind.PLATE, reads),
    )
    (run / "sharpness.json").write_text(fitted.model_dump_json() + "\n")


app(prog_name="python -m training")
