"""What may be someone in dark clothes, to a camera that has no empty cell to compare with.

Such clothes return no depth, or only scattered readings, so the tracker finds no body there.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.transforms import move
from har_nodes.safety.fences import Fences
from har_nodes.safety.masks import close, grow, patches, without_thin_parts
from har_nodes.safety.regions import Kind, Region, thin
from har_nodes.safety.view import TOO_NEAR, View

_RANGE = 5.0  # metres within which the floor must give readings
_HOLE, _LEGS = 0.03, 0.01  # m² of missing readings that could be a person, and their legs
_TRUNK = 0.1  # m² of a body whose feet do not show
_WIDEST = 1.5  # metres; a wider hole is no person standing there, but something nearer the lens
_MOSTLY_LOST = 38  # per cent of the readings around a pixel that lack, if it is part of a hole
_SPECKLED_LOST = 0.33  # share of the readings that a surface with scattered ones lacks, at least
_SMALLEST = 40  # pixels of a hole, or of such a surface
_BESIDE = 3  # pixels from a hole at which its surroundings are read
_BODY = 0.3  # metres that a trunk is tall, and that it needs between a thing and a wall


class Doubts:
    """Give it each of one moving camera's views."""

    def __init__(self) -> None:
        self._lost: Array | None = None  # in the image before
        self._fences = Fences()

    def __call__(self, view: View, floor_depth: Array, raised: Array) -> list[Region]:
        """`raised` is true on the pixels where something near stands on the floor."""
        # Dark clothes may return some readings, so what counts is the share that is missing.
        lost = cv2.blur((view.depth == 0).view(np.uint8) * 100, (5, 5)) > _MOSTLY_LOST
        before, self._lost = self._lost, lost
        if before is not None and before.shape == lost.shape:
            lost = lost & grow(before, 1)
        on_floor = (floor_depth < _RANGE) & (floor_depth > TOO_NEAR)
        return [
            *_at_the_lens(view),
            *_holes_in_the_floor(view, lost & on_floor, floor_depth),
            *_holes_behind_things(view, lost, raised),
            *_speckled(view, raised, self._fences),
        ]


def _at_the_lens(view: View) -> Iterator[Region]:
    if view.lens_is_blocked():
        near = np.flatnonzero((view.depth > 0) & (view.depth < TOO_NEAR))
        yield Region(Kind.LENS, move(view.pose, view.points(thin(near, 100))))


def _hole(view: View, pixels: Array, depth: float) -> Region:
    return Region(Kind.NO_DEPTH, move(view.pose, view.points(thin(pixels, 100), depth)), pixels)


def _holes_in_the_floor(view: View, missing: Array, floor_depth: Array) -> Iterator[Region]:
    width = view.camera.width
    border = width // 25  # depth cameras leave a strip at the edge empty
    missing[:, :border] = missing[:, -border:] = missing[:border] = missing[-border:] = False
    for pixels in patches(missing, _SMALLEST):
        pixels = pixels[~view.on_robot(pixels)]
        if not len(pixels):
            continue
        # Whatever it is stands on the floor at its lowest pixel, or goes on past the image.
        foot = pixels[floor_depth.take(pixels).argmin()]
        depth = float(floor_depth.take(foot))
        # A hole that runs up to the last of the floor may be the legs of someone taller.
        goes_on = floor_depth.take(pixels).max() > 0.8 * _RANGE
        if view.area(len(pixels), depth) < (_LEGS if goes_on else _HOLE):
            continue
        cut_off = depth < 1.05 * floor_depth[border:-border, foot % width].min()
        too_wide = np.ptp(pixels % width) * depth / view.camera.fx > _WIDEST
        yield _hole(view, pixels, TOO_NEAR if cut_off or too_wide else depth)


def _holes_behind_things(view: View, lost: Array, raised: Array) -> Iterator[Region]:
    """Holes that rise from behind a thing, before a background that gives readings all round."""
    width = view.camera.width
    for pixels in patches(lost, _SMALLEST):
        rows, columns = np.divmod(pixels, width)
        if min(rows.min(), columns.min(), width - 1 - columns.max()) < _BESIDE:
            continue
        below = pixels[rows >= rows.max() - 1] + _BESIDE * width
        below = below[raised.take(below, mode="clip")]
        if len(below) < 3:
            continue
        depth = float(np.median(view.depth.take(below, mode="clip")))
        wide, tall = np.ptp([columns, rows], axis=1) * depth / view.camera.fx
        # A black screen on a desk is wider than it is tall.
        if tall < max(_BODY, 0.9 * wide) or view.area(len(pixels), depth) < _TRUNK:
            continue
        around = (pixels - _BESIDE, pixels + _BESIDE, pixels - _BESIDE * width)
        sides = (side[~lost.take(side)] for side in around)
        if all(len(side) and np.median(view.depth.take(side)) > depth + _BODY for side in sides):
            yield _hole(view, pixels, depth + _BODY)


def _speckled(view: View, raised: Array, fences: Fences) -> Iterator[Region]:
    """Surfaces that give only scattered readings."""
    scraps = raised & ~grow(without_thin_parts(view.depth > 0, 5), 1)
    for pixels in patches(without_thin_parts(close(scraps, 7), 5), _SMALLEST):
        measured = pixels[scraps.take(pixels)]
        measured = measured[~view.on_robot(measured)]
        # Surfaces that are seen from the side lose some readings too, but not a third of them.
        if len(measured) < 10 or np.mean(view.depth.take(pixels) == 0) < _SPECKLED_LOST:
            continue
        points = view.points(thin(measured, 100))
        large = view.area(len(pixels), float(np.median(points[:, 2]))) > _TRUNK
        if large and not fences.include(view, points):
            yield Region(Kind.SURFACE, move(view.pose, points), pixels)
