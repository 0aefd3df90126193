"""A supervisor with two cameras that track skeletons, and people at places in the room."""

from dataclasses import replace

import numpy as np

from har_nodes.core.frames import SECOND, Activity, ActivityFrame, Danger, SkeletonFrame
from har_nodes.core.robot import Motion, Mount, Robot
from har_nodes.core.shapes import Shape
from har_nodes.core.transforms import move
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from support.safety import Bench

MOUNTS = {
    "left": Mount("world", (-1, 0, 2), (0, 15, 0), camera="left_optical"),
    "right": Mount("world", (9, 0, 2), (0, 15, 180), camera="right_optical"),
}
#: The arm is at the origin, and has full speed while everyone is 2.5 m from it.
ARM = Robot(
    Motion(1.0, 0.25, fixed_frame="world"),
    (Shape("world", (0, 0, 0.7), radius=0.3),),
    cameras=tuple(MOUNTS.values()),
)
SOURCES = tuple(f"{name}/{kind}" for name in MOUNTS for kind in ("skeletons/raw", "activities"))
_STANDING = Actor(1, (0, 0), 0, Physique()).wait(1).joints(np.zeros(1))[0]


def at(x, y=0.0):
    """Joints (20, 3) in the room of someone who stands there and faces along x."""
    return _STANDING + np.array([x, y, 0])


def camera_frames(transforms, name, stamp, people):
    """`people` maps each track to its joints in the room, or to those and a label."""
    frame_id = MOUNTS[name].camera
    pose = transforms.lookup(frame_id, "world", stamp)
    both = {t: each if isinstance(each, tuple) else (each, "stand") for t, each in people.items()}
    labels = [
        Activity(track, label, 0.9, Danger.DANGER if label == "fall" else Danger.SAFE, stamp)
        for track, (_, label) in both.items()
    ]
    joints = [move(pose, each) for each, _ in both.values()]
    return {
        f"{name}/skeletons/raw": SkeletonFrame.of(stamp, tuple(both), joints, frame_id),
        f"{name}/activities": ActivityFrame(stamp, frame_id, tuple(labels)),
    }


class TwoCameras(Bench):
    STEP = 0.1

    def __init__(self, zones=None, rules=None, robot=ARM):
        robot = replace(robot, zones=zones, rules=rules)
        super().__init__(robot, sources=SOURCES, resume_delay=0.2, ramp_time=0.1)
        self.zones = self.supervisor.overview.zones

    def show(self, left=(), right=(), seconds=1.0):
        for _ in range(round(seconds / self.STEP)):
            stamp = self.clock + round(self.STEP * SECOND)
            heard = camera_frames(self.transforms, "left", stamp, dict(left))
            self.step(heard | camera_frames(self.transforms, "right", stamp, dict(right)))
        return self.state

    @property
    def people(self):
        everyone = self.supervisor.overview.people(self.now, self.clock).people
        return [each for each in everyone if each.cameras]
