"""From a trained network to an ONNX file, as a rule INT8, that reads bytes, channels last."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from roadveil_models.boxes import Pixels
from training.layers import INPUT_SCALE, INPUT_ZERO, normalise

_INPUT = "normalised"


class _Samples:
    def __init__(self, samples: Sequence[Pixels]) -> None:
        self._batches = (normalise(torch.from_numpy(yuv[None])).numpy() for yuv in samples)

    def get_next(self) -> dict[str, Any] | None:
        batch = next(self._batches, None)
        return None if batch is None else {_INPUT: batch}


def export(
    network: nn.Module,
    samples: Sequence[Pixels],
    outputs: list[str],
    free_axes: dict[int, str],
    target: Path,
) -> None:
    """Quantize on `samples`. `free_axes` names the axes of (batch, 3, height, width) that vary."""
    with TemporaryDirectory() as folder:
        floats, integers = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        _trace(
            network,
            normalise(torch.from_numpy(samples[0][None])),
            _INPUT,
            outputs,
            free_axes,
            floats,
        )
        exact_input = {
            "scale": np.array(INPUT_SCALE, np.float32),
            "zero_point": np.array(INPUT_ZERO, np.uint8),
        }
        quantization.quant_pre_process(floats, floats, skip_symbolic_shape=True)
        quantization.quantize_static(
            floats,
            integers,
            _Samples(samples),
            per_channel=True,
            # With 8-bit weights, sums saturate on x86 processors that lack VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"TensorQuantOverrides": {_INPUT: [exact_input]}},
        )
        model = onnx.load(integers)
    _read_bytes_directly(model.graph)
    onnx.checker.check_model(model)
    onnx.save(model, target)


def export_float(network: nn.Module, sample: Pixels, outputs: list[str], target: Path) -> None:
    """For a network of pictures of any size that INT8 would harm. It reads bytes too."""
    example = torch.from_numpy(sample[None])
    _trace(_ReadingBytes(network), example, "yuv", outputs, {1: "height", 2: "width"}, target)


class _ReadingBytes(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, yuv: torch.Tensor) -> Any:
        return self.network(normalise(yuv))


def _trace(
    network: nn.Module,
    example: torch.Tensor,
    name: str,
    outputs: list[str],
    free_axes: dict[int, str],
    target: Path,
) -> None:
    output_axes = [0] if 0 in free_axes else [2, 3]
    torch.onnx.export(
        network.cpu().eval(),
        (example,),
        target,
        input_names=[name],
        output_names=outputs,
        dynamic_axes={name: free_axes} | {o: {a: f"{o}_{a}" for a in output_axes} for o in outputs},
        opset_version=17,
        dynamo=False,  # The newer exporter writes this machine's paths into the file.
    )


def _read_bytes_directly(graph: onnx.GraphProto) -> None:
    """Quantizing the normalised input gives the pixels back, so take those as the input."""
    [quantize] = [node for node in graph.node if _INPUT in node.input]
    quantize.CopyFrom(
        onnx.helper.make_node("Transpose", ["yuv"], quantize.output, perm=[0, 3, 1, 2])
    )
    axes = [axis.dim_param or axis.dim_value for axis in graph.input[0].type.tensor_type.shape.dim]
    shape = [axes[0], axes[2], axes[3], axes[1]]
    graph.input[0].CopyFrom(
        onnx.helper.make_tensor_value_info("yuv", onnx.TensorProto.UINT8, shape)
    )
