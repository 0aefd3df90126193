"""A silhouette as a coarse mesh, on which distances are measured along the body."""

import math

import cv2
import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from har_nodes.core.frames import Array, RgbdFrame

NODES = 650  # at most, about: 3 cm apart on an adult, whatever the resolution and the range
STEP_IN_DEPTH = 0.06  # metres between neighbours past which one probably hides the other
STEP_COST = 10.0  # what each further metre of such a step counts for
DEEPEST = 1200  # millimetres from the body's median depth, past which a pixel is a stray
LONELY = 100  # and from the depth of all four neighbours

_NEIGHBOURS = np.array([(0, 1), (1, -1), (1, 0), (1, 1), (0, -1), (-1, 1), (-1, 0), (-1, -1)])


class BodySurface:
    """Evenly spaced pixels of a mask, called nodes: none, if the mask has no depth.

    `points` (n, 3) are their positions, and `thickness` (n,) their distances from the outline.
    """

    def __init__(self, frame: RgbdFrame, box: tuple[int, int, int, int], mask: Array) -> None:
        left, top, width, height = box
        step = max(1, math.ceil(math.sqrt(np.count_nonzero(mask) / NODES)))
        depth = frame.depth[top : top + height : step, left : left + width : step]
        # An empty border, so that every node has eight neighbouring cells.
        self._inside = np.zeros((depth.shape[0] + 2, depth.shape[1] + 2), bool)
        self._inside[1:-1, 1:-1] = _without_strays(depth, mask[::step, ::step] & (depth > 0))
        self._cells = np.flatnonzero(self._inside)
        rows, columns = np.divmod(self._cells, self._inside.shape[1])
        self.rows, self.columns = top + (rows - 1) * step, left + (columns - 1) * step
        z = frame.depth[self.rows, self.columns] / 1000
        self.points = frame.camera.unproject(self.columns, self.rows, z)
        self._cell_size = z * step / frame.camera.fx
        to_outline = cv2.distanceTransform(self._inside.view(np.uint8), cv2.DIST_L2, 3)
        self.thickness = (self.at_nodes(to_outline) - 0.5) * self._cell_size

    def image(self, values: Array) -> Array:
        """A value for each node (n,) laid out as a small image, zero off the body."""
        image = np.zeros(self._inside.shape, values.dtype)
        image.ravel()[self._cells] = values
        return image

    def at_nodes(self, image: Array) -> Array:
        """The reverse of `image`."""
        return image.ravel()[self._cells]

    def middle(self, near: Array, radius: float) -> Array:
        """The mean of the points within `radius` of `near`, of which there must be one."""
        offsets = self.points - near
        close = np.einsum("ij,ij->i", offsets, offsets) < radius**2
        return close @ self.points / np.count_nonzero(close)

    def relief(self) -> Array:
        """Metres (n,) by which each node stands in front of the farthest within three cells."""
        z = self.points[:, 2].astype(np.float32)
        return self.at_nodes(cv2.dilate(self.image(z), np.ones((7, 7), np.uint8))) - z

    def walk(self, starts: Array) -> Array:
        """Metres (k, n) along the body from each of k nodes; infinite where there is no way."""
        count = len(self._cells)
        nodes = np.arange(count, dtype=np.int32)
        offsets = _NEIGHBOURS @ (self._inside.shape[1], 1)
        neighbours = self.image(nodes + 1).ravel()[self._cells[:, None] + offsets] - 1
        neighbours = np.where(neighbours < 0, nodes[:, None], neighbours)
        z = self.points[:, 2]
        rise = np.abs(z[neighbours] - z[:, None])
        run = self._cell_size[:, None] * np.hypot(*_NEIGHBOURS.T)
        cost = np.sqrt(run**2 + rise**2) + STEP_COST * np.maximum(rise - STEP_IN_DEPTH, 0)
        firsts = np.arange(0, 8 * count + 1, 8, dtype=np.int32)
        graph = csr_matrix((cost.ravel(), neighbours.ravel(), firsts), (count, count))
        return dijkstra(graph, indices=starts)


def _without_strays(depth: Array, mask: Array) -> Array:
    """`mask` less its flying pixels, which would be taken for limbs; all of it if none is left."""
    if not mask.any():
        return mask
    z = depth.astype(np.float32)
    depths = np.sort(z[mask])
    joined = np.zeros_like(mask)
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        together = mask[one] & mask[other] & (np.abs(z[one] - z[other]) < LONELY)
        joined[one] |= together
        joined[other] |= together
    kept = joined & (np.abs(z - depths[len(depths) // 2]) < DEEPEST)
    return kept if kept.any() else mask
