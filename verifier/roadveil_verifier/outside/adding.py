"""`add_model`: from another maker's weights to an entry in a folder of models."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from roadveil.atomic import replacing
from roadveil_models.boxes import Kind
from roadveil_models.coco import kind_named
from roadveil_models.errors import SetupError, first_fault
from roadveil_models.outside import TYPES, yolo
from roadveil_models.outside.folder import LIST_NAME, Entry, ModelList, read_entries
from roadveil_models.outside.model import OutsideModel
from roadveil_models.session import Session, file_sha256
from roadveil_verifier.outside import ultralytics_export
from roadveil_verifier.outside.sources import fetch

_PROMPTS = {Kind.FACE: ["a human face"], Kind.PLATE: ["a license plate"]}


def add_model(
    model_type: str,
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    sha256: str | None = None,
    name: str | None = None,
    threshold: float | None = None,
    face: Sequence[str] = (),
    plate: Sequence[str] = (),
) -> Entry:
    """Copy or export a model into the folder `output`, in place of any of the same name.

    `source` is a file, a folder, or `hf:OWNER/NAME[/FILE]`, which needs `sha256`. `face` and
    `plate` name an Ultralytics model's classes, where their names do not tell, or prompt OWL-ViT.
    """
    if model_type not in TYPES:
        raise SetupError(f"type {model_type!r} is not one of: {', '.join(TYPES)}")
    folder, named, usual = Path(output), {Kind.FACE: face, Kind.PLATE: plate}, TYPES[model_type]
    if usual.kinds and model_type != "owlvit" and (face or plate):
        raise SetupError(f"{model_type} has no classes to name")
    others = read_entries(folder) if (folder / LIST_NAME).exists() else []
    weights = fetch(os.fspath(source), sha256)
    if weights.is_dir() != (model_type == "owlvit"):
        wanted = "a file" if weights.is_dir() else "the folder that holds model.safetensors"
        raise SetupError(f"{source}: for {model_type}, name {wanted}")

    with TemporaryDirectory() as scratch:
        onnx, family, kinds = _as_onnx(model_type, weights, named, Path(scratch))
        try:
            entry = Entry.model_validate(
                {
                    "name": name or model_type,
                    "type": model_type,
                    "family": family,
                    "sha256": file_sha256(onnx),
                    "threshold": usual.threshold if threshold is None else threshold,
                    "classes": {number: kind.label for number, kind in kinds.items()},
                    "source": source if str(source).startswith("hf:") else weights.name,
                }
            )
        except ValidationError as error:
            raise SetupError(first_fault(error)) from error
        OutsideModel(entry, onnx)
        kept = [other for other in others if other.name != entry.name]
        is_foreign = len(kept) == len(others) and entry.file(folder).exists()
        if is_foreign and file_sha256(entry.file(folder)) != entry.sha256:
            raise SetupError(f"{entry.file(folder)}: is another file; give another --name")
        with replacing(entry.file(folder)) as partial:
            shutil.copyfile(onnx, partial)
    with replacing(folder / LIST_NAME) as partial:
        partial.write_text(
            ModelList(models=[*kept, entry]).model_dump_json(indent=1) + "\n", "utf-8"
        )
    return entry


def _as_onnx(
    model_type: str, weights: Path, named: dict[Kind, Sequence[str]], scratch: Path
) -> tuple[Path, str, dict[int, Kind]]:
    """The ONNX file, its family, and the kind of each class number."""
    usual = TYPES[model_type]
    if model_type == "owlvit":
        given = named if any(named.values()) else _PROMPTS
        prompts = {prompt: kind for kind, own in given.items() for prompt in own}
        onnx = _export_owlvit(weights, list(prompts), scratch)
        return onnx, usual.family, dict(enumerate(prompts.values()))
    if model_type != "ultralytics":
        return weights, usual.family, {int(kind): kind for kind in usual.kinds}
    is_onnx = weights.suffix.lower() == ".onnx"
    onnx = weights if is_onnx else ultralytics_export.export(weights, scratch)
    session = Session(onnx)
    family = "detr" if yolo.is_transformer(session) else usual.family
    return onnx, family, _kinds_of_classes(session, named, weights)


def _export_owlvit(folder: Path, prompts: Sequence[str], scratch: Path) -> Path:
    try:
        from roadveil_verifier.outside import owlvit_export
    except ImportError as error:
        raise SetupError(f"exporting OWL-ViT needs the 'owlvit' extra ({error})") from error
    try:
        return owlvit_export.export(folder, prompts, scratch)
    except (OSError, ValueError, RuntimeError) as error:
        raise SetupError(f"{folder}: not an OWL-ViT model ({error})") from error


def _kinds_of_classes(
    session: Session, named: dict[Kind, Sequence[str]], weights: Path
) -> dict[int, Kind]:
    try:
        names = yolo.class_names(session)
    except ValueError as error:
        raise SetupError(f"{weights}: {error}") from error
    chosen = {name: kind for kind, own in named.items() for name in own}
    kinds = {number: chosen.get(name, kind_named(name)) for number, name in names.items()}
    known = {number: kind for number, kind in kinds.items() if kind is not None}
    if not known or chosen.keys() - names.values():
        listed = ", ".join(list(names.values())[:20])
        raise SetupError(f"{weights}: give --face or --plate with one of its classes: {listed}")
    return known
