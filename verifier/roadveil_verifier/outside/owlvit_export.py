"""From OWL-ViT's weights to ONNX, with the prompts built in so that no text model is left."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, OwlViTForObjectDetection


class _Prompted(torch.nn.Module):
    def __init__(self, model: Any, queries: torch.Tensor) -> None:
        super().__init__()
        self.model, self._queries = model, queries

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        grid = self.model.image_embedder(pixels)[0]
        cells = grid.flatten(1, 2)
        logits = self.model.class_predictor(cells, self._queries[None])[0]
        return logits, self.model.box_predictor(cells, grid)


@torch.no_grad()
def export(folder: Path, prompts: Sequence[str], scratch: Path) -> Path:
    model: Any = OwlViTForObjectDetection.from_pretrained(
        folder, use_safetensors=True, attn_implementation="eager"
    )
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer(list(prompts), padding=True, return_tensors="pt")
    text = model.owlvit.text_model(tokens["input_ids"], tokens["attention_mask"]).pooler_output
    side, target = model.config.vision_config.image_size, scratch / "owlvit.onnx"
    torch.onnx.export(
        _Prompted(model, model.owlvit.text_projection(text)).eval(),
        (torch.zeros(1, 3, side, side),),
        target,
        input_names=["pixels"],
        output_names=["logits", "boxes"],
        opset_version=17,
        dynamo=False,
    )
    return target
