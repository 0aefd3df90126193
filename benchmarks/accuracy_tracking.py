"""Masks and ids against the simulator's truth. This checks the logic, not a real camera."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from benchmarks.harness import table
from har_nodes.core.frames import Array, Silhouette
from har_nodes.simulation import scripts
from har_nodes.simulation.camera import Sensor, Shot, film
from har_nodes.simulation.room import Viewpoint
from har_nodes.vision.silhouettes import SilhouetteTracker, TrackerSettings

VISIBLE = 0.15  # m² of a person that must show for them to count: about a quarter


@dataclass
class Score:
    overlaps: list[float] = field(default_factory=list)  # for each person and frame; 0 if missed
    crossings: int = 0
    swaps: int = 0  # any change of a person's id, a new one included
    frames: int = 0
    ghosts: int = 0  # silhouettes that are mostly nobody

    def add(self, shots: Iterable[Shot], tracker: SilhouetteTracker) -> "Score":
        ids: dict[int, int] = {}
        order: dict[tuple[int, int], bool] = {}
        for shot in shots:
            found = tracker(shot.frame, pose=shot.truth.viewpoint.optical_pose).silhouettes
            truth = np.where(shot.frame.depth > 0, shot.ids, 0)
            self.frames += 1
            self.ghosts += sum(np.mean(under(each, truth) > 0) < 0.5 for each in found)
            bearings = {}
            for actor, joints in zip(shot.truth.actors, shot.truth.joints, strict=True):
                x, _, z = joints[0]
                bearings[actor.track] = x / z
                if abs(x / z) * shot.frame.camera.fx > shot.frame.camera.cx:
                    ids.pop(actor.track, None)  # whoever leaves the image may come back as new
                    continue
                pixels = np.count_nonzero(truth == actor.track)
                if pixels * (z / shot.frame.camera.fx) ** 2 < VISIBLE:
                    continue
                shared = [(np.sum(under(each, truth) == actor.track), each) for each in found]
                overlap, track = max(
                    ((n / (pixels + each.mask.sum() - n), each.track) for n, each in shared),
                    default=(0.0, 0),
                )
                self.overlaps.append(overlap)
                if overlap > 0.3:
                    self.swaps += ids.get(actor.track, track) != track
                    ids[actor.track] = track
            self.crossings += count_crossings(bearings, order)
        return self


def count_crossings(bearings: dict[int, float], order: dict[tuple[int, int], bool]) -> int:
    """How many pairs have changed sides in the image. `order` remembers that between frames."""
    crossings = 0
    for a, b in combinations(bearings, 2):
        if abs(bearings[a] - bearings[b]) > 0.05:  # they have fully passed each other
            left = bool(bearings[a] < bearings[b])
            crossings += order.get((a, b), left) != left
            order[a, b] = left
    return crossings


def under(person: Silhouette, image: Array) -> Array:
    """The pixels (n,) of an image that a silhouette covers."""
    left, top, width, height = person.box
    return image[top : top + height, left : left + width][person.mask]


def driving(time: float) -> Viewpoint:
    """A camera on a base that drives to and fro, and turns."""
    at = (0.5 * math.sin(0.6 * time) - 0.3, 0.3 * math.sin(0.4 * time))
    return Viewpoint(at, height=1.0, tilt=3, facing=6 * math.sin(0.7 * time))


CASES = {
    "fixed, 1.5 m high, 30 Hz": ("fixed", Viewpoint(), 30),
    "fixed, 1.5 m high, 5 Hz": ("fixed", Viewpoint(), 5),
    "fixed, 2.6 m high, 25° down, 15 Hz": ("fixed", Viewpoint(height=2.6, tilt=25), 15),
    "moving, 1 m high, 10 Hz": ("moving", driving, 10),
}


def measure(seeds: Iterable[int] = range(200, 203)) -> str:
    rows = []
    for name, (motion, viewpoint, rate) in CASES.items():
        score = Score()
        for seed in seeds:
            scene = replace(scripts.crowd(4, 30, seed), viewpoint=viewpoint)
            tracker = SilhouetteTracker(TrackerSettings(camera_motion=motion), joints=False)
            score.add(film(scene, Sensor(rate=rate, color=False)), tracker)
        overlap, ghosts = f"{np.mean(score.overlaps):.3f}", f"{score.ghosts / score.frames:.2f}"
        rows.append([name, overlap, score.swaps, score.crossings, ghosts])
    return table(["camera", "mask overlap", "id changes", "crossings", "ghosts a frame"], rows)
