"""The five joints of a silhouette: head, hands and feet, from skin and from its extremities.

Depth cannot tell front from back, so left and right are those of someone facing the camera.
Lengths are an adult's, in metres.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from har_nodes.core.frames import Array, RgbdFrame
from har_nodes.vision.body_surface import BodySurface
from har_nodes.vision.skin import PersonalSkin, skin_mask

# A joint's confidence says what it rests on.
SKIN = 0.9
EXTREMITY = 0.6
GUESS = 0.2  # where the limb usually is

HEAD_RADIUS = 0.12
UNDER_SKIN = np.array([0.07, 0.02, 0.02, 0.02, 0.02])  # from the surface to each joint

# Places on the body, as (to the person's left, up) from the middle of the head.
SHOULDER = (0.15, -0.25)
RESTING_HAND = (0.26, -0.78)
HIP = (0.08, -0.8)
TRUNK = ((0.0, 0.0), (0.0, -0.25), (0.0, -0.45), (0.0, -0.62))

REST_SCORE = 0.33  # an arm that reaches less far from its shoulder is taken to hang down
SKIN_SCORE = 0.1  # metres of reach that skin colour is worth
ARM = 0.75
LEG = 0.5  # a foot is at least this far from its hip


@dataclass
class _Person:
    skin: PersonalSkin = field(default_factory=PersonalSkin)
    up: Array | None = None  # from feet to head, in the last frame


class SkinJoints:
    """Finds joints, and remembers each track's skin colour and which end is the head."""

    def __init__(self) -> None:
        self._people: dict[int, _Person] = {}

    def keep(self, tracks: Iterable[int]) -> None:
        """Forget everyone else."""
        self._people = {track: self._people[track] for track in tracks if track in self._people}

    def __call__(
        self, frame: RgbdFrame, track: int, box: tuple[int, int, int, int], mask: Array
    ) -> tuple[Array, Array]:
        """Positions (5, 3) and confidence (5,), in the order of `SKIN_JOINTS`.

        `mask` covers `box`. If it has no depth, the joints are NaN with no confidence.
        """
        surface = BodySurface(frame, box, mask)
        points = surface.points
        if not len(points):
            return np.full((5, 3), np.nan, np.float32), np.zeros(5, np.float32)
        person = self._people.get(track) or self._people.setdefault(track, _Person())
        head, person.up = _find_head(points, surface.thickness(), person.up)
        body = (points - head) @ _body_axes(person.up, head).T
        on_head = _squared(body) < HEAD_RADIUS**2

        skin = np.zeros(len(points), bool)
        if frame.color is not None:
            on_face = on_head & (np.abs(body[:, 0]) < 0.06) & (body[:, 1] < 0.04)
            probability = person.skin(frame.color[surface.rows, surface.columns], on_face)
            skin = surface.at_nodes(skin_mask(surface.image(probability)))

        ends, confidence = _find_limb_ends(surface, body, skin)
        joints = np.array([head, *(_middle(points, points[end], 0.1) for end in ends)])
        joints *= 1 + UNDER_SKIN[:, None] / joints[:, 2:]
        head_confidence = SKIN if np.count_nonzero(skin & on_head) > 3 else EXTREMITY
        return joints.astype(np.float32), np.array([head_confidence, *confidence], np.float32)


def _find_head(points: Array, thickness: Array, last_up: Array | None) -> tuple[Array, Array]:
    """The middle of the head's surface, and the unit vector toward it from the body's middle."""
    weights = thickness**2  # so that the trunk counts and the arms hardly do
    middle = weights @ points / weights.sum()
    offsets = points - middle
    axis = np.linalg.eigh((offsets.T * weights) @ offsets)[1][:, -1]
    along = offsets @ axis
    if abs(axis[1]) > 0.5:
        lean = -axis[1]
    elif last_up is not None:
        lean = axis @ last_up  # lying down: the head stays at the end where it was
    else:
        lean = -along.max() - along.min()  # legs reach farther from the trunk than the head
    if lean < 0:
        axis, along = -axis, -along
    off_axis = np.sqrt(np.maximum(_squared(offsets) - along**2, 0))
    score = along - off_axis + 4 * np.minimum(thickness, 0.06)
    head = _middle(points, points[score.argmax()] - 0.03 * axis, HEAD_RADIUS)
    return head, axis


def _body_axes(up: Array, head: Array) -> Array:
    """Rows: the person's left, up, and forward, which is as near to the camera as it can be."""
    forward = (head @ up) * up - head
    forward /= np.linalg.norm(forward) + 1e-9
    (a, b, c), (x, y, z) = up, forward
    return np.array([(b * z - c * y, c * x - a * z, a * y - b * x), up, forward])


def _find_limb_ends(
    surface: BodySurface, body: Array, skin: Array
) -> tuple[list[int], list[float]]:
    """The nodes of the left and right hand and foot, and the confidence in each.

    Every node belongs to the shoulder, hip or part of the trunk that is nearest along the body.
    A limb ends at the farthest node of its shoulder or hip.
    """
    places = [(side * x, y) for x, y in (SHOULDER, HIP) for side in (1, -1)]
    starts = _nearest_behind(body, np.array([*places, *TRUNK]))
    reach, start = surface.walk(starts)
    off_trunk = (np.abs(body[:, 0]) > 0.1) | (body[:, 2] > 0.1)
    skin_score = SKIN_SCORE * (skin & off_trunk)
    ends, confidence = [], []
    for side, shoulder in zip((1, -1), starts[:2], strict=True):
        raised = np.where(start == shoulder, np.minimum(reach, ARM + 0.1 * reach), 0)
        rest = np.array([side * RESTING_HAND[0], RESTING_HAND[1]])
        hanging = REST_SCORE - np.sqrt(_squared(body[:, :2] - rest))
        end = int((np.maximum(raised, hanging) + skin_score).argmax())
        ends.append(end)
        confidence.append(SKIN if skin[end] else EXTREMITY if raised[end] > hanging[end] else GUESS)
    on_leg = (start == starts[2]) | (start == starts[3])
    for side in (1, -1):
        score = -body[:, 1] + 0.5 * side * body[:, 0] + on_leg
        end = int(score.argmax())
        ends.append(end)
        confidence.append(GUESS if not on_leg[end] or reach[end] < LEG else EXTREMITY)
    return ends, confidence


def _nearest_behind(body: Array, places: Array) -> Array:
    """The node nearest to each place (k, 2), preferring the trunk to an arm in front of it."""
    across = (body[:, 0] - places[:, :1]) ** 2 + (body[:, 1] - places[:, 1:]) ** 2
    return (across + np.maximum(body[:, 2] - 0.03, 0) ** 2).argmin(axis=1)


def _middle(points: Array, near: Array, radius: float) -> Array:
    """The mean of the points within `radius` of `near`, one of which there must be."""
    return points[_squared(points - near) < radius**2].mean(axis=0)


def _squared(vectors: Array) -> Array:
    return np.einsum("ij,ij->i", vectors, vectors)
