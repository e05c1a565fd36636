"""The blind search of one picture: masks, then evidence, then objects."""

from dataclasses import dataclass

from roadveil_models.boxes import Pixels
from roadveil_verifier.blind.evidence import gather
from roadveil_verifier.blind.sightings import Sighting, sightings
from roadveil_verifier.ground_truth.painted import find_painted
from roadveil_verifier.inputs.shots import Place
from roadveil_verifier.labels.objects import PictureLabels
from roadveil_verifier.models import Models
from roadveil_verifier.profiles import Limits
from roadveil_verifier.shapes import Shape


@dataclass(frozen=True)
class BlindSearch:
    size_wh: tuple[int, int]
    painted: list[Shape]
    sightings: list[Sighting]

    def labels(self, place: Place) -> PictureLabels:
        """For a person to correct, and then to give as labels."""
        labels = [each.label for each in self.sightings]
        return PictureLabels(
            place.source, labels, place.video_frame, place.stream, self.size_wh, False
        )


def search_blind(bgr: Pixels, models: Models, limits: Limits) -> BlindSearch:
    painted = find_painted(models.finder, bgr, None)
    evidence = gather(bgr, painted, models, limits)
    found = sightings(evidence, models.panel, models.fusion, limits)
    return BlindSearch((bgr.shape[1], bgr.shape[0]), painted, found)
