"""People and things, as a camera on a mobile base tells them apart in random simulated halls."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy_tracking import under
from benchmarks.hall_scenes import PLACES, THINGS, shots
from benchmarks.harness import table
from har_nodes.core.errors import InputError
from har_nodes.simulation.camera import Shot
from har_nodes.vision.silhouettes import SilhouetteTracker, TrackerSettings

FROM = 4.0  # metres within which everyone must be reported
VISIBLE = 0.05  # m² of a person that must show for them to count


@dataclass
class Score:
    due: int = 0  # frames in which someone shows within FROM
    missed: int = 0
    false: int = 0  # frames with a silhouette that shows nobody
    refused: int = 0  # frames, mostly when the base has run up to something; it then stops

    @classmethod
    def of(cls, drive: Iterable[Shot]) -> "Score":
        score = cls()
        tracker = SilhouetteTracker(TrackerSettings(camera_motion="moving"), joints=False)
        for shot in drive:
            try:
                found = tracker(shot.frame, pose=shot.truth.viewpoint.optical_pose).silhouettes
            except InputError:
                score.refused += 1
                continue
            shown = [set(np.unique(under(each, shot.ids))) - {0} for each in found]
            score.false += not all(shown)
            for actor in shot.truth.actors:
                depths = shot.frame.depth[(shot.ids == actor.track) & (shot.frame.depth > 0)] / 1e3
                area = np.square(depths / shot.frame.camera.fx).sum()
                if area > VISIBLE and np.median(depths) < FROM:
                    score.due += 1
                    score.missed += not any(actor.track in each for each in shown)
        return score


def measure(seeds: Iterable[int] = range(1000, 1012)) -> str:
    rows = []
    for kind in (*PLACES, *THINGS):
        scores = [Score.of(shots(kind, seed)) for seed in seeds]
        due, missed = sum(each.due for each in scores), sum(each.missed for each in scores)
        lapses = sum(each.missed > 0 for each in scores)
        people = [f"{missed} of {due}", lapses] if kind in PLACES else ["", ""]
        name = f"a person {kind}" if kind in PLACES else f"an aisle of {kind}"
        false = sum(each.false > 0 for each in scores)
        rows.append([name, len(scores), *people, false, sum(each.refused for each in scores)])
    heads = ["scene", "drives", "frames missed", "drives with a miss", "drives with a false track"]
    return table([*heads, "frames refused"], rows)
