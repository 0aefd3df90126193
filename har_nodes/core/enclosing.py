"""The smallest few padded boxes that hold a solid. A padded box may be a sphere or a capsule."""

from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.transforms import invert, move

_WORTH_A_PIECE = 0.85  # the share of the bulk that must be left, at most, for one more piece


@dataclass(frozen=True, eq=False)
class PaddedBox:
    pose: Array
    size: Array
    radius: float = 0.0
    held: Array | None = None  # (n, 3) in its own frame: the points that it was made for

    @property
    def bulk(self) -> float:
        """Its volume with 10 cm more padding, since corners that stick out cost distance."""
        (x, y, z), r = self.size, self.radius + 0.1
        faces, edges = 2 * (x * y + y * z + z * x), np.pi * (x + y + z)
        return float(x * y * z + faces * r + edges * r**2 + 4 / 3 * np.pi * r**3)

    @property
    def content(self) -> tuple[Array, float]:
        """The solid that it stands for: all that is within so many metres of some points' hull."""
        if self.held is not None:
            return move(self.pose, self.held), 0.0
        signs = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
        return move(self.pose, signs * self.size), self.radius

    def reach(self, points: Array) -> float:
        """The padding that it would need to hold these points (n, 3)."""
        local = (points - self.pose[:3, 3]) @ self.pose[:3, :3]
        return float(np.linalg.norm(np.maximum(np.abs(local) - self.size / 2, 0), axis=1).max())

    def holds(self, other: "PaddedBox") -> bool:
        points, padding = other.content
        return self.reach(points) + padding <= self.radius + 1e-9


def enclose(points: Array) -> PaddedBox:
    """A shape that holds these points (n, 3), and so all that lies between them."""
    from scipy.spatial import ConvexHull

    if len(points) > 50:
        points = points[ConvexHull(points, qhull_options="QJ").vertices]
    principal = np.linalg.eigh(np.cov(points.T))[1]
    # Candidates lie along the given axes or the principal ones, and go from sharp to fully round.
    candidates = []
    for axes in (np.eye(3), principal * np.linalg.det(principal)):
        local, pose = points @ axes, np.eye(4)
        pose[:3, :3], pose[:3, 3] = axes, axes @ (local.min(axis=0) + local.max(axis=0)) / 2
        extent = np.ptp(local, axis=0)
        lengthwise = np.arange(3) == extent.argmax()  # blunt ends need less taken off
        for rounding, ends in product((*np.linspace(0, np.median(extent), 7), *extent), (1, 0.6)):
            core = PaddedBox(pose, np.maximum(extent - rounding * np.where(lengthwise, ends, 1), 0))
            candidates.append(PaddedBox(pose, core.size, core.reach(points)))
    best = min(candidates, key=lambda each: each.bulk)
    return replace(best, held=move(invert(best.pose), points))


def enclose_mesh(vertices: Array, edges: Array) -> list[PaddedBox]:
    """As `enclose`, but a long and uneven mesh is first cut across. `edges` (n, 2) are indices."""
    best = [enclose(vertices)]
    along = vertices @ best[0].pose[:3, best[0].size.argmax()]
    if np.ptp(along) < 0.2:
        return best
    ends, starts, stops = vertices[edges], *along[edges].T

    def slab(low: float, high: float) -> Array:
        """The vertices between two cuts, and the points at which edges cross those."""
        points = [vertices[(low <= along) & (along <= high)]]
        for cut in (low, high):
            crossing = (starts - cut) * (stops - cut) < 0
            share = (cut - starts[crossing]) / (stops - starts)[crossing]
            points.append(
                ends[crossing, 0] + share[:, None] * np.diff(ends[crossing], axis=1)[:, 0]
            )
        return np.concatenate(points)

    # Of the ways to cut it at one or two of its quarter marks, take the least bulky.
    cuts = np.linspace(along.min(), along.max(), 5)
    slabs = {(a, b): slab(cuts[a], cuts[b]) for a in range(4) for b in range(a + 1, 5)}
    pieces = {span: enclose(points) for span, points in slabs.items() if len(points) > 1}
    for places in ((1,), (2,), (3,), (1, 2), (2, 3), (1, 3)):
        split = [pieces[span] for span in pairwise((0, *places, 4)) if span in pieces]
        best = min(best, split, key=_cost)
    return best


def _cost(pieces: list[PaddedBox]) -> float:
    return sum(each.bulk for each in pieces) / _WORTH_A_PIECE ** len(pieces)
