"""Patches of a bool image."""

from functools import cache

import cv2
import numpy as np

from har_nodes.core.frames import Array


@cache
def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


def patches(mask: Array, least: int) -> list[Array]:
    """The pixels of each connected patch of a bool image that has at least `least` of them.

    Lines one pixel wide are removed first: depth cameras make those along every edge.
    """
    solid = cv2.erode(mask.view(np.uint8), _square(2), anchor=(0, 0))
    if not cv2.countNonZero(solid):
        return []
    solid = cv2.dilate(solid, _square(2), anchor=(1, 1))
    pixels = np.flatnonzero(solid.view(bool))
    labels = cv2.connectedComponents(solid, connectivity=4, ltype=cv2.CV_16U)[1].take(pixels)
    return [pixels[labels == label] for label in np.flatnonzero(np.bincount(labels) >= least)]


def close(mask: Array, side: int) -> Array:
    """A bool image with its gaps that are narrower than `side` pixels filled in."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, _square(side)).view(bool)


def without_thin_parts(mask: Array, side: int) -> Array:
    """Those parts of a bool image that are at least `side` pixels across."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _square(side)).view(bool)


def grow(mask: Array, pixels: int) -> Array:
    """A bool image with its true parts widened all round."""
    return cv2.dilate(mask.view(np.uint8), _square(2 * pixels + 1)).view(bool)
