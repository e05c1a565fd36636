"""IDs that are the same on every run over the same footage, and on no other."""

import hashlib

from roadveil_verifier.inputs.shots import Place
from roadveil_verifier.record import ID_LENGTH


def short_id(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:ID_LENGTH]


def picture_id(data_id: str, place: Place) -> str:
    return short_id(data_id, *place.key)


def finding_id(data_id: str, place: Place, box: object, check: object) -> str:
    return short_id(data_id, *place.key, box, check)
