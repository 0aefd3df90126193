"""The skin-joints paper's ten features, and the R-transform that it compares them with."""

import cv2
import numpy as np

from har_nodes.core.frames import Array

ANGLES = 180
_SIDE = 48  # pixels along a mask's longer side, once it is scaled


def skin_joint_features(before: Array, now: Array) -> Array:
    """Metres (..., 10): how far each joint moved, then how far each is from the centroid.

    `before` and `now` (..., 6, 3) hold the five joints and then the centroid.
    """
    moved = now[..., :5, :] - before[..., :5, :]
    spread = now[..., :5, :] - now[..., 5:, :]
    return np.linalg.norm(np.concatenate([moved, spread], axis=-2), axis=-1)


def r_transform(mask: Array) -> Array:
    """For each degree (180,), the sum of squares of a mask's Radon projection; their mean is 1.

    Lines at angle 0 are rows, and at 90 columns. An empty mask gives NaN.
    """
    if not mask.any():
        return np.full(ANGLES, np.nan, np.float32)
    height, width = (max(1, round(side * _SIDE / max(mask.shape))) for side in mask.shape)
    shape = np.zeros((2 * _SIDE, 2 * _SIDE), np.float32)
    small = cv2.resize(mask.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
    shape[:height, :width] = small
    # That sum counts the pairs of pixels that share a line, so it is the autocorrelation summed
    # along the line through its middle: one transform in place of 180 projections.
    pairs = np.fft.fftshift(np.fft.irfft2(np.abs(np.fft.rfft2(shape)) ** 2)).astype(np.float32)
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    rays = cv2.warpPolar(pairs, (3 * _SIDE, 2 * ANGLES), (_SIDE, _SIDE), 1.5 * _SIDE, flags)
    sums = rays[:ANGLES].sum(axis=1) - rays[:ANGLES, 0] / 2
    return sums / sums.mean()
