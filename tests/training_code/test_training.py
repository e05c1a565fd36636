"""Training on a user's own COCO folder, from labels to a detector that `--model` loads."""

import json
import shutil
import subprocess
import sys
from functools import partial
from random import Random

import numpy as np
import pytest
from PIL import Image

from roadveil_models.boxes import Kind
from roadveil_models.faces import PORTRAIT_POINTS, render_face
from roadveil_models.labeller import LAB_WEIGHTS, Labeller
from roadveil_models.mask_finder import MaskFinder
from roadveil_models.scene import METHOD_WEIGHTS, Segmenter, Thing
from roadveil_models.session import Session
from roadveil_models.traits import Trait
from roadveil_models.yuv import Yuv
from roadveil_verifier.blind.rules import PANEL_WEIGHTS, PanelRules
from roadveil_verifier.street import street_frame
from tests.footage import coverage

torch = pytest.importorskip("torch", reason="needs the 'train' extra")

from roadveil_models.detector import WEIGHTS, Detector  # noqa: E402
from training.covering import traits_of  # noqa: E402
from training.data import read_source  # noqa: E402
from training.export import export  # noqa: E402
from training.families import FAMILIES  # noqa: E402
from training.families.backbone import Member  # noqa: E402
from training.landmarks import Landmarked  # noqa: E402
from training.layers import normalise  # noqa: E402
from training.lean import draw_face  # noqa: E402
from training.loop import Recipe, train  # noqa: E402
from training.mosaics import Mosaics  # noqa: E402
from training.pairs import Pairs  # noqa: E402
from training.proposer import Proposer, proposer_loss, widen  # noqa: E402
from training.views import View, random_pose, transform, turn  # noqa: E402

torch.set_num_threads(1)  # Threads spin against each other on networks this small.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coco")
    (folder / "images").mkdir()
    images, annotations = [], []
    for number in range(40):
        bgr, objects = street_frame(45 + number % 5 * 9)
        Image.fromarray(bgr[..., ::-1]).save(folder / f"images/{number}.jpg")
        images.append({"id": number, "file_name": f"{number}.jpg"})
        for box, kind in zip(objects.xyxy, objects.kinds.tolist(), strict=True):
            bbox = [*box[:2], *(box[2:] - box[:2])]
            annotations.append({"image_id": number, "category_id": kind + 1, "bbox": bbox})
    categories = [{"id": kind + 1, "name": kind.label} for kind in Kind]
    labels = {"categories": categories, "images": images, "annotations": annotations}
    (folder / "labels.json").write_text(json.dumps(labels))
    return folder


def test_validation_pictures_are_never_trained_on(folder):
    source = read_source(f"{folder}=2")
    parts = [{picture.path for picture in part} for part in (source.training, source.validation)]
    assert all(parts)
    assert len(parts[0] | parts[1]) == len(parts[0]) + len(parts[1]) == 40
    assert source.weight == 2


@pytest.mark.parametrize("seed", range(20))
def test_boxes_follow_their_pixels(seed):
    bgr = np.zeros((100, 100, 3), np.uint8)
    bgr[40:56, 30:70] = 255
    view = View(bgr, np.array([[30.0, 40, 70, 56]]), np.array([Kind.PLATE]), np.array([False]))
    linear = random_pose(Random(seed), Kind.FACE) * 1.3
    moved = transform(view, linear, np.array([50, 48]), np.array([45, 52]), (96, 96))
    rows, columns = np.nonzero(moved.bgr[..., 0] > 200)
    painted = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert moved.xyxy[0] == pytest.approx(painted, abs=2)


def test_a_resumed_run_equals_an_unbroken_one_and_learns(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("training.loop._STEPS_PER_CHECKPOINT", 15)
    mosaics = Mosaics([read_source(str(folder))])
    losses, networks = [], []

    def loss(network, batch):
        if len(losses) == 50:
            losses.append(None)
            raise KeyboardInterrupt
        value = proposer_loss(network, batch)
        losses.append(value.item())
        return value

    def run(name):
        torch.manual_seed(0)
        networks.append(Proposer())
        train(networks[-1], Recipe(mosaics.draw, loss, 2, 0.03, 0.05), 30, tmp_path / name, 0)

    run("unbroken.pt")
    with pytest.raises(KeyboardInterrupt):
        run("resumed.pt")
    run("resumed.pt")
    assert len(losses) == 51 + 15
    assert np.mean(losses[20:30]) < np.mean(losses[:10])
    assert torch.equal(networks[0].classes.weight, networks[2].classes.weight)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_export_answers_as_the_network_does(folder, tmp_path):
    mosaics = Mosaics([read_source(str(folder))])
    samples = [mosaics.draw(Random(seed))[0] for seed in range(8)]
    torch.manual_seed(0)
    network = Proposer()
    for _ in range(30):  # Gives batch norm its statistics.
        network(normalise(torch.from_numpy(np.stack(samples[:4]))))
    export(network, samples, ["logits", "boxes"], {2: "height", 3: "width"}, tmp_path / "a.onnx")
    wide = np.hstack(samples[:2])[None]
    expected = network(normalise(torch.from_numpy(wide)))
    for ours, theirs in zip(Session(tmp_path / "a.onnx").run(wide), expected, strict=True):
        assert np.abs(ours - theirs.detach().numpy()).mean() < 0.04


def run_command(run, *arguments):
    line = [sys.executable, "-m", "training", *map(str, arguments), "--run", str(run)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_the_commands_make_a_detector(folder, tmp_path):
    """The proposer needs an hour to be of use, so the later steps start from the shipped one."""

    command = partial(run_command, tmp_path)
    command("proposer", folder, "--steps=2")
    assert Session(tmp_path / "proposer.onnx").run(np.zeros((1, 64, 96, 3), np.uint8))[1].shape == (
        1,
        4,
        8,
        12,
    )
    (tmp_path / "proposer.onnx").write_bytes((WEIGHTS / "proposer.onnx").read_bytes())
    command("patches", folder)
    command("checker", "--steps=3", "--from-scratch")
    command("rules", "--faces", folder, "--plates", folder)
    bgr, objects = street_frame(60)
    found = Detector(tmp_path).detect_picture(Yuv.from_bgr(bgr))
    assert all(coverage(box, found.xyxy) > 0.5 for box in objects.xyxy[-2:])


def test_a_widened_proposer_starts_with_the_small_ones_answers():
    torch.manual_seed(0)
    small, large, yuv = Proposer().eval(), Proposer(large=True).eval(), torch.randn(1, 3, 64, 64)
    widen(small.state_dict(), large)
    for ours, theirs in zip(large(yuv), small(yuv), strict=True):
        assert (ours - theirs).abs().max() < 0.02


def test_the_finders_examples_mark_what_was_painted(folder):
    pairs, inside, outside = Pairs([read_source(str(folder))]), [], []
    for seed in range(150):
        stacked, painted = pairs.draw(Random(seed))
        change = np.abs(stacked[..., 3:6] - 128.0).max(axis=2)
        if stacked[0, 0, 7] > 128 and 0 < painted.mean() < 200:
            inside.append(change[painted > 0].mean())
            outside.append(change[painted == 0].mean())
    assert np.mean(inside) > 3 * np.mean(outside) > 0


def test_the_commands_make_the_labs_networks(folder, tmp_path):
    run_command(tmp_path, "proposer", folder, "--large", "--steps=1", "--batch=2")
    (tmp_path / "proposer.onnx").write_bytes((LAB_WEIGHTS / "proposer.onnx").read_bytes())
    run_command(tmp_path, "patches", folder, "--large")
    run_command(tmp_path, "refiner", "--minutes=0.02", "--batch=4", "--from-scratch")
    run_command(tmp_path, "rules", "--faces", folder, "--plates", folder, "--large")
    run_command(tmp_path, "finder", folder, "--steps=2", "--batch=2")
    bgr, objects = street_frame(60)
    picture = Yuv.from_bgr(bgr)
    assert coverage(objects.xyxy[-1], Labeller(tmp_path).find(picture).found.xyxy) > 0.5
    assert MaskFinder(tmp_path).logits(picture.packed((333, 101)), None).shape == (101, 333)


@pytest.mark.parametrize(
    ("degrees", "painted", "sigma", "shown"),
    [
        (0, np.s_[:0], 0, "eyes nose mouth skin"),
        (0, np.s_[:], 100, ""),
        (0, np.s_[:], 1.5, "eyes nose mouth"),
        (0, np.s_[53:], 100, "eyes skin"),
        (180, np.s_[50:], 100, "nose mouth skin"),
    ],
)
def test_what_shows_of_a_face_follows_its_pose_and_the_masks_strength(
    degrees, painted, sigma, shown
):
    box, sigmas = np.array([[30.0, 25, 70, 75]]), np.zeros((100, 100), np.float32)
    view = View(sigmas, box, np.array([Kind.FACE]), np.array([False]), turn(degrees))
    sigmas[painted] = sigma
    [traits] = traits_of(view, sigmas)
    assert [t.name.lower() for t in list(Trait)[1:] if traits[t] > 0.5] == shown.split()
    assert traits[Trait.PAINTED] == pytest.approx(np.mean(sigmas > 0), abs=0.1)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_members_answer_does_not_depend_on_far_pixels(family):
    """It is trained on 192 pixels and searches whole frames."""
    torch.manual_seed(0)
    network, yuv = Member(FAMILIES[family](False)).eval(), torch.randn(1, 3, 64, 768)
    for whole, part in zip(network(yuv), network(yuv[..., :512]), strict=True):
        assert torch.allclose(whole[..., :8], part[..., :8], atol=1e-5)


def test_the_commands_make_the_blind_methods_networks(folder, tmp_path):
    brief = folder, "--steps=1", "--batch=2", "--workers=0"
    run_command(
        tmp_path, "members", *brief, "--family=mobile", "--family=attention", "--from-scratch"
    )
    run_command(tmp_path, "inspector", *brief)
    for name, channels in ("mobile", 4), ("attention", 4), ("inspector", 4 + len(Trait)):
        boxes = Session(tmp_path / f"{name}.onnx").run(np.zeros((1, 64, 320, 3), np.uint8))[1]
        assert boxes.shape == (1, channels, 8, 40)
    for shipped in (*PANEL_WEIGHTS.glob("*.onnx"), LAB_WEIGHTS / "inspector.onnx"):
        shutil.copy(shipped, tmp_path)
    run_command(tmp_path, "panel-rules", "--faces", folder, "--plates", folder)
    fitted, shipped = PanelRules.read(tmp_path), PanelRules.read(PANEL_WEIGHTS)
    assert list(fitted.votes) == list(shipped.votes) == list(FAMILIES)
    assert len(fitted.fusion.shows.face) == len(shipped.fusion.shows.face)


def test_the_command_makes_a_segmenter(tmp_path):
    bgr = street_frame(89)[0][360:, 800:]
    things = np.zeros(bgr.shape[:2], np.uint8)
    things[80:, 170:350] = Thing.PERSON
    for part, pixels in ("images", bgr), ("things", things):
        (tmp_path / part).mkdir()
        Image.fromarray(pixels).save(tmp_path / part / "a.png")
    brief = "--steps=1", "--batch=2", "--workers=0", "--from-scratch"
    run_command(tmp_path, "segmenter", tmp_path, "--people", tmp_path, *brief)
    chances = Segmenter(tmp_path).chances(Yuv.from_bgr(bgr))
    assert chances.shape == (len(Thing), 176, 240)
    assert np.allclose(chances.sum(axis=0), 1, atol=1e-5)


def test_the_lean_that_is_taught_is_the_one_that_is_shown():
    portrait = np.pad(render_face(Random(0)), ((16, 32), (32, 32), (0, 0)), "edge")
    faces, agreements = [Landmarked(portrait, np.add(PORTRAIT_POINTS, (32, 16)), 1, 60)], []
    shipped = Session(METHOD_WEIGHTS / "lean.onnx")
    for seed in range(40):
        yuv, wanted = draw_face(faces, Random(seed))
        agreements.append(shipped.run(yuv[None])[0][0] @ wanted)
    assert np.quantile(agreements, 0.2) > 0.85
