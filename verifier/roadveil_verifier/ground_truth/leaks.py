"""Whether an object that counts as covered can still be detected or read."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy import fft

from roadveil_models.boxes import Detections, Floats, Kind, Pixels, sizes_wh
from roadveil_models.yuv import Yuv
from roadveil_verifier import shapes
from roadveil_verifier.ground_truth.results import Check
from roadveil_verifier.labels.objects import Label
from roadveil_verifier.metrics.similarity import correlations
from roadveil_verifier.models import Models
from roadveil_verifier.ocr import characters_in_common, plain_text, plate_crop

# Chosen on validation pictures, so that strong blur and coarse mosaic raise no finding.
_SHOWS = 0.75
_SHOWS_UNCOMPARED = 0.9
_STROKES_KEPT = 0.58
_SOME_STROKES_KEPT = 0.42
_FLAT_LEVELS = 3
_FACE_ASPECT = 1.25
"""Height over width with the forehead, which is the box that the network knows."""
_MIN_CHARACTERS = 4
_DEBLUR_SIGMAS = (2.5, 4.0)
"""In a crop 48 px high. Anyone can sharpen a picture before reading it."""
_DEBLUR_NOISE = 0.004


def failed_checks(
    hits: Sequence[Label], anonymized: Pixels, original: Pixels | None, models: Models
) -> list[Check | None]:
    """For each hit, the check that it fails, if any. The pictures are BGR, of one size."""
    return [
        None
        if _is_flat(anonymized, hit.shape)
        else _failed_check(hit, anonymized, original, models)
        for hit in hits
    ]


def _failed_check(
    hit: Label, anonymized: Pixels, original: Pixels | None, models: Models
) -> Check | None:
    if hit.kind == Kind.FACE:
        return "face-detected" if shows(hit, anonymized, models) >= _SHOWS else None
    after = plate_crop(anonymized, hit.shape)
    before = None if original is None else plate_crop(original, hit.shape)
    if _is_read(hit, before, after, models):
        return "plate-read"
    if before is None:
        return "plate-legible" if shows(hit, anonymized, models) >= _SHOWS_UNCOMPARED else None
    # People read more than OCR does. A swapped plate shows strokes too, but not the same ones.
    kept = likeness(before, after)
    is_legible = kept >= _STROKES_KEPT or (
        kept >= _SOME_STROKES_KEPT and shows(hit, anonymized, models) >= _SHOWS
    )
    return "plate-legible" if is_legible else None


def _is_flat(bgr: Pixels, shape: shapes.Shape) -> bool:
    inner = shapes.straightened(bgr, shape, 32, -0.1)
    return bool(cv2.meanStdDev(inner)[1].max() < _FLAT_LEVELS)


def shows(hit: Label, bgr: Pixels, models: Models) -> float:
    """The network's belief that features show, less its belief once the object is painted over.

    What remains with the object gone comes from the head or bumper around it.
    """
    box = (
        _with_forehead(np.array(hit.shape.bounds))
        if hit.kind == Kind.FACE
        else np.array(hit.shape.bounds)
    )
    reach = sizes_wh(box).max() * 0.7
    left, top, right, bottom = (box + reach * np.array([-1, -1, 1, 1])).round().clip(0).astype(int)
    seen = bgr[top:bottom, left:right]
    place = Detections((box - (left, top) * 2)[None], np.array([hit.kind]), np.ones(1))
    belief = float(models.labeller.look_at(Yuv.from_bgr(seen), place).shows[0])
    if belief < _SHOWS:
        return belief
    covered = seen.copy()
    inside = shapes.draw([shapes.moved(hit.shape, (-left, -top))], (seen.shape[1], seen.shape[0]))
    covered[inside > 0] = 0
    return belief - float(models.labeller.look_at(Yuv.from_bgr(covered), place).shows[0])


def _with_forehead(box: Floats) -> Floats:
    width, height = sizes_wh(box)
    lacking = min(max(width * _FACE_ASPECT - height, 0), height * 0.3)
    return np.array([box[0], box[1] - lacking, box[2], box[3]])


def _is_read(hit: Label, before: Pixels | None, after: Pixels, models: Models) -> bool:
    """The whole plate, but for one character of a long one: that is easily guessed."""
    truth = plain_text(hit.attributes.text or "")
    if len(truth) < _MIN_CHARACTERS:
        if before is None:
            return models.reader.read(after).is_plate
        reading = models.reader.read(before)
        if not reading.is_plate:
            return False
        truth = reading.text
    needed = len(truth) - (len(truth) > 5)
    readings = (models.reader.read(version).text for version in _sharpened(after))
    return any(characters_in_common(text, truth) >= needed for text in readings)


def _sharpened(crop: Pixels) -> Iterator[Pixels]:
    """The crop as it is, then with a Gaussian blur undone by Wiener's filter."""
    yield crop
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    spectrum = fft.dctn(grey.astype(np.float32))
    down, across = (np.pi * np.arange(length) / length for length in grey.shape)
    for sigma in _DEBLUR_SIGMAS:
        kept = np.exp(-(sigma**2) / 2 * (down[:, None] ** 2 + across[None] ** 2))
        restored = fft.idctn(spectrum * kept / (kept**2 + _DEBLUR_NOISE))
        yield cv2.cvtColor(restored.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def likeness(before: Pixels, after: Pixels) -> float:
    """How two plate crops correlate at the size of strokes, in the half where they do so less."""

    def halves(bgr: Pixels) -> list[Floats]:
        grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).astype(np.float32)
        band = cv2.GaussianBlur(grey, (0, 0), 2) - cv2.GaussianBlur(grey, (0, 0), 2.8, sigmaY=2)
        rim = min(band.shape) // 4
        return [half.ravel() for half in np.array_split(band[rim:-rim, rim:-rim], 2, axis=1)]

    pairs = zip(halves(before), halves(after), strict=True)
    # An inverted plate reads as well.
    return min(abs(float(correlations(a[None], b[None])[0])) for a, b in pairs)
