"""Plain clips to and from BGR arrays, for showing things. Anonymizing does not go through BGR."""

from collections.abc import Container, Iterable, Iterator
from pathlib import Path

import av
import numpy as np

from roadveil.atomic import replacing
from roadveil_models.boxes import Pixels


def write_clip(target: Path, frames_bgr: Iterable[Pixels], rate: int) -> None:
    """Write H.264 in MP4."""
    with replacing(target) as partial, av.open(str(partial.absolute()), "w", "mp4") as container:
        stream = container.add_stream("libx264", rate, {"preset": "superfast", "crf": "20"})
        for bgr in frames_bgr:
            if not stream.codec_context.is_open:
                stream.height, stream.width = bgr.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(bgr, "bgr24")))
        container.mux(stream.encode(None))


def read_clip(source: Path, numbers: Container[int]) -> Iterator[Pixels]:
    """The frames with the given numbers."""
    with av.open(str(source.absolute())) as container:
        for number, frame in enumerate(container.decode(video=0)):
            if number in numbers:
                yield np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)
