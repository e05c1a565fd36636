"""One file, from source to target: read, detect, track, paint, write."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from roadveil.mask_file import MaskLog
from roadveil.masking import StreamMasker, mask_picture
from roadveil.masks import Mask
from roadveil.media.pictures import read_picture, write_picture
from roadveil.media.video_frames import Frame
from roadveil.media.video_reader import SidePacket, read_video
from roadveil.media.video_writer import write_video
from roadveil.overlap import prefetch
from roadveil.results import FileResult
from roadveil.settings import Settings
from roadveil_models.detector import AnyDetector

_FRAMES_BETWEEN_STAGES = 4


def anonymize_picture(
    source: Path, target: Path, detector: AnyDetector, settings: Settings, log: MaskLog
) -> FileResult:
    picture = read_picture(source, settings.keep_location)
    for page in picture.pages:
        log.add(page.time_s, mask_picture(page.canvas, detector, settings))
    write_picture(picture, target)
    return FileResult(source, target, log.frames, dict(log.masks), picture.left_out)


def anonymize_video(
    source: Path,
    target: Path,
    detector: AnyDetector,
    settings: Settings,
    log: MaskLog,
    on_progress: Callable[[float], None],
) -> FileResult:
    ahead = _FRAMES_BETWEEN_STAGES if settings.cores > 1 else 0
    with (
        read_video(source, settings) as video,
        write_video(target, video, settings) as writer,
        prefetch(video.items(), ahead) as decoded,
        prefetch(_masked(decoded, detector, settings), ahead) as masked,
    ):
        for item, masks in masked:
            if isinstance(item, Frame):
                time_s = writer.write_frame(item)
                log.add(time_s, masks, item.camera if len(video.cameras) > 1 else None)
                on_progress(video.progress)
            else:
                writer.write_side_packet(item)
    left_out = sorted(video.left_out | writer.left_out)
    return FileResult(source, target, log.frames, dict(log.masks), left_out, video.damaged_frames)


def _masked(
    items: Iterator[Frame | SidePacket], detector: AnyDetector, settings: Settings
) -> Iterator[tuple[Frame | SidePacket, list[Mask]]]:
    maskers: dict[int, StreamMasker[Frame]] = defaultdict(lambda: StreamMasker(detector, settings))
    for item in items:
        if isinstance(item, Frame):
            yield from maskers[item.camera].push(item.canvas, float(item.time_s), item)
        else:
            yield item, []
    for masker in maskers.values():
        yield from masker.flush()
