"""A simulated person's build, and the joints that follow from a pose.

A pose is a row of `CHANNELS`. Angles are degrees. A limb segment has a pitch (0 hangs down, 90
points forward, 180 up) and a spread (away from the body's middle). The room's axes are x and y on
the floor and z up.
"""

from dataclasses import dataclass

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.joints import MIRROR, Joint

Color = tuple[int, int, int]  # blue first

#: Where each part of a pose is in its row.
CHANNELS = {
    "at": slice(0, 2),  # metres: the spot between the ankles
    "facing": slice(2, 3),  # anticlockwise from x
    "lift": slice(3, 4),  # metres from the floor to whatever carries the body
    "gait": slice(4, 6),  # how wide the legs swing (0 to 1), and strides so far
    "trunk": slice(6, 9),  # lean forward, nod, twist to the left
    "topple": slice(9, 11),  # the whole body: forward, and to its right
    "left_arm": slice(11, 15),  # pitch and spread of the upper arm, then of the forearm
    "right_arm": slice(15, 19),
    "left_leg": slice(19, 23),  # pitch and spread of the thigh, then of the shin
    "right_leg": slice(23, 27),
}
POSE_SIZE = 27

#: Metres from each joint to the skin, for a person of 1.75 m and average girth.
FLESH = np.array([0.12, 0.12, 0.07, 0.10, *[0.06, 0.045, 0.03, 0.04] * 2,
                  *[0.085, 0.06, 0.045, 0.04] * 2])  # fmt: skip

_SKINS = ((170, 195, 238), (135, 168, 220), (105, 142, 198), (72, 104, 155), (48, 68, 104))
_SHIRTS = ((168, 108, 48), (84, 132, 56), (140, 80, 110), (150, 140, 40), (200, 196, 190))
_TROUSERS = ((92, 62, 42), (58, 54, 52), (104, 98, 92))


@dataclass(frozen=True)
class Physique:
    """Size, looks and manner: what stays the same in all of one subject's takes."""

    height: float = 1.75
    girth: float = 1.0
    tempo: float = 1.0  # above 1 moves faster
    vigour: float = 1.0  # above 1 swings wider
    slouch: float = 2.0  # degrees
    left_handed: bool = False
    skin: Color = _SKINS[1]
    shirt: Color = _SHIRTS[0]
    trousers: Color = _TROUSERS[0]

    @classmethod
    def random(cls, seed: int) -> "Physique":
        rng = np.random.default_rng(seed)
        return cls(
            height=rng.uniform(1.55, 1.92),
            girth=rng.uniform(0.88, 1.15),
            tempo=rng.uniform(0.85, 1.15),
            vigour=rng.uniform(0.8, 1.2),
            slouch=rng.uniform(-1, 7),
            left_handed=rng.random() < 0.15,
            skin=_SKINS[rng.integers(len(_SKINS))],
            shirt=_SHIRTS[rng.integers(len(_SHIRTS))],
            trousers=_TROUSERS[rng.integers(len(_TROUSERS))],
        )

    @property
    def scale(self) -> float:
        return self.height / 1.75

    @property
    def flesh(self) -> Array:
        """Metres (20,) from each joint to the skin."""
        return FLESH * self.scale * self.girth

    def joints(self, poses: Array) -> Array:
        """Joints (n, 20, 3) in the room, resting on the floor, for poses (n, POSE_SIZE)."""
        part = {name: poses[:, where].T.copy() for name, where in CHANNELS.items()}
        part["trunk"][0] += self.slouch
        planted = (_leg(part["left_leg"], 1)[2] + _leg(part["right_leg"], -1)[2]) / 2
        _add_gait(part, self.vigour)
        points = np.concatenate([_skeleton(part), planted[:, None]], axis=1) * self.scale
        forward, sideways = np.radians(part["topple"])
        _rotate(points, 2, 0, forward)
        _rotate(points, 1, 2, sideways)
        if self.left_handed:
            points = points[:, [*MIRROR, -1]] * (1, -1, 1)
        joints = points[:, :-1] - points[:, -1:]
        _rotate(joints, 0, 1, np.radians(part["facing"][0]))
        joints[..., :2] += part["at"].T[:, None]
        joints[..., 2] += (part["lift"][0] - (joints[..., 2] - self.flesh).min(axis=1))[:, None]
        return joints


def _add_gait(part: dict[str, Array], vigour: float) -> None:
    """Swing the legs in turn, and each arm against its leg."""
    amount, strides = part["gait"]
    for side, offset in (("left", 0.0), ("right", np.pi)):
        phase = 2 * np.pi * strides + offset
        thigh = 5 + 21 * np.sin(phase)
        knee = 6 + 52 * np.maximum(np.cos(phase + 0.45), 0) ** 2
        part[f"{side}_leg"][0] += amount * thigh
        part[f"{side}_leg"][2] += amount * (thigh - knee)
        part[f"{side}_arm"][0] -= amount * vigour * 14 * np.sin(phase)
        part[f"{side}_arm"][2] += amount * vigour * (6 - 22 * np.sin(phase - 0.3))
    part["trunk"][0] += 3 * amount
    part["trunk"][2] += 5 * amount * np.sin(2 * np.pi * strides)


def _skeleton(part: dict[str, Array]) -> Array:
    """Joints (n, 20, 3) of a 1.75 m person who faces x, from the middle of the hips."""
    lean, nod, twist = part["trunk"]
    hip = 0.07 * _along(180 - 0.5 * lean)
    spine = hip + 0.08 * _along(180 - 0.8 * lean)
    up = _along(180 - lean)
    neck = spine + 0.37 * up
    joints = [hip, spine, neck, neck + 0.19 * _along(174 - lean - nod)]
    turn = np.radians(twist)[:, None]
    across = np.cos(turn) * (0, 1, 0) - np.sin(turn) * _along(90 - lean)
    for side, arm in ((1, part["left_arm"]), (-1, part["right_arm"])):
        shrug = 0.04 * (1 + _along(arm[0], arm[1])[:, 2:]) / 2
        shoulder = neck - (0.10 - shrug) * up + side * 0.175 * across
        elbow = shoulder + 0.27 * _along(arm[0], side * arm[1])
        forearm = _along(arm[2], side * arm[3])
        joints += [shoulder, elbow, elbow + 0.245 * forearm, elbow + 0.325 * forearm]
    joints += _leg(part["left_leg"], 1) + _leg(part["right_leg"], -1)
    return np.stack(joints, axis=1).reshape(-1, len(Joint), 3)


def _leg(angles: Array, side: int) -> list[Array]:
    """Hip, knee, ankle and foot, each (n, 3)."""
    hip = np.broadcast_to((0, side * 0.08, 0), (angles.shape[1], 3))
    knee = hip + 0.46 * _along(angles[0], side * angles[1])
    ankle = knee + 0.39 * _along(angles[2], side * angles[3])
    return [hip, knee, ankle, ankle + 0.11 * _along(64 + 0.5 * angles[2], side * 8.0)]


def _along(pitch: Array, spread: Array | float = 0.0) -> Array:
    """Unit vectors (n, 3)."""
    pitch, spread = np.radians(pitch), np.radians(spread)
    direction = np.empty((len(pitch), 3))
    direction[:, 0] = np.sin(pitch) * np.cos(spread)
    direction[:, 1] = np.sin(spread)
    direction[:, 2] = -np.cos(pitch) * np.cos(spread)
    return direction


def _rotate(points: Array, first: int, second: int, angle: Array) -> None:
    """Turn points (n, joints, 3) in place, from one axis toward another, by (n,) radians."""
    cos, sin = np.cos(angle)[:, None], np.sin(angle)[:, None]
    a, b = points[..., first], points[..., second]
    points[..., first], points[..., second] = cos * a - sin * b, sin * a + cos * b
