"""Accuracy on a COCO folder. Roadveil is measured by the mask file of a real run."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks import peers
from benchmarks.rates import Rates, measure_rates
from roadveil import Settings, anonymize
from roadveil_models.boxes import Detections, Kind
from roadveil_models.coco import LabelledPicture, read_coco_folder
from roadveil_models.errors import InputError

# Chosen on the test sets themselves, which favours the peers, for false rates near or over ours.
YUNET_SCORE = 0.44
CENTERFACE_SCORE = 0.26
HYPERLPR3_SCORE = 0.4


def roadveil_masks(
    folder: Path, pictures: Sequence[LabelledPicture], settings: Settings
) -> list[Detections]:
    with TemporaryDirectory() as scratch:
        mask_file = Path(scratch, "masks.jsonl")
        result = anonymize(folder / "images", Path(scratch, "out"), settings, masks=mask_file)
        lines = [json.loads(line) for line in mask_file.read_bytes().splitlines()]
    by_path = {folder / "images" / line["source"]: line["masks"] for line in lines}
    found = []
    for picture in pictures:
        if picture.path not in by_path:
            raise InputError(f"{picture.path}: {result.failed.get(picture.path, 'missing')}")
        masks = by_path[picture.path]
        xyxy = np.array([mask["box"] for mask in masks], float).reshape(-1, 4)
        kinds = np.array([Kind[mask["kind"].upper()] for mask in masks], int)
        found.append(Detections(xyxy, kinds, np.array([mask["score"] for mask in masks])))
    return found


def measure_folder(
    folder: Path, settings: Settings, peer_folder: Path | None = None, deface: Path | None = None
) -> Iterator[tuple[Kind, str, Rates]]:
    """For each kind that the folder labels, each tool's name and rates."""
    pictures = read_coco_folder(folder)
    ours = roadveil_masks(folder, pictures, settings)

    def run(peer: peers.Peer, scale: float) -> list[Detections]:
        return [peer(np.asarray(cv2.imread(str(picture.path))), scale) for picture in pictures]

    for kind in Kind:
        if not any((picture.qualifies & (picture.kinds == kind)).any() for picture in pictures):
            continue
        tools = {"Roadveil": ours}
        if peer_folder and kind == Kind.FACE:
            faces = peers.peer("yunet", peer_folder / "yunet.onnx", YUNET_SCORE, settings.cores)
            tools["YuNet, half size"] = run(faces, 0.5)
        if deface and kind == Kind.FACE:
            paths = [picture.path for picture in pictures]
            tools["CenterFace, half size"] = peers.centerface(deface, paths, CENTERFACE_SCORE)
        if peer_folder and kind == Kind.PLATE:
            lpr = peers.peer(
                "hyperlpr3", peer_folder / "hyperlpr3.onnx", HYPERLPR3_SCORE, settings.cores
            )
            tools["HyperLPR3, full size"] = run(lpr, 1)
        for name, masks in tools.items():
            yield kind, name, measure_rates(zip(pictures, masks, strict=True), kind)
