"""The keyframes of every motion: seconds since the key before, and the channels that change.

`body.CHANNELS` says what the numbers mean. Gestures use the right arm; a left-handed body mirrors
them.
"""

from typing import Any

Pose = dict[str, Any]
Motion = tuple[tuple[float, Pose], ...]


def arms(*angles: float) -> Pose:
    return {"left_arm": angles, "right_arm": angles}


def legs(*angles: float) -> Pose:
    return {"left_leg": angles, "right_leg": angles}


def trunk(lean: float, nod: float = 0, twist: float = 0) -> Pose:
    return {"trunk": (lean, nod, twist)}


STANDING = trunk(0) | arms(-3, 11, 14, 4) | legs(1, 3, -5, 1) | {"topple": (0, 0), "lift": 0}
SEATED = STANDING | trunk(-6, 8) | arms(10, 13, 66, -10) | legs(82, 9, -2, -2)

#: Low postures that someone can hold.
SQUATTING = trunk(40, -10) | arms(40, 12, 70, 0) | legs(105, 14, -40, -2)
KNEELING = trunk(10) | legs(10, 6, -88, 0)
CRAWLING = trunk(85, -30) | arms(0, 8, 0, 0) | legs(0, 6, -88, 0)
SEATED_ON_FLOOR = trunk(10) | legs(90, 10, 90, 5)

CROUCHED = trunk(36, -16) | arms(12, 14, 48, 0) | legs(58, 7, -20, -1)
PERCHED = trunk(26, -10) | arms(8, 15, 58, -4) | legs(80, 9, -8, -2)

SIT_DOWN: Motion = (
    (0.4, trunk(18, -4) | arms(6, 12, 28, 2) | legs(22, 4, -13, 0)),
    (0.45, CROUCHED),
    (0.4, PERCHED),
    (0.55, SEATED),
)
STAND_UP: Motion = (
    (0.5, PERCHED | trunk(32, -14)),
    (0.35, CROUCHED),
    (0.4, trunk(16, -6) | arms(2, 12, 24, 2) | legs(18, 4, -12, 0)),
    (0.4, STANDING),
)

STOOPED = trunk(78, -10, 14) | legs(68, 10, -26, -2)
STOOPED |= {"right_arm": (14, 2, 20, -6), "left_arm": (-22, 18, 24, 0)}
PICK_UP: Motion = (
    (0.45, trunk(36, 14) | legs(24, 5, -12, 0) | {"right_arm": (16, 8, 26, 0)}),
    (0.55, STOOPED),
    (0.3, STOOPED | trunk(82, -10, 16)),
    (0.55, trunk(34, 6) | legs(24, 5, -12, 0) | {"right_arm": (6, 8, 46, -6)}),
    (0.5, STANDING),
)

#: From sitting on the edge of a bed: the legs swing up and the back goes down.
_RECLINING = trunk(40, 14) | arms(-30, 22, 20, 8) | legs(56, 5, -8, 0) | {"topple": (-62, 0)}
_LYING = trunk(6, 14) | arms(2, 14, 22, -14) | legs(12, 3, -10, 1) | {"topple": (-90, 0)}
LIE_DOWN: Motion = ((1.1, _RECLINING), (1.2, _LYING))
SIT_UP: Motion = ((1.0, _RECLINING), (1.0, SEATED))

PRONE = trunk(-4, -22) | legs(4, 5, -10, 2) | {"topple": (88, 0)}
PRONE |= {"left_arm": (168, 62, 180, -8), "right_arm": (10, 58, 172, 14)}
SUPINE = trunk(2, 10) | arms(0, 38, 14, 24) | {"topple": (-88, 0)}
SUPINE |= {"left_leg": (24, 8, -20, 2), "right_leg": (8, 6, -4, 3)}
ON_SIDE = trunk(14, 10) | legs(38, 0, -26, 0) | {"left_arm": (36, -22, 76, -40)}
ON_SIDE |= {"right_arm": (84, 0, 136, -6)}


def _sideways(sign: int) -> Motion:
    landed = dict(ON_SIDE)
    if sign < 0:
        landed["left_arm"], landed["right_arm"] = landed["right_arm"], landed["left_arm"]
    stages = (
        (0.35, 9, trunk(8) | arms(12, 30, 36, 24) | legs(18, 3, -16, 0)),
        (0.35, 38, trunk(20) | arms(34, 44, 56, 30) | legs(56, 2, -44, 0)),
        (0.3, 80, landed),
        (0.3, 86, landed),
    )
    return tuple((pause, pose | {"topple": (0, sign * angle)}) for pause, angle, pose in stages)


FALLS: dict[str, Motion] = {
    "forward": (
        (0.35, trunk(10) | arms(22, 16, 52, 6) | legs(12, 3, -16, 1) | {"topple": (8, 0)}),
        (0.35, trunk(8, -12) | arms(68, 22, 104, 6) | legs(34, 4, -38, 1) | {"topple": (36, 0)}),
        (0.3, PRONE | arms(84, 52, 150, 4) | legs(16, 5, -18, 2) | {"topple": (78, 0)}),
        (0.3, PRONE),
    ),
    "backward": (
        (0.35, trunk(12) | arms(26, 22, 56, 12) | legs(20, 4, -12, 1) | {"topple": (-10, 0)}),
        (0.35, trunk(44) | arms(30, 36, 52, 24) | legs(70, 7, -14, 1) | {"topple": (-36, 0)}),
        (0.3, SUPINE | trunk(24, 18) | legs(42, 7, -10, 2) | {"topple": (-78, 0)}),
        (0.3, SUPINE),
    ),
    "left": _sideways(-1),
    "right": _sideways(1),
}
GET_UP: Motion = (
    (1.3, trunk(66, -20) | arms(16, 12, 22, 2) | legs(92, 12, -42, -2) | {"topple": (0, 0)}),
    (0.7, CROUCHED),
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
