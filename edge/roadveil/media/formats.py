"""The file formats that are read and written, by extension."""

from dataclasses import dataclass

PICTURE_FORMATS = {
    **dict.fromkeys([".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"], "JPEG"),
    **dict.fromkeys([".tif", ".tiff"], "TIFF"),
    **dict.fromkeys([".ppm", ".pgm"], "PPM"),
    ".png": "PNG",
    ".webp": "WEBP",
    ".avif": "AVIF",
    ".bmp": "BMP",
    ".gif": "GIF",
}
"""Pillow's name for each."""


@dataclass(frozen=True)
class VideoFormat:
    muxer: str
    encoder: str = "libx264"
    audio_encoder: str = "aac"
    """For sound that cannot be copied as it is."""
    bare: bool = False
    """One video stream with no container around it."""


VIDEO_FORMATS = {
    **dict.fromkeys([".mp4", ".m4v", ".3gp", ".lrv"], VideoFormat("mp4")),
    **dict.fromkeys([".ts", ".mts", ".m2ts"], VideoFormat("mpegts")),
    **dict.fromkeys([".asf", ".wmv"], VideoFormat("asf")),
    **dict.fromkeys([".mpg", ".mpeg", ".ps"], VideoFormat("vob", audio_encoder="mp2")),
    **dict.fromkeys([".h264", ".264"], VideoFormat("h264", bare=True)),
    **dict.fromkeys([".h265", ".265", ".hevc"], VideoFormat("hevc", "libx265", bare=True)),
    **dict.fromkeys([".mjpeg", ".mjpg"], VideoFormat("mjpeg", "mjpeg", bare=True)),
    ".mov": VideoFormat("mov"),
    ".mkv": VideoFormat("matroska"),
    ".avi": VideoFormat("avi"),
    ".flv": VideoFormat("flv"),
    ".webm": VideoFormat("webm", "libvpx-vp9", "libopus"),
}

DEMUXERS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,dhav,ivf,nut,"
    "h264,hevc,m4v,mpegvideo,mjpeg,jpeg_pipe,yuv4mpegpipe"
)
"""All that FFmpeg may open. Playlists and concat lists, which name other files or URLs, are not."""
