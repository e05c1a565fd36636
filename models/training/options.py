"""The options that training commands share."""

from pathlib import Path
from typing import Annotated

import typer

Folders = Annotated[
    list[str],
    typer.Argument(help="COCO folders (labels.json, images/). FOLDER=2 draws one twice as often."),
]
Run = Annotated[Path, typer.Option(help="Folder for checkpoints and the exported detector.")]
Steps = Annotated[int, typer.Option(help="Train up to this step. 0 exports the last checkpoint.")]
Workers = Annotated[int, typer.Option(help="Processes that make examples.")]
Minutes = Annotated[float, typer.Option(help="Finish in this time, if need be in fewer steps.")]
Batch = Annotated[int, typer.Option(help="Examples in a step.")]
Large = Annotated[bool, typer.Option(help="For the lab's labeller, not for the vehicle.")]
Teachers = Annotated[Path, typer.Option(help="A folder with yunet.onnx and hyperlpr3.onnx.")]
FromScratch = Annotated[
    bool, typer.Option(help="Do not start from ImageNet's filters: no download, none of its terms.")
]
