"""The keyframes of every motion: seconds since the key before, and the channels that change.

`body.CHANNELS` says what the numbers mean. Gestures use the right arm; a left-handed body mirrors
them.
"""

from typing import Any

Pose = dict[str, Any]
Motion = tuple[tuple[float, Pose], ...]


def _arms(*angles: float) -> Pose:
    return {"left_arm": angles, "right_arm": angles}


def _legs(*angles: float) -> Pose:
    return {"left_leg": angles, "right_leg": angles}


def _trunk(lean: float, nod: float = 0, twist: float = 0) -> Pose:
    return {"trunk": (lean, nod, twist)}


STANDING = _trunk(0) | _arms(-3, 11, 14, 4) | _legs(1, 3, -5, 1) | {"topple": (0, 0), "lift": 0}
SEATED = STANDING | _trunk(-6, 8) | _arms(10, 13, 66, -10) | _legs(82, 9, -2, -2)

_CROUCHED = _trunk(36, -16) | _arms(12, 14, 48, 0) | _legs(58, 7, -20, -1)
_PERCHED = _trunk(26, -10) | _arms(8, 15, 58, -4) | _legs(80, 9, -8, -2)

SIT_DOWN: Motion = (
    (0.4, _trunk(18, -4) | _arms(6, 12, 28, 2) | _legs(22, 4, -13, 0)),
    (0.45, _CROUCHED),
    (0.4, _PERCHED),
    (0.55, SEATED),
)
STAND_UP: Motion = (
    (0.5, _PERCHED | _trunk(32, -14)),
    (0.35, _CROUCHED),
    (0.4, _trunk(16, -6) | _arms(2, 12, 24, 2) | _legs(18, 4, -12, 0)),
    (0.4, STANDING),
)

_STOOPED = _trunk(78, -10, 14) | _legs(68, 10, -26, -2)
_STOOPED |= {"right_arm": (14, 2, 20, -6), "left_arm": (-22, 18, 24, 0)}
PICK_UP: Motion = (
    (0.45, _trunk(36, 14) | _legs(24, 5, -12, 0) | {"right_arm": (16, 8, 26, 0)}),
    (0.55, _STOOPED),
    (0.3, _STOOPED | _trunk(82, -10, 16)),
    (0.55, _trunk(34, 6) | _legs(24, 5, -12, 0) | {"right_arm": (6, 8, 46, -6)}),
    (0.5, STANDING),
)

#: From sitting on the edge of a bed: the legs swing up and the back goes down.
_RECLINING = _trunk(40, 14) | _arms(-30, 22, 20, 8) | _legs(56, 5, -8, 0) | {"topple": (-62, 0)}
_LYING = _trunk(6, 14) | _arms(2, 14, 22, -14) | _legs(12, 3, -10, 1) | {"topple": (-90, 0)}
LIE_DOWN: Motion = ((1.1, _RECLINING), (1.2, _LYING))
SIT_UP: Motion = ((1.0, _RECLINING), (1.0, SEATED))

_PRONE = _trunk(-4, -22) | _legs(4, 5, -10, 2) | {"topple": (88, 0)}
_PRONE |= {"left_arm": (168, 62, 180, -8), "right_arm": (10, 58, 172, 14)}
_SUPINE = _trunk(2, 10) | _arms(0, 38, 14, 24) | {"topple": (-88, 0)}
_SUPINE |= {"left_leg": (24, 8, -20, 2), "right_leg": (8, 6, -4, 3)}
_ON_SIDE = _trunk(14, 10) | _legs(38, 0, -26, 0) | {"left_arm": (36, -22, 76, -40)}
_ON_SIDE |= {"right_arm": (84, 0, 136, -6)}


def _sideways(sign: int) -> Motion:
    landed = dict(_ON_SIDE)
    if sign < 0:
        landed["left_arm"], landed["right_arm"] = landed["right_arm"], landed["left_arm"]
    stages = (
        (0.35, 9, _trunk(8) | _arms(12, 30, 36, 24) | _legs(18, 3, -16, 0)),
        (0.35, 38, _trunk(20) | _arms(34, 44, 56, 30) | _legs(56, 2, -44, 0)),
        (0.3, 80, landed),
        (0.3, 86, landed),
    )
    return tuple((pause, pose | {"topple": (0, sign * angle)}) for pause, angle, pose in stages)


FALLS: dict[str, Motion] = {
    "forward": (
        (0.35, _trunk(10) | _arms(22, 16, 52, 6) | _legs(12, 3, -16, 1) | {"topple": (8, 0)}),
        (0.35, _trunk(8, -12) | _arms(68, 22, 104, 6) | _legs(34, 4, -38, 1) | {"topple": (36, 0)}),
        (0.3, _PRONE | _arms(84, 52, 150, 4) | _legs(16, 5, -18, 2) | {"topple": (78, 0)}),
        (0.3, _PRONE),
    ),
    "backward": (
        (0.35, _trunk(12) | _arms(26, 22, 56, 12) | _legs(20, 4, -12, 1) | {"topple": (-10, 0)}),
        (0.35, _trunk(44) | _arms(30, 36, 52, 24) | _legs(70, 7, -14, 1) | {"topple": (-36, 0)}),
        (0.3, _SUPINE | _trunk(24, 18) | _legs(42, 7, -10, 2) | {"topple": (-78, 0)}),
        (0.3, _SUPINE),
    ),
    "left": _sideways(-1),
    "right": _sideways(1),
}
GET_UP: Motion = (
    (1.3, _trunk(66, -20) | _arms(16, 12, 22, 2) | _legs(92, 12, -42, -2) | {"topple": (0, 0)}),
    (0.7, _CROUCHED),
    (0.7, STANDING),
)

#: Gestures: how the arm goes up, and what it then repeats.
WAVE: tuple[Motion, Motion] = (
    ((0.3, {"right_arm": (36, 28, 104, 14)}), (0.3, {"right_arm": (92, 38, 164, 4)})),
    ((0.3, {"right_arm": (102, 42, 168, 30)}), (0.3, {"right_arm": (102, 28, 166, -34)})),
)
PHONE_CALL: tuple[Motion, Motion] = (
    ((0.5, {"right_arm": (14, 10, 104, -14)}), (0.6, {"right_arm": (66, 16, 206, -24)})),
    ((1.1, {"right_arm": (62, 20, 205, -27)}), (1.3, {"right_arm": (67, 15, 207, -23)})),
)
DRINK: tuple[Motion, Motion] = (
    ((0.6, {"right_arm": (12, 10, 104, -20)}),),
    (
        (0.7, {"right_arm": (58, 12, 176, -38)}),
        (0.9, {"right_arm": (80, 22, 188, -52)}),
        (0.7, {"right_arm": (22, 10, 124, -24)}),
    ),
)
