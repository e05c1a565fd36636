"""Whether an object that counts as covered can still be detected or read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy import fft

from roadveil_models.boxes import Floats, Kind, Pixels, sizes_wh
from roadveil_models.yuv import Yuv
from roadveil_verifier import shapes
from roadveil_verifier.blind.members import close_look
from roadveil_verifier.ground_truth.results import Check
from roadveil_verifier.labels.objects import Label
from roadveil_verifier.labels.placing import places_of
from roadveil_verifier.metrics.similarity import correlations
from roadveil_verifier.models import Models
from roadveil_verifier.ocr import characters_in_common, plain_text, plate_crop

# Chosen on validation pictures, so that strong blur and coarse mosaic raise no finding.
_SHOWS = 0.75
_SHOWS_UNCOMPARED = 0.9
_STROKES_KEPT = 0.58
_SOME_STROKES_KEPT = 0.42
_FLAT_LEVELS = 3
_DETECTED = 1
"""A face model's margin. At 0, the head around one sound mask in 140 is taken for a face."""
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
        is_seen = _is_detected(hit, anonymized, models) or shows(hit, anonymized, models) >= _SHOWS
        return "face-detected" if is_seen else None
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
    seen, moved = _surroundings(hit, bgr, 0.7)
    place = places_of([moved])
    belief = float(models.labeller.look_at(Yuv.from_bgr(seen), place).shows[0])
    if belief < _SHOWS:
        return belief
    covered = seen.copy()
    inside = shapes.draw([moved.shape], (seen.shape[1], seen.shape[0]))
    covered[inside > 0] = 0
    return belief - float(models.labeller.look_at(Yuv.from_bgr(covered), place).shows[0])


def _surroundings(hit: Label, bgr: Pixels, lengths: float) -> tuple[Pixels, Label]:
    """The pixels within so many of its lengths of a hit, and the hit among them."""
    [box] = places_of([hit]).xyxy
    reach = sizes_wh(box).max() * lengths
    left, top, right, bottom = (box + reach * np.array([-1, -1, 1, 1])).round().clip(0).astype(int)
    return bgr[top:bottom, left:right], replace(hit, shape=shapes.moved(hit.shape, (-left, -top)))


def _is_detected(hit: Label, bgr: Pixels, models: Models) -> bool:
    """The standard's own test: does either of two face models still find a face?"""
    seen, place = _surroundings(hit, bgr, 1.5)
    close_ups = close_look(Yuv.from_bgr(seen), places_of([place]))
    return any(member.margins(close_ups, None)[0] >= _DETECTED for member in models.face_models)


def _is_read(hit: Label, before: Pixels | None, after: Pixels, models: Models) -> bool:
    """The whole plate, but for one character of a long one: that is easily guessed."""
    truth = plain_text(hit.attributes.text or "")
    if len(truth) < _MIN_CHARACTERS:
        if before is None:
            return any(reader.read(after).is_plate for reader in models.readers)
        reading = models.reader.read(before)
        if not reading.is_plate:
            return False
        truth = reading.text
    needed = len(truth) - (len(truth) > 5)
    tries = [(reader, after) for reader in models.readers]
    tries += [(models.reader, version) for version in _sharpened(after)]
    readings = (reader.read(version).text for reader, version in tries)
    return any(characters_in_common(text, truth) >= needed for text in readings)


def _sharpened(crop: Pixels) -> Iterator[Pixels]:
    """The crop with a Gaussian blur undone by Wiener's filter."""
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
