"""The floor: decode and encode, with nothing in between. Given a folder of peers, their plain loop.

Usage: python -m benchmarks.transcode SOURCE TARGET [PEERS]
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import av

_FLOOR_OPTIONS = {"preset": "ultrafast", "crf": "26", "x264-params": "cabac=1:deblock=0,0"}


def transcode(source: str, target: str, change: Callable[[av.VideoFrame], av.VideoFrame]) -> None:
    with av.open(source) as reader, av.open(target, "w") as writer:
        video = reader.streams.video[0]
        stream = writer.add_stream("libx264", video.guessed_rate, _FLOOR_OPTIONS)
        stream.width, stream.height = video.width, video.height
        stream.thread_type = video.thread_type = "AUTO"
        for number, decoded in enumerate(reader.decode(video)):
            frame = change(decoded)
            frame.pict_type = av.video.frame.PictureType.NONE
            frame.pts, frame.time_base = number, 1 / stream.codec_context.framerate
            writer.mux(stream.encode(frame))
        writer.mux(stream.encode(None))


def _peer_masking(folder: Path) -> Callable[[av.VideoFrame], av.VideoFrame]:
    # Imported here so that the floor does not pay for them.
    import numpy as np

    from benchmarks import peers

    threads = os.cpu_count() or 1
    faces = peers.peer("yunet", folder / "yunet.onnx", 0.5, threads)
    plates = peers.peer("hyperlpr3", folder / "hyperlpr3.onnx", 0.5, threads)

    def mask(frame: av.VideoFrame) -> av.VideoFrame:
        bgr = np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)
        boxes = np.vstack([faces(bgr, 0.5).xyxy, plates(bgr, 0.5).xyxy])
        for left, top, right, bottom in boxes.clip(0).astype(int):
            bgr[top:bottom, left:right] = 0
        return av.VideoFrame.from_ndarray(bgr, "bgr24")

    return mask


if __name__ == "__main__":
    change = _peer_masking(Path(sys.argv[3])) if sys.argv[3:] else lambda frame: frame
    transcode(sys.argv[1], sys.argv[2], change)
