"""What calibration keeps of each camera's frames: the floor, people's paths and a few images."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array, Camera, DepthSample, RgbdFrame, Silhouette
from har_nodes.core.robot import Mount, Robot
from har_nodes.core.transforms import MissingTransform, Transforms, move
from har_nodes.vision.silhouettes import SilhouetteTracker, TrackerSettings

#: Metres above the floor between which a body is cut into slices. Legs swing too much to be of use.
SLICES = np.array([0.8, 1.0, 1.2, 1.4, 1.6, 2.2])
_FRAME_GAP = 0.12  # seconds between the frames that are tracked, at least
_STILL_GAP = 0.45  # and between those that are kept


class SeenBody(NamedTuple):
    stamp: int
    points: Array  # (n, 3) of one person's surface, in the optical frame
    at_edge: Array  # (n,) bool: beside the image's border, so the body may go on beyond it


class Still(NamedTuple):
    image: DepthSample
    poses: dict[str, Array]  # of the robot's frames in the fixed frame, by /tf at that instant


@dataclass(eq=False)
class Footage:
    """One camera's share."""

    mount: Mount
    frame_id: str = ""
    tracks: dict[int, list[SeenBody]] = field(default_factory=lambda: defaultdict(list))
    stills: list[Still] = field(default_factory=list)
    floors: list[Array] = field(default_factory=list)  # the tracker's, for each frame
    problem: str = "no depth image came"  # the latest reason why a frame could not be used


class FootageCollector:
    """Takes the cameras' frames. Whoever gives them keeps `transforms` up to date."""

    def __init__(self, robot: Robot, transforms: Transforms, mounts: dict[str, Mount]) -> None:
        self.robot, self.transforms = robot, transforms
        self.footage = {name: Footage(mount) for name, mount in mounts.items()}
        self.seconds = 0.0
        self._trackers = {name: SilhouetteTracker(TrackerSettings(), False) for name in mounts}
        self._waiting: dict[str, RgbdFrame] = {}
        self._first: int | None = None

    def fixed_frame(self, mount: Mount) -> str:
        return self.robot.motion.fixed_frame or self.transforms.root(mount.frame)

    def add(self, name: str, frame: RgbdFrame) -> None:
        """Each frame waits for the next, by when the transforms of its instant have come too."""
        self._first = frame.stamp if self._first is None else self._first
        self.seconds = (frame.stamp - self._first) / SECOND
        waiting = self._waiting.get(name)
        if waiting and frame.stamp - waiting.stamp < _FRAME_GAP * SECOND:
            return
        self._waiting[name] = frame
        if waiting:
            try:
                self._use(self.footage[name], self._trackers[name], waiting)
            except InputError as error:
                self.footage[name].problem = str(error)

    def _use(self, footage: Footage, tracker: SilhouetteTracker, frame: RgbdFrame) -> None:
        footage.frame_id, stills = frame.frame_id, footage.stills
        if not stills or frame.stamp - stills[-1].image.stamp >= _STILL_GAP * SECOND:
            image = DepthSample.of(frame)
            image = replace(image, depth=image.depth.copy())  # a view would keep the whole image
            stills.append(Still(image, self._poses(footage.mount, frame.stamp)))
        found = tracker(frame)
        footage.problem = ""
        if found.floor is not None:
            footage.floors.append(found.floor)
        for each in found.silhouettes:
            if each.confidence >= 0.5:
                edge = _at_edge(each, frame.camera)
                footage.tracks[each.track].append(SeenBody(frame.stamp, each.points, edge))

    def _poses(self, mount: Mount, stamp: int) -> dict[str, Array]:
        poses, fixed = {}, self.fixed_frame(mount)
        for name in {mount.frame, *(shape.frame for shape in self.robot.volume)}:
            with suppress(MissingTransform):
                if self.transforms.age(fixed, name, stamp) < 0.02:
                    poses[name] = self.transforms.lookup(fixed, name, stamp)
        return poses


def _at_edge(silhouette: Silhouette, camera: Camera) -> Array:
    margin = 1.5 * np.sqrt(silhouette.mask.sum() / len(silhouette.points)) + 0.01 * camera.width
    pixels = camera.project(silhouette.points)
    return np.asarray(
        ((pixels < margin) | (pixels > np.subtract((camera.width, camera.height), margin))).any(1)
    )


def slice_centres(sighting: SeenBody, level: Array) -> Array:
    """The middle (slices, 3) of what is seen of each slice; NaN for one that is not seen whole.

    `level` (4, 4) carries the camera's points to a frame on the floor beneath it.
    """
    points = move(level, sighting.points)
    within = np.digitize(points[:, 2], SLICES) == np.arange(1, len(SLICES))[:, None]
    counts = within.sum(axis=1)
    centres = within @ points / np.maximum(counts, 1)[:, None]
    centres[(counts < 12) | (within & sighting.at_edge).any(axis=1)] = np.nan
    return centres


def points_of(image: DepthSample, chosen: Array | None = None) -> Array:
    """The readings (n, 3) of an image, or of its `chosen` pixels."""
    rows, columns = np.nonzero(image.depth if chosen is None else chosen & (image.depth > 0))
    return image.camera.unproject(columns, rows, image.depth[rows, columns] / 1000)


def measure_level(footage: Footage) -> Array:
    """The camera's pose (4, 4) in a frame on the floor beneath it, with z up.

    The tracker's floor is good to a degree or so. This fits it again, to many images.
    """
    name = footage.mount.label
    if not footage.floors:
        why = footage.problem or "tilt it down, or clear the floor in front of it"
        raise InputError(f"camera '{name}' did not see the floor: {why}")
    plane = np.median(footage.floors[len(footage.floors) // 2 :], axis=0).astype(float)
    stills = footage.stills[:: max(len(footage.stills) // 8, 1)]
    points = np.concatenate([points_of(each.image)[::3] for each in stills])
    points = points[np.abs(points @ plane[:3] + plane[3]) < 0.15]
    # A plane is linear in inverse depth, in which a depth camera's noise is the same everywhere.
    rays, inverse = points / points[:, 2:], 1 / points[:, 2]
    slope = -plane[:3] / plane[3]
    for _ in range(12):
        misses = inverse - rays @ slope
        weights = np.maximum(1 - (misses / (5 * np.median(np.abs(misses)) + 1e-5)) ** 2, 0)
        slope = np.linalg.lstsq(rays * weights[:, None], inverse * weights, rcond=None)[0]
    return level_from(np.append(-slope, 1) / np.linalg.norm(slope))


def level_from(floor: Array) -> Array:
    """As `measure_level`, from a plane (4,) that gives the height of a camera's points."""
    up = floor[:3]
    left = np.cross(up, np.eye(3)[np.abs(up).argmin()])
    left /= np.linalg.norm(left)
    level = np.eye(4)
    level[:3, :3], level[2, 3] = [np.cross(left, up), left, up], floor[3]
    return level
