"""What a run did."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class FileResult:
    """One output that is finished."""

    source: Path
    target: Path
    frames: int
    masks: dict[str, int]
    """Masks painted, by kind. One object in ten frames counts ten times."""
    left_out: list[str]
    """What the source has and the output does not, such as `audio`."""
    damaged_frames: int = 0
    """Frames that were lost, or decoded with errors."""
    reused: bool = False
    """An earlier run made it, from the same file with the same settings."""


@dataclass(frozen=True)
class BatchResult:
    """Every file that was found is in exactly one of these."""

    done: list[FileResult] = field(default_factory=list)
    failed: dict[Path, str] = field(default_factory=dict)
    """Files that have no output, each with the cause."""
    skipped: dict[Path, str] = field(default_factory=dict)
    """Files in a folder that are not pictures or video, each with the reason. Never copied."""
