"""Things that are fixed to a tf frame: the shapes of a robot's volume, and distances to them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array
from har_nodes.core.limits import MAX_RANGE
from har_nodes.core.settings import Settings, setting
from har_nodes.core.transforms import Transforms, from_rpy

_MAX_BULK = 5.0  # metres, of a radius or of a box's shortest side
_MAX_OFFSET = 250.0  # metres from its frame; anything farther in a map needs a frame of its own


def _check_triple(name: str, values: tuple[Any, ...], low: float, high: float) -> None:
    if len(values) != 3 or not all(type(v) in (int, float) and low <= v <= high for v in values):
        raise InputError(f"{name} must be 3 numbers from {low:g} to {high:g}, not {list(values)}")


@dataclass(frozen=True)
class Posed(Settings):
    frame: str = setting("", "The tf frame that this is fixed to.")
    at: tuple[float, ...] = setting((0.0, 0.0, 0.0), "Its centre in that frame, in metres.")
    rpy_degrees: tuple[float, ...] = setting((0.0, 0.0, 0.0), "Its roll, pitch and yaw.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.frame:
            raise InputError("frame is missing")
        # A camera's default is empty, and stands for the origin.
        at = (0, 0, 0) if self.at == type(self).at else self.at
        _check_triple("at", at, -1e4, 1e4)
        if abs(at[2]) > MAX_RANGE or max(map(abs, at)) > _MAX_OFFSET:
            raise InputError(f"at is {list(at)}; give metres, not millimetres")
        _check_triple("rpy_degrees", self.rpy_degrees, -360, 360)
        object.__setattr__(self, "_pose", from_rpy(at, np.radians(self.rpy_degrees)))

    @property
    def pose(self) -> Array:
        return vars(self)["_pose"]


@dataclass(frozen=True)
class Shape(Posed):
    """A sphere, a box or, with both a size and a radius, a box padded all round."""

    radius: float = setting(0.0, "A sphere's radius in metres.", (0, MAX_RANGE))
    size: tuple[float, ...] = setting((0.0, 0.0, 0.0), "A box's sides in metres.")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_triple("size", self.size, 0, MAX_RANGE)
        if max(self.radius, min(self.size)) > _MAX_BULK:
            what = f"radius is {self.radius:g}" if self.radius > _MAX_BULK else "size is too large"
            raise InputError(f"{what}: no robot is that big; give metres, not centimetres")
        if not self.radius and not any(self.size):
            raise InputError("give a radius for a sphere or a size for a box")


@dataclass(frozen=True, eq=False)
class Volume:
    """Shapes at one instant, all in one frame."""

    poses: Array  # (shapes, 4, 4), of each centre
    sizes: Array  # (shapes, 3) sides in metres, zero for a sphere
    radii: Array  # (shapes,) metres, zero for a plain box

    @classmethod
    def of(
        cls, shapes: tuple[Shape, ...], transforms: Transforms, frame_id: str, stamp: int
    ) -> "Volume":
        """Where `shapes` are in `frame_id` at `stamp`. Raises `MissingTransform`."""
        frames = dict.fromkeys(shape.frame for shape in shapes)
        poses = {frame: transforms.lookup(frame_id, frame, stamp) for frame in frames}
        return cls(
            np.array([poses[shape.frame] @ shape.pose for shape in shapes]).reshape(-1, 4, 4),
            np.array([shape.size for shape in shapes], float).reshape(-1, 3),
            np.array([shape.radius for shape in shapes], float),
        )

    def moved(self, pose: Array) -> "Volume":
        """The same shapes in another frame, to which `pose` (4, 4) carries points."""
        return Volume(pose @ self.poses, self.sizes, self.radii)

    def distance(self, points: Array) -> Array:
        """Metres (...) from points (..., 3) to the nearest shape: 0 inside, inf with no shape."""
        outside = np.abs(self._local(points.reshape(-1, 3), 1.0))
        outside -= self.sizes[:, :, None] / 2
        np.square(np.maximum(outside, 0, out=outside), out=outside)
        gaps = np.sqrt(outside[:, 0] + outside[:, 1] + outside[:, 2]) - self.radii[:, None]
        return np.maximum(gaps.min(axis=0, initial=np.inf), 0).reshape(points.shape[:-1])

    def contains(self, points: Array, margin: float = 0.0) -> Array:
        """Which points (n, 3) are in a shape, or within `margin` metres of one."""
        return self.distance(points) <= margin

    def overlaps(self, other: "Volume") -> bool:
        """Whether two shapes, one of each, may touch: no axis is found that parts them.

        That is exact for boxes. Beside a rounded edge it can say so a little early.
        """
        pairs = np.indices((len(self.radii), len(other.radii))).reshape(2, -1)
        # Each is (pairs, 4, 3): a shape's three axes, and then its centre.
        mine = self.poses[pairs[0], :3].swapaxes(1, 2)
        theirs = other.poses[pairs[1], :3].swapaxes(1, 2)
        apart = theirs[:, 3:] - mine[:, 3:]
        edges = np.cross(mine[:, :3, None], theirs[:, None, :3]).reshape(-1, 9, 3)
        axes = np.concatenate([mine[:, :3], theirs[:, :3], edges, apart], axis=1)
        gaps = np.abs((axes * apart).sum(axis=2))
        for volume, shapes, sides in ((self, pairs[0], mine), (other, pairs[1], theirs)):
            along = np.abs(axes @ sides[:, :3].swapaxes(1, 2))
            gaps -= (along * volume.sizes[shapes, None] / 2).sum(axis=2)
            gaps -= volume.radii[shapes, None] * np.linalg.norm(axes, axis=2)
        return bool((gaps.max(axis=1) < 1e-9).any())

    def crossed_by(self, rays: Array) -> Array:
        """Which rays (n, 3) from the origin pass through a shape that the origin is outside of."""
        start, along = self._local(np.zeros((1, 3)), 1.0), self._local(rays, 0.0)
        half = (self.sizes / 2 + self.radii[:, None])[:, :, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = np.array([(-half - start) / along, (half - start) / along])
        enters, leaves = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
        # That was for the box around each shape, which is too generous for a sphere.
        misses = np.linalg.norm(np.cross(start, along, axis=1), axis=1) / np.linalg.norm(
            rays, axis=1
        )
        bound = np.linalg.norm(self.sizes, axis=1) / 2 + self.radii
        return np.asarray(
            ((enters > 0) & (enters <= leaves) & (misses <= bound[:, None])).any(axis=0)
        )

    def extent(self, axes: Array) -> tuple[Array, Array]:
        """The volume's lowest and highest coordinate along each of these unit `axes` (n, 3)."""
        centres = self.poses[:, :3, 3] @ axes.T
        half = np.einsum("sak,sk->sa", np.abs(axes @ self.poses[:, :3, :3]), self.sizes / 2)
        half += self.radii[:, None]
        return (centres - half).min(axis=0), (centres + half).max(axis=0)

    def _local(self, vectors: Array, weight: float) -> Array:
        """Points (weight 1) or directions (weight 0) in each shape's own frame: (shapes, 3, n)."""
        turns = self.poses[:, :3, :3].transpose(0, 2, 1)
        local = (turns.reshape(-1, 3) @ vectors.T).reshape(len(turns), 3, len(vectors))
        return local - weight * (turns @ self.poses[:, :3, 3:])
