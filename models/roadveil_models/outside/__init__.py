"""Other makers' detectors. ONNX Runtime alone runs them."""

from dataclasses import dataclass

from roadveil_models.boxes import Kind
from roadveil_models.outside import hyperlpr3, owlvit, yolo, yunet
from roadveil_models.outside.inputs import Decoder


@dataclass(frozen=True)
class ModelType:
    decode: Decoder
    family: str
    threshold: float
    """The score from which an object counts, unless the model's folder says otherwise."""
    largest_object: int
    """In pixels. The search halves the picture until it is no larger."""
    kinds: tuple[Kind, ...] = ()
    """Those that it finds. Empty if the model names its classes itself."""


TYPES = {
    "yunet": ModelType(yunet.decode, "separable", 0.6, 300, (Kind.FACE,)),
    "hyperlpr3": ModelType(hyperlpr3.decode, "yolo", 0.5, 400, (Kind.PLATE,)),
    "owlvit": ModelType(owlvit.decode, "attention", 0.1, 768, tuple(Kind)),
    "ultralytics": ModelType(yolo.decode, "yolo", 0.25, 640),
}
