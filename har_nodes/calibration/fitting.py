"""Robust least squares that also says how sure it is, and poses that turn about z alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from har_nodes.core.frames import Array
from har_nodes.core.transforms import from_rpy

_SPAN = 2.0  # seconds within which measurements are taken to share their errors
_STEP = 1e-5


@dataclass(frozen=True, eq=False)
class RobustFit:
    values: Array
    covariance: Array
    misses: Array  # (measurements,) metres


@dataclass(frozen=True, eq=False)
class Estimate:
    """A pose (4, 4), and the covariance (4, 4) of its x, y, z and yaw."""

    pose: Array
    covariance: Array

    def then(self, inner: "Estimate") -> "Estimate":
        """`inner`, which is given in this pose's frame, in the frame that this pose is given in."""
        # An error of this pose's yaw moves `inner` sideways, the more the farther away it is.
        lever, turn = np.eye(4), np.eye(4)
        lever[:3, 3] = np.cross((0, 0, 1), self.pose[:3, :3] @ inner.pose[:3, 3])
        turn[:3, :3] = self.pose[:3, :3]
        covariance = lever @ self.covariance @ lever.T + turn @ inner.covariance @ turn.T
        return Estimate(self.pose @ inner.pose, covariance)

    @classmethod
    def exact(cls, pose: Array) -> "Estimate":
        return cls(pose, np.zeros((4, 4)))

    @classmethod
    def planar(cls, fit: RobustFit, first: int = 0) -> "Estimate":
        """From the x, y and yaw that begin at `first` among a fit's values."""
        own, covariance = slice(first, first + 3), np.zeros((4, 4))
        covariance[np.ix_((0, 1, 3), (0, 1, 3))] = fit.covariance[own, own]
        return cls(planar(*fit.values[own]), covariance)

    @property
    def metres(self) -> float:
        """Two standard deviations of the position."""
        return 2 * float(np.sqrt(np.trace(self.covariance[:3, :3])))

    @property
    def degrees(self) -> float:
        return 2 * float(np.degrees(np.sqrt(self.covariance[3, 3])))


def planar(x: float, y: float, yaw: float, z: float = 0.0) -> Array:
    return from_rpy((x, y, z), (0, 0, yaw))


def typical_by(kinds: Array, misses: Array) -> Array:
    """For each miss, the usual size of those of its kind. A few alone are not trusted."""
    scale = np.empty(len(misses))
    for kind in np.unique(kinds):
        own = np.append(misses[kinds == kind], [np.median(misses)] * 20)
        scale[kinds == kind] = max(1.5 * np.median(own), 0.004)
    return scale


def robust_fit(
    residuals: Callable[[Array], Array],
    start: Array,
    times: Array,
    scale: float | Array,
    prior: tuple[ArrayLike, ArrayLike],
    rounds: int = 8,
) -> RobustFit:
    """Minimise `residuals` (measurements, axes) in metres, with Cauchy's loss at this `scale`.

    `prior` is each value's mean and standard deviation. The covariance comes from how much the
    spans of `times` disagree, since a body's shape misleads in the same way for many frames.
    """
    values, mean, precision = np.array(start, float), prior[0], np.diag(np.power(prior[1], -2.0))
    spans = np.unique(times // _SPAN, return_inverse=True)[1]
    count = spans.max() + 1
    independent = min(8 * count / len(times), 1.0)  # so that sheer numbers do not drown the prior
    for _ in range(rounds):
        errors = residuals(values).reshape(len(times), -1)
        steps = values + _STEP * np.eye(len(values))
        slopes = (
            np.stack([residuals(each).reshape(errors.shape) - errors for each in steps], -1) / _STEP
        )
        misses = np.linalg.norm(errors, axis=1)
        weights = independent / (np.square(scale) + misses**2)
        weighted = slopes * weights[:, None, None]
        pulls = np.einsum("mav,ma->mv", weighted, errors)
        inverse = np.linalg.inv(np.tensordot(weighted, slopes, ((0, 1), (0, 1))) + precision)
        change = inverse @ (pulls.sum(axis=0) + precision @ (values - mean))
        values -= change
        if np.abs(change).max() < 1e-4:
            break
    by_span = np.zeros((count, len(values)))
    np.add.at(by_span, spans, pulls)
    # Reweighting overstates the loss's curvature, which would make the fit seem surer than it is.
    flattening = max(
        float(np.mean(1 - 2 * weights / independent * misses**2 / errors.shape[1])), 0.2
    )
    scatter = by_span.T @ by_span * count / max(count - 3, 0.1) / flattening**2
    return RobustFit(values, inverse @ (scatter + precision) @ inverse, misses)
