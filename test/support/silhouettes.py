"""Running the silhouette tracker on small simulated films."""

from dataclasses import replace

import numpy as np

from har_nodes.core.frames import SECOND, Camera
from har_nodes.simulation.camera import Sensor, film
from har_nodes.vision.silhouettes import SilhouetteTracker, TrackerSettings


def tracker(**settings):
    return SilhouetteTracker(TrackerSettings(**settings), joints=False)


def shots(scene, rate=5, **faults):
    return film(scene, Sensor(320, 240, rate, color=False, **faults))


def frames(scene, rate=5, **faults):
    return [shot.frame for shot in shots(scene, rate, **faults)]


def follow(scene, rate=5, **settings):
    """The tracker's output for each frame of a scene."""
    track = tracker(**settings)
    return [track(frame) for frame in frames(scene, rate)]


def remeasured(frame, seed):
    """The same view with a little fresh noise, since a camera that repeats an image is frozen."""
    rows = np.random.default_rng(seed).integers(0, 2, (len(frame.depth), 1), np.uint16)
    return replace(frame, depth=frame.depth + rows * (frame.depth > 0))


def carry_on(images, after, seconds, rate):
    """`images` over and over, for `seconds` from the frame `after`."""
    for index in range(1, int(seconds * rate) + 1):
        frame = remeasured(images[index % len(images)], index)
        yield replace(frame, stamp=after.stamp + int(index * SECOND / rate))


def turned(frame, quarters):
    """What the camera gives once it is rolled, so that its image turns anticlockwise."""
    camera = frame.camera
    for _ in range(quarters):
        cx, cy = camera.cy, camera.width - 1 - camera.cx
        camera = Camera(camera.height, camera.width, camera.fy, camera.fx, cx, cy)
    depth, color = (
        None if image is None else np.rot90(image, quarters).copy()
        for image in (frame.depth, frame.color)
    )
    return replace(frame, camera=camera, depth=depth, color=color)


def rolled(quarters):
    """The matrix (4, 4) from the optical frame to that of the `turned` camera."""
    cos, sin = np.cos(quarters * np.pi / 2), np.sin(quarters * np.pi / 2)
    return np.array([[cos, sin, 0, 0], [-sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]).round()


def pose_of(view, quarters=0, origin_height=0.0):
    """A viewpoint's pose (4, 4) in the room, as tf gives it."""
    pose = view.optical_pose
    pose[2, 3] -= origin_height
    return pose @ rolled(quarters).T


def overlap(person, truth):
    """Intersection over union of a silhouette and a bool image."""
    left, top, width, height = person.box
    shared = np.count_nonzero(truth[top : top + height, left : left + width] & person.mask)
    return shared / (np.count_nonzero(truth) + np.count_nonzero(person.mask) - shared)


def scaled(frame, factor):
    """Depth in a unit of 1 / `factor` millimetres, and zero where that does not fit 16 bits."""
    depth = frame.depth * float(factor)
    return replace(frame, depth=(depth * (depth < 2**16)).round().astype(np.uint16))
