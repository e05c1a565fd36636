"""Speed, memory, size and fidelity of whole processes on one video."""

import json
import math
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from statistics import median

import av
import cv2
import numpy as np

from roadveil.methods import METHODS
from roadveil.methods.method import LEVELS
from roadveil_models.errors import SetupError

_PEER_SECONDS = 4
"""The peers get about one clip: on a minute they would take a quarter of an hour."""
_BLIND_PICTURES = 500
_BLIND_SECONDS = 24

# A child's peak memory starts at its parent's, so a small process must be the parent.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
assert status in (0, 3), status  # 3 is the verdict "incomplete".
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Timing:
    tool: str
    frames_per_s: float
    peak_mb: float
    size_ratio: float
    psnr_db: float = math.nan


def join_clips(clips: Sequence[Path], seconds: float, target: Path) -> int:
    """Repeat whole clips of one size, not re-encoded, until there is enough. Returns frames."""
    frames, start_s = 0, 0.0
    with av.open(str(target), "w") as writer:
        stream = None
        for clip in cycle(clips):
            if start_s >= seconds:
                break
            with av.open(str(clip)) as reader:
                video = reader.streams.video[0]
                # Each clip's own parameter sets must travel in the stream.
                in_band = av.BitStreamFilterContext(
                    f"{video.codec.canonical_name}_mp4toannexb", video
                )
                stream = stream or writer.add_mux_stream(
                    video.codec.canonical_name,
                    video.guessed_rate,
                    width=video.width,
                    height=video.height,
                )
                assert video.time_base
                offset, end = round(start_s / video.time_base), 0
                for source in reader.demux(video):
                    for packet in in_band.filter(source if source.size else None):
                        assert packet.pts is not None
                        assert packet.dts is not None
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        end = max(end, packet.pts + (packet.duration or 0))
                        packet.stream, packet.time_base = stream, video.time_base
                        writer.mux(packet)
                        frames += 1
                start_s = float(end * video.time_base)
    return frames


def measure_speed(
    clips: Sequence[Path],
    seconds: float,
    repeats: int,
    scratch: Path,
    options: Sequence[str],
    peer_folder: Path | None,
    deface: Path | None,
) -> Iterator[Timing]:
    """The floor first, then Roadveil with its command line `options`, then the peers."""
    long, short = scratch / "long.mp4", scratch / "short.mp4"
    floor_out, our_out, masks = scratch / "floor.mp4", scratch / "ours.mp4", scratch / "masks.jsonl"
    frames = join_clips(clips, seconds, long)
    transcode = [sys.executable, "-m", "benchmarks.transcode"]
    ours = [sys.executable, "-m", "roadveil", "anonymize", *options]
    floor_runs, our_runs = [], []
    for _ in range(repeats):  # In turns, so that both meet the same disturbances.
        floor_runs.append(_run([*transcode, long, floor_out]))
        our_runs.append(_run([*ours, long, "-o", our_out, "--masks", masks]))
    yield _timing("Floor", floor_runs, frames, long, floor_out)
    yield _timing(
        "Roadveil", our_runs, frames, long, our_out, _psnr_outside_masks(long, our_out, masks)
    )

    frames, out = join_clips(clips, _PEER_SECONDS, short), scratch / "peer.mp4"
    if peer_folder:
        runs = [_run([*transcode, short, out, peer_folder])]
        yield _timing("YuNet and HyperLPR3, half size", runs, frames, short, out)
    if deface:
        for extra in [], ["--scale", "960x540"]:
            runs = [_run([deface / "bin" / "deface", short, "-o", out, *extra])]
            yield _timing(" ".join(["deface", *extra]) + ", faces only", runs, frames, short, out)


def measure_methods(
    clips: Sequence[Path], seconds: float, repeats: int, scratch: Path
) -> dict[tuple[str, int], float]:
    """Frames a second, by method and level. A generalization's lowest level costs most."""
    joined, ours = scratch / "in.mp4", [sys.executable, "-m", "roadveil", "anonymize"]
    frames = join_clips(clips, seconds, joined)
    runs: dict[tuple[str, int], list[float]] = {
        (name, level): []
        for name, method in METHODS.items()
        for level in method.levels
        if level == LEVELS[-1] or (level == LEVELS[0] and method.family == "generalization")
    }
    for _ in range(repeats):
        for (name, level), took_s in runs.items():
            chosen = f"--method={name}", f"--level={level}"
            took_s.append(_run([*ours, joined, "-o", scratch / "out.mp4", *chosen])[0])
    return {chosen: frames / median(took_s) for chosen, took_s in runs.items()}


def measure_scoring(folders: Sequence[Path], scratch: Path) -> Iterator[tuple[str, float, float]]:
    """Seconds and megabytes, for the methods whose tests cost least and most."""
    score: list[str | Path] = [sys.executable, "-m", "roadveil", "score", *folders, "-o", scratch]
    for name in "fill", "laplace", "plate-swap", "replace-background":
        yield name, *_run([*score, "--method", name])


def measure_verifying(
    clips: Sequence[Path], seconds: float, scratch: Path
) -> Iterator[tuple[str, float, int, float, float]]:
    """With automatic labels: mode, the video's seconds, frames judged, seconds, megabytes."""
    roadveil, masked = [sys.executable, "-m", "roadveil"], scratch / "masked"
    _run([*roadveil, "anonymize", *clips, "-o", masked])
    original, anonymized = scratch / "original.mp4", scratch / "anonymized.mp4"
    for name, length, options in ("Sampled", seconds, []), ("Every frame", 10, ["--every-frame"]):
        join_clips(clips, length, original)
        join_clips([masked / clip.name for clip in clips], length, anonymized)
        verify = ["verify", str(anonymized), "--original", str(original), "-o", str(scratch)]
        took_s, peak_mb = _run([*roadveil, *verify, *options])
        report = json.loads((scratch / "report.json").read_bytes())
        yield name, report["clips"][0]["seconds"], report["sample"]["judged"], took_s, peak_mb


def measure_blind_speed(clips: Sequence[Path], scratch: Path) -> tuple[int, float, float]:
    """Of frames of Roadveil's output, saved as JPEG: pictures judged, seconds, megabytes."""
    roadveil, joined, masked = (
        [sys.executable, "-m", "roadveil"],
        scratch / "in.mp4",
        scratch / "out.mp4",
    )
    frames = join_clips(clips, _BLIND_SECONDS, joined)
    _run([*roadveil, "anonymize", joined, "-o", masked])
    pictures, wanted = scratch / "pictures", np.linspace(0, frames - 1, _BLIND_PICTURES).round()
    pictures.mkdir()
    with av.open(str(masked)) as reader:
        for number, frame in enumerate(reader.decode(video=0)):
            if number in wanted:
                cv2.imwrite(str(pictures / f"{number}.jpg"), frame.to_ndarray(format="bgr24"))
    took_s, peak_mb = _run([*roadveil, "verify", pictures, "-o", scratch])
    return json.loads((scratch / "report.json").read_bytes())["sample"]["judged"], took_s, peak_mb


def _run(command: Sequence[str | Path]) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    done = subprocess.run([sys.executable, "-c", _STOPWATCH, *command], capture_output=True)
    if done.returncode:
        raise SetupError(f"{command[0]} failed: {done.stderr.decode(errors='replace')[-500:]}")
    seconds, kibibytes = map(float, done.stdout.split())
    return seconds, kibibytes * 1024 / 1e6


def _timing(
    tool: str,
    runs: list[tuple[float, float]],
    frames: int,
    source: Path,
    target: Path,
    psnr_db: float = math.nan,
) -> Timing:
    seconds, peaks = zip(*runs, strict=True)
    size_ratio = target.stat().st_size / source.stat().st_size
    return Timing(tool, frames / median(seconds), max(peaks), size_ratio, psnr_db)


def _psnr_outside_masks(source: Path, target: Path, masks: Path) -> float:
    """Of the luma, from the mean squared error over all frames."""
    squared_error = pixels = 0.0
    with av.open(str(source)) as before, av.open(str(target)) as after, masks.open("rb") as lines:
        before.streams.video[0].thread_type = after.streams.video[0].thread_type = "AUTO"
        for *pair, line in zip(before.decode(video=0), after.decode(video=0), lines, strict=True):
            old, new = (frame.to_ndarray(format="yuv420p")[: frame.height] for frame in pair)
            outside = np.ones(old.shape, np.uint8)
            for left, top, right, bottom in (mask["box"] for mask in json.loads(line)["masks"]):
                outside[top:bottom, left:right] = 0
            squared_error += cv2.norm(old, new, cv2.NORM_L2SQR, outside)
            pixels += cv2.countNonZero(outside)
    return 10 * math.log10(255**2 * pixels / squared_error)
