"""Merged people in simulated cells, against the truth. This checks the logic, not real cameras."""

import copy
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.accuracy_tracking import VISIBLE, count_crossings, driving
from benchmarks.harness import table
from har_nodes.core.frames import Array
from har_nodes.core.observation import Observation
from har_nodes.core.robot import Motion, Robot
from har_nodes.core.shapes import Shape
from har_nodes.pipeline.cell import CellChain, heard_of
from har_nodes.safety.settings import SafetySettings
from har_nodes.simulation import scripts
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, Viewpoint
from har_nodes.simulation.scene import Scene
from har_nodes.vision.silhouettes import SilhouetteTracker, TrackerSettings

SENSOR = Sensor(320, 240, rate=10, color=False)
HALL = Room((-4.5, -4.5, 0), (4.5, 4.5, 3.5))
ROBOT = Robot(Motion(1.0, 0.3, fixed_frame="world"), (Shape("world", (-4, 0, 0.7), radius=0.4),))
CORNERS = [
    Viewpoint((3.2 * x, 3.2 * y), 2.6, 22, math.degrees(math.atan2(-y, -x)))
    for x, y in ((-1, -1), (1, 1), (1, -1), (-1, 1))
]
ENTER = 1.5  # seconds for which the cell is empty
NEAR = 0.5  # metres within which a reported person is taken to be a true one


@dataclass
class Instant:
    """What the cameras' trackers found at one time, and the truth."""

    observations: list[Observation]
    poses: list[Array]
    centres: dict[int, Array]  # the mean of each person's joints, in the room
    shown: list[set[int]]  # by camera, those of whom it shows a quarter
    bearings: dict[int, float]  # of those in the first camera's field of view


def wanderers(people: int, seconds: float, seed: int) -> list[Actor]:
    """They walk to random spots in a square of 4.4 m, and pass each other as near as 0.6 m."""
    random, times = np.random.default_rng(seed), np.arange(0, seconds + 10, 0.2)
    actors: list[Actor] = []
    paths = np.full((1, len(times), 2), 99.0)
    while len(actors) < people:
        track, start = len(actors) + 1, tuple(random.uniform(-2.2, 2.2, 2))
        steps = [Actor(track, start, body=Physique.random(1000 * seed + track), enters=ENTER)]
        for _ in range(200):
            actor = copy.deepcopy(steps[-1])
            actor.walk(tuple(random.uniform(-2.2, 2.2, 2)), speed=random.uniform(0.7, 1.4))
            path = actor.wait(random.uniform(0.1, 1.5)).joints(times)[:, 0, :2]
            if np.linalg.norm(paths - path, axis=2)[:, times <= actor.leaves].min() < 0.6:
                del steps[max(len(steps) - (random.random() < 0.15), 1) :]  # out of a dead end
            elif actor.leaves < seconds:
                steps.append(actor)
            else:
                actors.append(actor)
                paths = np.concatenate([paths, path[None]])
                break
    return actors


#: The cameras that each fixed cell uses.
CELLS = {
    "two cameras, opposite corners": (0, 1),
    "two cameras, neighbouring corners": (0, 2),
    "four cameras": (0, 1, 2, 3),
}


def track(scenes: Sequence[Scene]) -> Iterator[Instant]:
    settings = TrackerSettings(camera_motion="moving" if len(scenes) == 1 else "fixed")
    trackers = [SilhouetteTracker(settings, joints=False) for _ in scenes]
    for shots in zip(*(film(scene, SENSOR) for scene in scenes), strict=True):
        now = Instant([], [shot.truth.viewpoint.optical_pose for shot in shots], {}, [], {})
        for index, shot in enumerate(shots):
            frame, lens = replace(shot.frame, frame_id=f"optical{index}"), shot.frame.camera
            found = trackers[index](frame, pose=now.poses[index])
            now.observations.append(Observation(frame.stamp, frame, found, camera=f"c{index}"))
            now.shown.append(set())
            for actor, joints in zip(shot.truth.actors, shot.truth.joints, strict=True):
                x, _, z = centre = joints.mean(axis=0)
                now.centres[actor.track] = now.poses[index][:3] @ np.append(centre, 1)
                if z > 0 and abs(x / z) * lens.fx < lens.cx:
                    if index == 0:
                        now.bearings[actor.track] = x / z
                    if np.count_nonzero(shot.ids == actor.track) * (z / lens.fx) ** 2 > VISIBLE:
                        now.shown[index].add(actor.track)
        yield now


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    errors: list[float] = field(default_factory=list)  # metres, in three dimensions

    def add(self, instants: Sequence[Instant], cameras: Sequence[int]) -> "Score":
        names = [instants[0].observations[index].camera for index in cameras]
        settings = SafetySettings(
            sources=tuple(f"{name}/silhouettes" for name in names),
            camera_motion="moving" if len(names) == 1 else "fixed",
            replay=True,
        )
        transforms = ROBOT.transforms()
        cell, counts = CellChain(settings, ROBOT, transforms), self.counts
        overview = cell.supervisor.overview
        overview.observe = self._timed(overview.observe)  # type: ignore[method-assign]
        ids: dict[int, int] = {}
        order: dict[tuple[int, int], bool] = {}
        for now in instants:
            for index in cameras:
                each = now.observations[index]
                transforms.fix("world", f"optical{index}", now.poses[index])
                cell(each.stamp, heard_of(each))
                counts["frames"] += 1
            counts["faults"] += bool(overview.disagreement)
            people = [each for each in cell.people().people if each.cameras]
            gaps = np.array(
                [[math.dist(p.position[:2], c[:2]) for p in people] for c in now.centres.values()]
            ).reshape(len(now.centres), len(people))
            pairs = zip(*linear_sum_assignment(np.minimum(gaps, NEAR)), strict=True)
            matches = {row: column for row, column in pairs if gaps[row, column] < NEAR}
            spare = [column for column in range(len(people)) if column not in matches.values()]
            doubled = {int(gaps[:, column].argmin()) for column in spare}
            for row, (actor, centre) in enumerate(now.centres.items()):
                if len(names) == 1 and actor not in now.bearings:
                    ids.pop(actor, None)  # whoever leaves a lone camera's image may return as new
                if any(actor in now.shown[index] for index in cameras):
                    counts["due"] += 1
                    if row in matches:
                        person = people[matches[row]]
                        counts["once"] += row not in doubled
                        counts["changes"] += ids.get(actor, person.id) != person.id
                        ids[actor] = person.id
                        self.errors.append(math.dist(person.position, centre))
            counts["crossings"] += count_crossings(now.bearings, order)
        return self

    def _timed(self, function: Callable[..., None]) -> Callable[..., None]:
        def timed(*arguments: object) -> None:
            began = time.thread_time_ns()
            function(*arguments)
            self.counts["nanoseconds"] += time.thread_time_ns() - began

        return timed

    def row(self) -> list[object]:
        counts, (median, worst) = self.counts, np.percentile(self.errors, (50, 95)) * 100
        return [
            f"{counts['once'] / counts['due']:.1%}",
            f"{median:.0f} cm, {worst:.0f} cm",
            f"{counts['changes']} in {counts['crossings']}",
            counts["faults"],
            f"{counts['nanoseconds'] / counts['frames'] / 1e6:.2f} ms",
        ]


def measure(seeds: Iterable[int] = range(200, 203)) -> str:
    scores: dict[str, Score] = defaultdict(Score)
    for seed in seeds:
        actors = wanderers(6, 30, seed)
        scenes = [Scene(actors, 30, view, HALL, seed + n) for n, view in enumerate(CORNERS)]
        instants = list(track(scenes))
        for name, cameras in CELLS.items():
            scores[name].add(instants, cameras)
        crowd = replace(scripts.crowd(4, 30, seed), viewpoint=driving)
        scores["one moving camera, four people"].add(list(track([crowd])), [0])
    rows = [[name, *score.row()] for name, score in scores.items()]
    heads = ["cell", "exactly one id", "position error: median, 95%", "id changes in crossings"]
    return table([*heads, "frames with a false fault", "CPU a frame"], rows)
