"""One scripted person: `Actor(1, at=(4, 0)).walk((2, 1)).wave(3).fall().wait(5)`."""

import math

import numpy as np
from scipy.interpolate import PchipInterpolator

from har_nodes.core.frames import Array
from har_nodes.core.takes import Interval
from har_nodes.simulation import motions
from har_nodes.simulation.body import CHANNELS, POSE_SIZE, Physique
from har_nodes.simulation.motions import Motion, Pose

Spot = tuple[float, float]

BED_HEIGHT = 0.42
_STRIDE = 1.25  # metres, for two steps of a person of 1.75 m
_ANGLES = slice(CHANNELS["trunk"].start, POSE_SIZE)

#: Degrees by which each angle drifts, because nobody holds still.
_SWAY = np.array([0.8, 2.0, 1.5, 0.35, 0.3, *[1.2, 0.7, 2.0, 1.2] * 2, *[0.2] * 8])


class Actor:
    """Each method adds a motion and its true label to the script, and returns the actor.

    The actor is in view from `enters` to the end of the script. Places are metres on the floor;
    `facing` is degrees anticlockwise from x, so 180 faces a camera at the origin.
    """

    def __init__(
        self,
        track: int,
        at: Spot = (3.0, 0.0),
        facing: float = 180.0,
        body: Physique | None = None,
        enters: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.track = track
        self.body = body or Physique.random(track)
        self.enters = enters
        self.intervals: list[Interval] = []  # in seconds from the scene's start
        self._rng = np.random.default_rng([seed, track])
        self._sway = self._rng.uniform((0.6, 0), (2.2, 2 * np.pi), (len(_SWAY), 2)).T
        self._times = [enters]
        self._poses: list[Array] = [np.zeros(POSE_SIZE)]
        self._poses[0] = self._changed(motions.STANDING | {"at": at, "facing": facing})
        self._resting = "stand"  # the label of doing nothing in the present posture
        self._curve: PchipInterpolator | None = None

    @property
    def leaves(self) -> float:
        """When the script, so far, ends."""
        return self._times[-1]

    @property
    def at(self) -> Spot:
        """Where the feet are at the end of the script so far."""
        x, y = self._now("at")
        return float(x), float(y)

    @property
    def facing(self) -> float:
        return float(self._now("facing")[0])

    def joints(self, times: Array) -> Array:
        """True joints (n, 20, 3) in the room at `times` (n,) in seconds."""
        if self._curve is None:
            self._curve = PchipInterpolator(
                [*self._times, self.leaves + 1], [*self._poses, self._poses[-1]]
            )
        poses = self._curve(np.clip(times, self.enters, self.leaves))
        poses[:, _ANGLES] += _SWAY * np.sin(times[:, None] * self._sway[0] + self._sway[1])
        return self.body.joints(poses)

    def wait(self, seconds: float) -> "Actor":
        """Stay as you are: standing, sitting, lying or fallen."""
        return self._play(self._resting, ((seconds, {}),), tempo=1)

    def until(self, time: float) -> "Actor":
        """Wait until `time` seconds into the scene."""
        return self.wait(time - self.leaves)

    def begin(self, pose: Pose) -> "Actor":
        """Enter the scene in this posture, in place of standing. Call it before any motion."""
        self._poses[0], self._curve = self._changed(pose), None
        return self

    def move(self, pose: Pose, seconds: float, label: str = "other") -> "Actor":
        """Take on any posture or place, given as in `motions`, and keep it."""
        return self._play(label, ((seconds, pose),), tempo=1)

    def stand(self, seconds: float) -> "Actor":
        return self.stand_up().wait(seconds)

    def sit(self, seconds: float) -> "Actor":
        return self.sit_down().wait(seconds)

    def walk(self, *route: Spot, speed: float = 1.0) -> "Actor":
        """Walk through each spot in turn, at about `speed` metres a second."""
        self.stand_up()
        here, facing, strides = np.array(self.at), self.facing, self._now("gait")[1]
        keys: list[tuple[float, Pose]] = []
        for spot in np.array(route, float):
            step = spot - here
            length = math.hypot(*step)
            if length == 0:
                continue
            facing = _nearest_turn(facing, math.degrees(math.atan2(step[1], step[0])))
            corner = min(0.3 / length, 0.4)  # the share of the way that goes to turning
            for share, slowness in ((corner, 1.3), (1 - 2 * corner, 1.0), (corner, 1.1)):
                here = here + share * step
                strides += share * length / (_STRIDE * self.body.scale)
                pose = {"at": here, "facing": facing, "gait": (1, strides)}
                keys.append((slowness * share * length / speed, pose))
        return self._play("walk", (*keys, (0.3, {"gait": (0, strides + 0.1)})))

    def turn(self, facing: float) -> "Actor":
        """Turn on the spot, with small steps."""
        self.stand_up()
        facing, strides = _nearest_turn(self.facing, facing), self._now("gait")[1]
        half = 0.2 + abs(facing - self.facing) / 360
        midway = {"facing": (self.facing + facing) / 2, "gait": (0.35, strides + half)}
        end = {"facing": facing, "gait": (0, strides + 2 * half)}
        return self._play("walk", ((half, midway), (half, end)))

    def sit_down(self) -> "Actor":
        if self._resting == "sit":
            return self
        if self._resting == "lie_down":
            return self._swing(motions.SIT_UP, "stand_up", "sit", -1)
        return self.stand_up()._play("sit_down", motions.SIT_DOWN, then="sit")

    def stand_up(self) -> "Actor":
        """Get up from a seat, a bed or the floor."""
        if self._resting == "stand":
            return self
        if self._resting == "fall":
            return self._play("stand_up", motions.GET_UP, then="stand")
        return self.sit_down()._play("stand_up", motions.STAND_UP, then="stand")

    def pick_up(self) -> "Actor":
        return self.stand_up()._play("pick_up", motions.PICK_UP)

    def lie_down(self) -> "Actor":
        """Sit on the edge of a bed that stands behind, then lie along it: see `room.bed`."""
        return self.sit_down()._swing(motions.LIE_DOWN, "lie_down", "lie_down", 1)

    def fall(self, direction: str = "forward") -> "Actor":
        """Fall `forward`, `backward`, `left` or `right`. The label lasts until `stand_up`."""
        if self.body.left_handed:  # whose every pose is mirrored
            direction = {"left": "right", "right": "left"}.get(direction, direction)
        return self.stand_up()._play("fall", motions.FALLS[direction], then="fall")

    def wave(self, seconds: float = 3.0) -> "Actor":
        return self._gesture("wave", motions.WAVE, seconds)

    def phone_call(self, seconds: float = 5.0) -> "Actor":
        return self._gesture("phone_call", motions.PHONE_CALL, seconds)

    def drink(self, seconds: float = 4.0) -> "Actor":
        return self._gesture("drink", motions.DRINK, seconds)

    def _gesture(self, label: str, gesture: tuple[Motion, Motion], seconds: float) -> "Actor":
        if self._resting != "sit":
            self.stand_up()
        begin, repeat = gesture
        end = (*begin[:1], (0.4, {"right_arm": self._now("right_arm")}))
        spare = seconds * self.body.tempo - sum(pause for pause, _ in begin + end)
        repeats = max(1, round(spare / sum(pause for pause, _ in repeat)))
        return self._play(label, begin + repeat * repeats + end)

    def _swing(self, motion: Motion, label: str, then: str, onto: int) -> "Actor":
        """Swing the legs onto the bed (1) or off it (-1), turning about the hips."""
        facing = self.facing + onto * 90
        edge = math.radians(self.facing if onto > 0 else facing)
        back, along = np.array(
            [[-math.cos(edge), -math.sin(edge)], [-math.sin(edge), math.cos(edge)]]
        )
        shift = onto * (0.7 * back + 0.82 * along) * self.body.scale
        (first, halfway), (second, final) = motion
        halfway = halfway | {"at": self.at + 0.6 * shift, "facing": self.facing + onto * 55}
        final = final | {"at": self.at + shift, "facing": facing, "lift": BED_HEIGHT * (onto > 0)}
        keys = ((first, halfway | {"lift": 0.85 * BED_HEIGHT}), (second, final))
        return self._play(label, keys, then=then)

    def _play(self, label: str, motion: Motion, then: str = "", tempo: float = 0) -> "Actor":
        start = self.leaves
        tempo = tempo or self.body.tempo * self._rng.uniform(0.95, 1.05)
        for pause, pose in motion:
            if pause > 1e-6:
                self._times.append(self.leaves + pause / tempo)
                self._poses.append(self._changed(pose))
        if self.leaves > start:
            if self.intervals and self.intervals[-1].label == label:
                start = self.intervals.pop().start
            self.intervals.append(Interval(label, start, self.leaves))
        self._resting = then or self._resting
        self._curve = None
        return self

    def _changed(self, pose: Pose) -> Array:
        row = self._poses[-1].copy()
        for name, values in pose.items():
            row[CHANNELS[name]] = values
            if name.endswith("arm"):  # no two takes are alike
                row[CHANNELS[name]] += self._rng.normal(0, 2, 4)
        return row

    def _now(self, channel: str) -> Array:
        return self._poses[-1][CHANNELS[channel]]


def _nearest_turn(facing: float, target: float) -> float:
    return facing + (target - facing + 180) % 360 - 180
