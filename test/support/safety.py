"""A robot, people at known distances from it, and a supervisor on a clock of our own."""

from dataclasses import replace

import numpy as np
import yaml

from har_nodes.core.frames import (
    SECOND,
    Activity,
    ActivityFrame,
    Camera,
    Danger,
    DepthSample,
    SilhouetteFrame,
    SkeletonFrame,
)
from har_nodes.core.joints import Joint
from har_nodes.core.robot import Motion, Robot
from har_nodes.core.shapes import Shape
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.supervisor import Supervisor

CAMERA = "camera_optical_frame"
EPOCH = 1_700_000_000 * SECOND
LABELS = {Danger.SAFE: "stand", Danger.CAUTION: "unknown", Danger.DANGER: "fall"}

#: A wall of a robot in the camera's own plane, so that a point's z is its separation.
WALL = {"frame": CAMERA, "size": (40.0, 40.0, 0.0)}
MOTION = {"top_speed": 1.0, "stopping_time": 0.25}
ROBOT = Robot(Motion(**MOTION), (Shape(**WALL),))
#: With hands measured and no delay it stands at 1.12 m, and has full speed from 1.62 m.
NEAR, MIDWAY, FAR = 1.0, 1.37, 3.5


def ball_urdf(frame):
    """A robot that is one ball of 0.3 m, 4 m along this frame's z."""
    ball = '<origin xyz="0 0 4"/><geometry><sphere radius="0.3"/></geometry>'
    return f'<robot name="r"><link name="{frame}"><collision>{ball}</collision></link></robot>'


def write_robot(folder, **content):
    path = folder / "robot.yaml"
    path.write_text(yaml.safe_dump({**MOTION, "volume": [WALL], **content}))
    return path


def body(z, x=0.0, hands=True):
    """Joints (20, 3) of a flat person who faces the camera."""
    joints = np.stack([x + np.tile([-0.1, 0.1], 10), np.linspace(-0.5, 0.5, 20), [z] * 20], axis=1)
    if not hands:
        joints[[Joint.HAND_LEFT, Joint.HAND_RIGHT]] = np.nan
    return joints


def frames(stamp, people, dangers=None, frame_id=CAMERA):
    """The skeletons and activities of `people`, which maps tracks to joints."""
    levels = dict.fromkeys(people, Danger.SAFE) | (dangers or {})
    labels = tuple(Activity(track, LABELS[d], 0.9, d, stamp) for track, d in levels.items())
    return (
        SkeletonFrame.of(stamp, tuple(people), list(people.values()), frame_id),
        ActivityFrame(stamp, frame_id, labels),
    )


def depth_inputs(stamp, *silhouettes):
    """What a tracker sends of a level camera 1 m up, with a far wall behind these silhouettes."""
    camera, floor = Camera(160, 120, 131.0, 131.0, 79.5, 59.5), np.array([0.0, -1, 0, 1])
    depth = np.minimum(131_000 / np.maximum(np.arange(120) - 59.5, 1e-3), 7000).astype(np.uint16)
    return {
        "silhouettes": SilhouetteFrame(stamp, CAMERA, silhouettes, floor),
        "depth/sample": DepthSample(stamp, CAMERA, camera, depth[:, None].repeat(160, axis=1)),
    }


class Bench:
    """Steps a supervisor at 20 Hz. `state` is its latest decision."""

    STEP = 0.05

    def __init__(self, robot=ROBOT, **settings):
        self.transforms = robot.transforms()
        self.supervisor = Supervisor(SafetySettings(**settings), robot, self.transforms)
        self.steps = 0
        self.state = self.supervisor.decide(0.0, EPOCH)

    @property
    def now(self):
        return self.steps * self.STEP

    @property
    def clock(self):
        return EPOCH + round(self.now * SECOND)

    def step(self, heard=()):
        """Hear frames, each given with its topic, and decide."""
        self.steps += 1
        for topic, frame in dict(heard).items():
            self.supervisor.observe(topic, frame, self.now, self.clock)
        self.state = self.supervisor.decide(self.now, self.clock)
        return self.state

    def inputs(self, people, dangers=None, age=0.0, camera="", **changes):
        """The next step's frames, by topic. `changes` are made to the skeletons."""
        stamp = self.clock + round((self.STEP - age) * SECOND)
        skeletons, labels = frames(stamp, people, dangers)
        return {
            f"{camera}skeletons/raw": replace(skeletons, **changes),
            f"{camera}activities": labels,
        }

    def see(self, people, dangers=None, seconds=2.5, **options):
        """Show the same people for a while; by default, long enough for the speed to settle."""
        for _ in range(max(round(seconds / self.STEP), 1)):
            self.step(self.inputs(people, dangers, **options))
        return self.state

    def walk(self, places, track=1):
        """Show one person at each (z, x) in turn."""
        for z, x in places:
            self.step(self.inputs({track: body(z, x)}))
        return self.state

    def reset(self):
        return self.supervisor.reset(self.now)


class Feed:
    """Publishes `people` and `dangers` at 30 Hz, whenever the test's graph is waiting."""

    def __init__(self, ros, camera=""):
        from har_nodes.ros.topics.base import ACTIVITIES, RAW_SKELETONS, new

        self.people, self.dangers = {1: body(FAR)}, {}
        self.alter = lambda message: message  # None withholds it
        self._node, self._new = ros.node, new
        self._outputs = [
            (channel, ros.node.create_publisher(channel.message_type, camera + channel.topic, 10))
            for channel in (RAW_SKELETONS, ACTIVITIES)
        ]
        self.timer = ros.node.create_timer(1 / 30, self.send)

    def send(self):
        both = frames(self._node.get_clock().now().nanoseconds, self.people, self.dangers)
        for (channel, publisher), frame in zip(self._outputs, both, strict=True):
            if message := self.alter(channel.encode(frame, self._new)):
                publisher.publish(message)
