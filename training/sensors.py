"""The faults of real depth cameras, drawn anew each time that a rendering is used."""

import cv2
import numpy as np

from benchmarks.hall_scenes import Random
from har_nodes.core.frames import Array
from training.halls import DARK, Rendering

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def measured(rendering: Rendering, random: Random) -> Array:
    """Depth in metres, 0 for none, from a time-of-flight, structured-light or stereo camera."""
    depth = rendering.depth
    near, far = cv2.erode(depth, _CROSS), cv2.dilate(depth, _CROSS)
    edges = far - near > 0.15
    chance = random.random(depth.shape, np.float32)
    # Noise is added to inverse depth. The real rooms were filmed with structured light.
    inverse, kind = 1 / depth, 0.7 if rendering.real else random.random()
    lost = edges & (chance > 1 - random.uniform(0, 0.12))
    if kind < 0.5:  # time of flight: independent noise, and flying pixels at edges
        inverse += _field(random, depth, 1) * random.uniform(0.0003, 0.0014)
        flying = edges & (chance < random.choice([0.03, 0.1, 0.3, 0.3]))
        between = near + (far - near) * random.random(depth.shape, np.float32)
        inverse = np.where(flying, 1 / between, inverse)
        holes = _field(random, depth, random.choice([1, 2, 4]), cv2.INTER_NEAREST)
        lost |= holes > random.uniform(2.1, 3)
    else:  # matching in windows rounds corners, frays edges and makes flat faces ripple
        v, u = np.indices(depth.shape, np.float32)
        fray = random.uniform(0, 0.6)
        u, v = (each + fray * _field(random, depth, 2) for each in (u, v))
        frayed = cv2.remap(inverse, u, v, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        inverse = np.where(edges, frayed, inverse)
        if kind < 0.78:  # structured light, whose disparity comes in steps
            smooth = cv2.blur(inverse, (3, 3))
            inverse = np.where(np.abs(smooth - inverse) < 0.006, smooth, inverse)
            inverse += _field(random, depth, 2) * random.uniform(0.0005, 0.0018)
            inverse += _field(random, depth, 10) * random.uniform(0, 0.0012)
            inverse = np.round(inverse / 0.0028) * 0.0028
        else:  # stereo
            inverse = cv2.GaussianBlur(inverse, (0, 0), random.uniform(0.4, 1.2))
            inverse += _field(random, depth, random.integers(3, 7)) * random.uniform(0.001, 0.004)
            inverse += _field(random, depth, 14) * random.uniform(0, 0.005)
        blots = _field(random, depth, random.integers(2, 7))
        shadow = np.roll(inverse, random.choice([-2, -1, 1, 2]), axis=1) - inverse > 0.05
        lost = shadow | (blots + 0.8 * edges + 0.15 * depth > random.uniform(1.8, 4))
        lost |= (rendering.owner == DARK) & (blots > random.uniform(-1.5, 0.5))
        lost[:, : random.integers(6)] = True
    if rendering.real:
        room = rendering.owner == 0
        inverse, lost = np.where(room, 1 / depth, inverse), lost & ~room
    valid = ~lost & (inverse > 1 / random.choice([8, 8, 10])) & (inverse < 1 / 0.35)
    return np.where(valid, 1 / np.maximum(inverse, 0.01), 0).astype(np.float32)


def fitted_floor(rendering: Rendering, random: Random) -> Array | None:
    """The floor with the error of a fit, or now and then none."""
    if random.random() < 0.12:
        return None
    floor = rendering.floor + random.normal(0, (0.012, 0, 0.008, 0.015)) * random.random()
    return (floor / np.linalg.norm(floor[:3])).astype(np.float32)


def _field(random: Random, like: Array, grain: int, between: int = cv2.INTER_CUBIC) -> Array:
    """Noise of about unit spread, in blots of `grain` cells."""
    rows, columns = like.shape
    coarse = random.standard_normal((rows // grain, columns // grain), np.float32)
    return cv2.resize(coarse, (columns, rows), interpolation=between)
