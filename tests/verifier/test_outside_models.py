"""Other makers' detectors: adding them, decoding them, and running them in the lab and the car."""

import hashlib
import json
import string
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

import roadveil
from roadveil import SetupError
from roadveil_models.boxes import Kind, iou
from roadveil_models.coco import read_coco_folder
from roadveil_models.outside import TYPES
from roadveil_models.outside.folder import read_entries
from roadveil_models.outside.model import OutsideModel
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv
from roadveil_verifier import add_model
from tests.footage import coverage
from tests.verifier import lab

onnx = pytest.importorskip("onnx", reason="needs the 'train' extra")

FACE_BOX = (40, 24, 104, 100)


def write_yolo(path, names=("face",), side=128, score=0.9, task="detect"):
    """An Ultralytics export that sees class 0 at `FACE_BOX` in whatever it is shown."""
    left, top, right, bottom = FACE_BOX
    rows = np.zeros((1, 4 + len(names), 8), np.float32)
    rows[0, :5, 0] = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top, score
    make, floats = onnx.helper.make_tensor_value_info, onnx.TensorProto.FLOAT
    node = onnx.helper.make_node("Constant", [], ["out"], value=onnx.numpy_helper.from_array(rows))
    ends = [make("images", floats, [1, 3, side, side])], [make("out", floats, rows.shape)]
    model = onnx.helper.make_model(
        onnx.helper.make_graph([node], "yolo", *ends),
        ir_version=9,
        opset_imports=[onnx.helper.make_opsetid("", 17)],
    )
    onnx.helper.set_model_props(model, {"task": task, "names": str(dict(enumerate(names)))})
    onnx.save(model, path)
    return path


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def load(folder):
    [entry] = read_entries(folder)
    return OutsideModel(entry, entry.file(folder))


def in_own_process(program, *arguments):
    """PyPI's torchvision does not load beside every torch, and neither library needs it here."""
    line = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-2000:]


def test_a_changed_file_is_refused(tmp_path):
    source, folder = write_yolo(tmp_path / "a.onnx"), tmp_path / "models"
    with pytest.raises(SetupError, match=f"its SHA-256 is {sha256(source)}"):
        add_model("ultralytics", source, folder, sha256="0" * 64)
    assert not folder.exists()
    entry = add_model("ultralytics", source, folder, sha256=sha256(source).upper())
    assert load(folder).kinds == {Kind.FACE}
    write_yolo(entry.file(folder), score=0.1)
    with pytest.raises(SetupError, match="not the file that was pinned"):
        load(folder)


@pytest.mark.parametrize(
    ("model_type", "made", "options", "cause"),
    [
        ("yunet", {}, {}, "not a yunet model"),
        ("hyperlpr3", {}, {}, "not a hyperlpr3 model"),
        ("owlvit", {}, {}, "name the folder"),
        ("ultralytics", {"names": ["car", "dog"]}, {}, "one of its classes: car, dog"),
        ("ultralytics", {}, {"plate": ["lp2"]}, "one of its classes: face"),
        ("ultralytics", {"task": "pose"}, {}, "not a detection model"),
        ("ultralytics", {}, {"name": "../up"}, "name"),
        ("ultralytics", {}, {"threshold": 1.5}, "threshold"),
    ],
)
def test_what_cannot_work_is_refused_when_it_is_added(tmp_path, model_type, made, options, cause):
    with pytest.raises(SetupError, match=cause):
        add_model(model_type, write_yolo(tmp_path / "a.onnx", **made), tmp_path / "m", **options)
    assert not (tmp_path / "m").exists()


def test_classes_are_named_and_models_are_kept_side_by_side(tmp_path):
    source = write_yolo(tmp_path / "a.onnx", names=["head", "车牌", "car"])
    add_model("ultralytics", source, tmp_path, name="one")
    add_model("ultralytics", source, tmp_path, name="two")
    add_model("ultralytics", source, tmp_path, name="one", face=["head"])
    classes = {entry.name: entry.classes for entry in read_entries(tmp_path)}
    assert classes == {"one": {0: "face", 1: "plate"}, "two": {1: "plate"}}
    with pytest.raises(SetupError, match="is another file"):
        add_model("ultralytics", write_yolo(tmp_path / "b.onnx"), tmp_path, name="a")


@contextmanager
def hub_with(path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path == "/lab/faces/resolve/main/a.onnx" else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", sha256(path))
            self.send_header("Content-Length", str(path.stat().st_size))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(path.read_bytes())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_hubs_model_needs_its_hash(tmp_path, monkeypatch):
    source = write_yolo(tmp_path / "a.onnx")

    def add(name, *options):
        line = [sys.executable, "-m", "roadveil", "add-model", "ultralytics", name, *options]
        return subprocess.run([*line, "-o", tmp_path / "m"], capture_output=True, text=True)

    with hub_with(source) as address:
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert "give --sha256" in add("hf:lab/faces/a.onnx").stderr
        absent = add("hf:lab/faces/b.onnx", "--sha256", sha256(source))
        assert (absent.returncode, "cannot be downloaded" in absent.stderr) == (2, True)
        assert add("hf:lab/faces/a.onnx", "--sha256", sha256(source)).returncode == 0
    assert load(tmp_path / "m").entry.source == "hf:lab/faces/a.onnx"


def test_the_vehicles_own_detector_sees_to_the_kind_that_a_model_lacks(tmp_path):
    add_model("ultralytics", write_yolo(tmp_path / "a.onnx", side=1280), tmp_path / "m")
    bgr, objects = lab.street(60)
    source, settings = lab.save(tmp_path / "a.png", bgr), roadveil.Settings(model=tmp_path / "m")
    roadveil.anonymize(source, tmp_path / "b.png", settings, masks=tmp_path / "masks.jsonl")
    masks = json.loads((tmp_path / "masks.jsonl").read_text())["masks"]
    faces, plates = ([m["box"] for m in masks if m["kind"] == kind.label] for kind in Kind)
    assert coverage(FACE_BOX, faces) == 1
    assert all(coverage(box, plates) > 0.9 for box in lab.counted(objects, "plate"))

    (tmp_path / "m/ultralytics.onnx").unlink()
    with pytest.raises(SetupError, match="ultralytics"):
        roadveil.anonymize(source, tmp_path / "c.png", settings)
    assert not (tmp_path / "c.png").exists()


@pytest.mark.parametrize(
    ("name", "references", "side"),
    [("yunet", "wider", None), ("yunet", "wider", 640), ("hyperlpr3", "easypr_cn", None)],
)
def test_the_peers_find_real_objects(real_data, tmp_path, name, references, side):
    """A hub's YuNet takes only 640 by 640, so a picture is searched in tiles."""
    model = onnx.load(real_data.parent / f"peers/{name}.onnx")
    for axis in model.graph.input[0].type.tensor_type.shape.dim[2:] if side else ():
        axis.dim_value = side
    onnx.save(model, tmp_path / "a.onnx")
    add_model(name, tmp_path / "a.onnx", tmp_path / "m")
    model, found = load(tmp_path / "m"), []
    for labels in read_coco_folder(real_data / "test" / references)[:12]:
        seen = model.find(Yuv.from_bgr(cv2.imread(str(labels.path))), 0.75)
        fits = iou(labels.xyxy[labels.qualifies], seen[seen.scores >= 0.5].xyxy)
        found += (fits.max(axis=1, initial=0) > 0.5).tolist()
    assert np.mean(found) >= 0.8


ULTRALYTICS = """
import os, sys, types
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=sys.argv[2])
import cv2, numpy, torch, ultralytics
from ultralytics.utils.nms import TorchNMS
from roadveil_verifier import add_model
sys.modules["torchvision"] = types.ModuleType("torchvision")
sys.modules["torchvision"].ops = TorchNMS
os.chdir(sys.argv[2])
torch.manual_seed(0)
torch.set_num_threads(1)
name = sys.argv[1]
maker = ultralytics.RTDETR if "detr" in name else ultralytics.YOLO
network = type(maker(name).model)(name, nc=2, verbose=False)
network.names, network.args = {0: "License_Plate", 1: "face"}, {"imgsz": 160, "task": "detect"}
picture = cv2.imread("a.png")
for layer in network.modules():  # Untrained, it would say the same of every cell.
    if isinstance(layer, torch.nn.BatchNorm2d):
        layer.momentum = 1
        layer.weight.data.fill_(0.3)
    elif isinstance(layer, torch.nn.Linear | torch.nn.Conv2d) and layer.bias is not None:
        layer.reset_parameters()
network.train()(torch.from_numpy(picture[..., ::-1].copy()).permute(2, 0, 1)[None] / 255)
torch.save({"model": network.eval(), "train_args": network.args}, "own.pt")
add_model("ultralytics", "own.pt", "models")
[result] = maker("own.pt").predict(picture, conf=0.01, iou=1, imgsz=160, max_det=2000)
numpy.save("theirs", result.boxes.data.numpy())
"""


@pytest.mark.skipif(not find_spec("ultralytics"), reason="needs the 'ultralytics' extra")
@pytest.mark.parametrize("name", ["yolo11n.yaml", "yolov10n.yaml", "yolov8n-rtdetr.yaml"])
def test_our_decoding_is_ultralytics_own(tmp_path, name):
    bgr = lab.street(60)[0][300:460, 300:460]
    lab.save(tmp_path / "a.png", bgr)
    in_own_process(ULTRALYTICS, name, tmp_path)
    [entry] = read_entries(tmp_path / "models")
    assert entry.classes == {0: "plate", 1: "face"}
    assert entry.family == ("detr" if "detr" in name else "yolo")
    ours, _ = TYPES["ultralytics"].decode(Session(entry.file(tmp_path / "models")), bgr, 0.01)
    theirs = np.load(tmp_path / "theirs.npy").clip(0, 160)
    assert len(ours) == len(theirs) > 100
    assert theirs[:, 4].std() > 0.005
    rows = np.column_stack([ours.xyxy.clip(0, 160), ours.scores * 100, ours.kinds * 100])
    distances = np.abs(theirs[:, None] * [1, 1, 1, 1, 100, 100] - rows[None]).max(axis=2)
    assert distances.min(axis=1).max() < 0.1


OWLVIT = """
import os, sys
sys.modules["torchvision"] = None
import numpy, torch, transformers
from PIL import Image
from roadveil_verifier import add_model
os.chdir(sys.argv[1])
torch.manual_seed(0)
small = dict(hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
tokenizer = transformers.CLIPTokenizer.from_pretrained("own")
config = transformers.OwlViTConfig(
    text_config=small | {"vocab_size": len(tokenizer), "max_position_embeddings": 32},
    vision_config=small | {"image_size": 160},
    projection_dim=32,
)
model = transformers.OwlViTForObjectDetection(config).eval()
for layer in model.modules():
    if isinstance(layer, torch.nn.Linear):
        layer.reset_parameters()
model.save_pretrained("own")
tokenizer.save_pretrained("own")
add_model("owlvit", "own", "models")
prepare = transformers.OwlViTImageProcessorPil(do_resize=False)
pixels = prepare(Image.open("a.png"), return_tensors="pt")
text = tokenizer(["a human face", "a license plate"], padding=True, return_tensors="pt")
with torch.no_grad():
    answer = model(pixel_values=pixels["pixel_values"], **text)
numpy.savez("theirs", logits=answer.logits[0], boxes=answer.pred_boxes[0])
"""


@pytest.mark.skipif(not find_spec("transformers"), reason="needs the 'owlvit' extra")
def test_owlvit_answers_as_it_does_in_transformers(tmp_path):
    bgr = lab.street(60)[0][300:460, 300:460]
    lab.save(tmp_path / "a.png", bgr)
    letters = list(string.ascii_lowercase)
    words = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    (tmp_path / "own").mkdir()
    lab.write_json(tmp_path / "own/vocab.json", {word: row for row, word in enumerate(words)})
    (tmp_path / "own/merges.txt").write_text("#version: 0.2\n")
    in_own_process(OWLVIT, tmp_path)
    [entry] = read_entries(tmp_path / "models")
    ours, _ = TYPES["owlvit"].decode(Session(entry.file(tmp_path / "models")), bgr, 0)
    theirs = np.load(tmp_path / "theirs.npz")
    assert entry.classes == {0: "face", 1: "plate"}
    assert ours.scores == pytest.approx(1 / (1 + np.exp(-theirs["logits"].max(axis=1))), abs=1e-3)
    assert ours.kinds.tolist() == theirs["logits"].argmax(axis=1).tolist()
    centres = (ours.xyxy[:, :2] + ours.xyxy[:, 2:]) / 2
    assert centres == pytest.approx(theirs["boxes"][:, :2] * 160, abs=0.1)
