"""Which anonymized file goes with which original, labels and regions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TypeVar

from roadveil.jobs import media_files
from roadveil.ledger import LEDGER_NAME
from roadveil.media.formats import PICTURE_FORMATS, VIDEO_FORMATS
from roadveil.results import BatchResult
from roadveil_models.errors import InputError
from roadveil_verifier.inputs.names import Name, match_names, renamed_like
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.labels import as_frame
from roadveil_verifier.labels.objects import LabelSet, PictureLabels
from roadveil_verifier.regions import Claims
from roadveil_verifier.review import PICTURE_FOLDER

Result = TypeVar("Result")
FrameLabels = dict[tuple[int, int], PictureLabels]
"""By stream and frame. A picture's are under (0, 0)."""


@dataclass(frozen=True)
class MediaFile:
    path: Path
    name: Name

    def read(self, reader: Callable[[Path], Result]) -> Result:
        """Its errors name the folder too, since a file and its original share their name."""
        try:
            return reader(self.path)
        except (InputError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"{self.path.parent.name}/{self.path.name}: {cause}") from error


@dataclass
class Source:
    """One picture or video. With no anonymized file, it was deleted in the vehicle."""

    name: Name
    anonymized: MediaFile | None
    original: MediaFile | None = None
    labels: FrameLabels | None = None
    """None if they are to be made automatically."""
    claims: dict[int, Claims] | None = None
    may_hide_all: bool = False
    """In videos of one length, a frame that is like none of the original's has its own number's."""

    @property
    def is_video(self) -> bool:
        file = self.anonymized or self.original
        if file is None:
            return any(picture.frame is not None for picture in (self.labels or {}).values())
        return file.path.suffix.lower() not in PICTURE_FORMATS

    @property
    def camera(self) -> str:
        named = (picture.camera for picture in (self.labels or {}).values() if picture.camera)
        return next(named, self.name.parts[0] if len(self.name.parts) > 1 else "")


@dataclass
class Inventory:
    sources: list[Source] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    cameras: set[str] = field(default_factory=set)
    """Those that there should be footage of."""


def list_media(paths: Sequence[Path], inventory: Inventory, *apart: Path | None) -> list[MediaFile]:
    """The files named, and those in the folders named, but none in the folders `apart`."""
    files: dict[Path, MediaFile] = {}
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        root = path.resolve() if path.is_dir() else path.absolute().parent
        passed_over = BatchResult()
        inner = [folder for folder in apart if folder]
        found = list(media_files(root, passed_over, inner)) if path.is_dir() else [path.absolute()]
        if not path.is_dir() and not path.is_file():
            raise InputError(f"{path}: not a regular file")
        if path.is_dir() and len(paths) > 1:
            root = root.parent  # Each of several folders is a camera.
            inventory.cameras.add(path.resolve().name)
        elif not found:
            raise InputError(f"{path}: holds no picture or video")
        for file in found:
            files[file] = MediaFile(file, Name(file.relative_to(root).as_posix(), root.parts))
        skipped = [file for file in passed_over.skipped if file.name != LEDGER_NAME]
        failed = passed_over.failed.items()
        inventory.remarks += [Remark("skipped", p.relative_to(root).as_posix()) for p in skipped]
        inventory.remarks += [Remark("unreadable", p.name, detail=cause) for p, cause in failed]
    names: dict[str, Path] = {}
    for media in files.values():
        if names.setdefault(media.name.relative, media.path) != media.path:
            first = names[media.name.relative]
            raise InputError(
                f"{first} and {media.path} have one name; give the folder that holds both"
            )
    return list(files.values())


def take_inventory(
    anonymized: Sequence[Path],
    original: Path | None,
    labels: LabelSet | None,
    claims: dict[str, dict[int, Claims]] | None,
    output: Path | None,
) -> Inventory:
    inventory = Inventory()
    own = [output, output / PICTURE_FOLDER] if output else []
    delivered = list_media(anonymized, inventory, original, *own)
    inventory.sources = [Source(file.name, file) for file in delivered]
    # Only a folder can lack a picture; files that were named one by one are all that is asked for.
    are_folders = all(path.is_dir() for path in anonymized)
    if original:
        originals = list_media([original], Inventory(), *anonymized, *own)
        _add_originals(inventory, originals, are_folders, original.is_file())
    if labels:
        _add_labels(inventory, labels, are_folders and not original)
    if claims:
        _add_claims(inventory, claims)
    inventory.cameras |= {source.camera for source in inventory.sources}
    if len(anonymized) == 1 and inventory.cameras - {""}:
        folders = (path for path in anonymized[0].glob("[!.]*/") if not any(path.iterdir()))
        inventory.cameras |= {folder.name for folder in folders}
    _doubt_deletions(inventory)
    return inventory


def _add_originals(
    inventory: Inventory, originals: list[MediaFile], may_lack: bool, is_named: bool
) -> None:
    sources = inventory.sources
    matches = match_names([s.name for s in sources], [file.name for file in originals])
    if is_named and len(sources) == 1:
        matches = {0: 0}
    if not matches:
        raise InputError(
            f"no anonymized file is named like an original: {sources[0].name.relative} "
            f"and {originals[0].name.relative}, for example"
        )
    for row, source in enumerate(sources):
        if row in matches:
            source.original = originals[matches[row]]
        else:
            inventory.remarks.append(Remark("no_original", source.name.relative))
    inventory.sources = [source for source in sources if source.original]
    if may_lack:
        for row, name in _lacking(sources, [file.name for file in originals], matches).items():
            inventory.sources.append(Source(name, None, originals[row]))


def _lacking(sources: list[Source], names: list[Name], matches: dict[int, int]) -> dict[int, Name]:
    """The rows of `names` that no source matched, named as they would be among the sources."""
    rename = renamed_like([(sources[row].name, names[other]) for row, other in matches.items()])
    unmatched = _unmatched(names, matches)
    return {row: Name(renamed) for row in unmatched if (renamed := rename(names[row]))}


def _unmatched(names: list[Name], matches: dict[int, int]) -> list[int]:
    return sorted(set(range(len(names))) - set(matches.values()))


def _match_sources(sources: list[Source], names: list[Name]) -> dict[int, int]:
    """By the anonymized file's name or the original's. One of each needs no name."""
    if len(sources) == len(names) == 1:
        return {0: 0}
    by_original = match_names([s.original.name if s.original else s.name for s in sources], names)
    return match_names([source.name for source in sources], names) | by_original


def _add_labels(inventory: Inventory, labels: LabelSet, may_lack: bool) -> None:
    sources = inventory.sources
    grouped = _by_source(labels, sources)
    names = [Name(name) for name in grouped]
    matches = _match_sources(sources, names)
    if not matches:
        raise InputError(
            f"the labels name none of the files: they have {names[0].relative or 'only frames'}, "
            f"and the first file is {sources[0].name.relative}"
        )
    for row, source in enumerate(sources):
        name = source.name.relative
        if row in matches:
            source.labels = grouped[names[matches[row]].relative]
        elif labels.omits_empty and not source.is_video:
            source.labels = {(0, 0): PictureLabels(name, [])}
            inventory.remarks.append(Remark("no_label_file", name))
        else:
            inventory.remarks.append(Remark("not_labelled", name))
    inventory.sources = [source for source in sources if source.labels]
    lacking = _lacking(sources, names, matches) if may_lack else {}
    for row in _unmatched(names, matches):
        if row in lacking:
            inventory.sources.append(Source(lacking[row], None, None, grouped[names[row].relative]))
        else:
            inventory.remarks.append(Remark("labels_unused", names[row].relative))
    inventory.remarks += [
        Remark("other_class", name, detail=str(count))
        for name, count in labels.other_classes.items()
    ]


def _by_source(labels: LabelSet, sources: list[Source]) -> dict[str, FrameLabels]:
    """`clip/frame_000012.png` is a frame of a video, unless there is no such video."""
    videos = [source for source in sources if source.is_video]
    grouped: dict[str, FrameLabels] = defaultdict(dict)
    for picture in labels.pictures:
        frame = as_frame(picture) if videos and picture.frame is None else None
        is_of_video = frame and PurePosixPath(frame.source).suffix.lower() in VIDEO_FORMATS
        picture = frame if frame and (is_of_video or len(videos) == len(sources)) else picture
        key = picture.stream, picture.frame or 0
        if grouped[picture.source].setdefault(key, picture) is not picture:
            raise InputError(
                f"the labels list {picture.source} twice; keep one set of labels for it"
            )
    return dict(grouped)


def _add_claims(inventory: Inventory, claims: dict[str, dict[int, Claims]]) -> None:
    sources, names = inventory.sources, [Name(name) for name in claims]
    matches = _match_sources(sources, names)
    if not matches:
        raise InputError(
            f"the region file names none of the files: it has {names[0].relative or 'no source'}, "
            f"and the first file is {sources[0].name.relative}"
        )
    for row, source in enumerate(sources):
        if row in matches:
            source.claims = claims[names[matches[row]].relative]
        elif source.anonymized:
            inventory.remarks.append(Remark("no_regions", source.name.relative))
    unused = _unmatched(names, matches)
    inventory.remarks += [Remark("regions_unused", names[row].relative) for row in unused]


def _doubt_deletions(inventory: Inventory) -> None:
    """An absent file may only have been renamed, or its whole camera forgotten."""
    has_strays = any(remark.code == "no_original" for remark in inventory.remarks)
    has_unlabelled = any(r.code in ("not_labelled", "no_label_file") for r in inventory.remarks)
    delivering = {source.camera for source in inventory.sources if source.anonymized}
    kept = []
    for source in inventory.sources:
        may_be_renamed = has_strays or (has_unlabelled and not source.original)
        if source.anonymized or (source.camera in delivering and not may_be_renamed):
            kept.append(source)
        else:
            inventory.remarks.append(Remark("no_anonymized", source.name.relative))
    inventory.sources = kept
