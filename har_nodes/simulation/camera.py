"""The simulated depth and colour camera: `for shot in film(scene): shot.frame, shot.ids`."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.core.frames import Array, Camera, RgbdFrame
from har_nodes.core.joints import Joint
from har_nodes.simulation.body import Color, Physique
from har_nodes.simulation.raster import Canvas
from har_nodes.simulation.scene import FRAME_ID, Moment, Scene

#: In `Shot.ids`: the room's moving things, such as a robot.
MOVER = -1

_RANGE = (0.4, 8.0)  # metres
_EDGE = 0.15  # metres between neighbouring pixels
_HAIR, _SHOES = (38, 42, 52), (44, 42, 42)


@dataclass(frozen=True)
class Sensor:
    """A camera with a Kinect's field of view, and its faults."""

    width: int = 640
    height: int = 480
    rate: float = 30.0
    color: bool = True
    brightness: float = 1.0  # 0 is the dark
    noise: float = 0.001  # metres of depth noise at 1 m; it grows with the square of the distance
    holes: float = 0.01  # share of pixels lost in small patches; edges lose ten times as many
    flying: float = 0.3  # share of edge pixels that land between the two surfaces

    @property
    def camera(self) -> Camera:
        focal = 525 / 640 * self.width
        return Camera(
            self.width, self.height, focal, focal, (self.width - 1) / 2, (self.height - 1) / 2
        )


@dataclass(frozen=True, eq=False)
class Shot:
    frame: RgbdFrame
    ids: Array  # (height, width) int32: the track seen on each pixel, 0 for the room, or MOVER
    truth: Moment


def film(scene: Scene, sensor: Sensor | None = None, start: float = 0.0) -> Iterator[Shot]:
    """Render a scene, from `start` seconds on. The room is redrawn only when the camera moves."""
    sensor = sensor or Sensor()
    faults = _Faults(sensor, scene.seed)
    room: Canvas | None = None
    for moment in scene.moments(sensor.rate):
        if moment.time < start:
            continue
        if room is None or room.view != moment.viewpoint:
            room = Canvas.of(scene.room, sensor.camera, moment.viewpoint)
        canvas = room.copy()
        for mover in scene.room.movers:
            canvas.shapes(mover(moment.time), MOVER)
        for actor, joints in zip(moment.actors, moment.joints, strict=True):
            for capsule in capsules(actor.body, joints):
                canvas.capsule(*capsule, actor.track)
        color = faults.color(canvas.color) if sensor.color else None
        frame = RgbdFrame(moment.stamp, FRAME_ID, canvas.camera, faults.depth(canvas.depth), color)
        yield Shot(frame, canvas.owner, moment)


def capsules(body: Physique, at: Array) -> Iterator[tuple[Array, Array, float, Color]]:
    """The flesh and clothes on joints (20, 3): ends, radius and colour."""
    flesh, size = body.flesh.tolist(), body.scale
    head, neck = at[Joint.HEAD], at[Joint.SHOULDER_CENTER]
    up = (head - neck) / 0.19
    left = (at[Joint.SHOULDER_LEFT] - at[Joint.SHOULDER_RIGHT]) / 0.35
    ahead = np.cross(left, up) / size
    yield head - 0.03 * up, head + 0.01 * up, 0.09 * size, body.skin
    crown = head + 0.028 * up - 0.016 * ahead
    yield crown, crown - 0.02 * up - 0.006 * ahead, 0.09 * size, _HAIR
    yield neck - 0.03 * up, head, 0.048 * size, body.skin
    yield at[Joint.SHOULDER_LEFT], at[Joint.SHOULDER_RIGHT], flesh[Joint.SHOULDER_LEFT], body.shirt
    chest = neck + 0.38 * (at[Joint.SPINE] - neck)
    for side, arm, leg in (
        (1, Joint.SHOULDER_LEFT, Joint.HIP_LEFT),
        (-1, Joint.SHOULDER_RIGHT, Joint.HIP_RIGHT),
    ):
        eye = head + 0.076 * ahead + side * 0.032 * left
        yield eye, eye, 0.012 * size, _HAIR
        waist = at[Joint.HIP_CENTER] + side * 0.05 * left
        yield waist, chest + side * 0.062 * left, 0.92 * flesh[Joint.SPINE], body.shirt
        for first, colors in (
            (arm, (body.shirt, body.shirt, body.skin)),
            (leg, (body.trousers, body.trousers, _SHOES)),
        ):
            for joint, color in enumerate(colors, first):
                yield at[joint], at[joint + 1], (flesh[joint] + flesh[joint + 1]) / 2, color


class _Faults:
    """Noise is drawn once; each frame takes it from a new offset, which is far cheaper."""

    def __init__(self, sensor: Sensor, seed: int) -> None:
        self._sensor = sensor
        self._rng = rng = np.random.default_rng(seed)
        height, width = 2 * sensor.height, 2 * sensor.width
        self._normal = rng.standard_normal((height, width), np.float32)
        patches = rng.random((height // 4 + 1, width // 4 + 1)) >= sensor.holes
        self._kept = patches.repeat(4, axis=0).repeat(4, axis=1)[:height, :width]
        self._grain = rng.integers(0, 5 if sensor.noise else 1, (height, width, 3), np.uint8)

    def depth(self, metres: Array) -> Array:
        """True depth as the sensor gives it: uint16 millimetres, 0 for none."""
        sensor = self._sensor
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        near, far = cv2.erode(metres, cross), cv2.dilate(metres, cross)
        edges = np.flatnonzero(far - near > _EDGE)
        seen = metres + sensor.noise * metres * metres * self._some(self._normal)
        flying = edges[self._rng.random(len(edges)) < sensor.flying]
        between = self._rng.random(len(flying))
        seen.flat[flying] = near.flat[flying] * between + far.flat[flying] * (1 - between)
        seen.flat[edges[self._rng.random(len(edges)) < 10 * sensor.holes]] = 0
        valid = self._some(self._kept) & (seen > _RANGE[0]) & (seen < _RANGE[1])
        return (seen * valid * 1000 + 0.5).astype(np.uint16)

    def color(self, image: Array) -> Array:
        return cv2.addWeighted(image, self._sensor.brightness, self._some(self._grain), 1, 0)

    def _some(self, bank: Array) -> Array:
        height, width = self._sensor.height, self._sensor.width
        top, left = self._rng.integers((height, width))
        return bank[top : top + height, left : left + width]
