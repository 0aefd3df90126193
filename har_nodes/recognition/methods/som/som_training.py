"""Self-organising maps on a square grid, several at once, and their U-matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from har_nodes.core.frames import Array

STEPS = 1000
LEARNING_RATE = (0.5, 0.02)  # at the first step and at the last
LAST_RADIUS = 0.5  # of the neighbourhood, in neurons; it begins as half the map


def train_maps(samples: Sequence[Array], side: int, rng: np.random.Generator) -> Array:
    """A map for each set of samples (n, d), by Kohonen's rule: weights (maps, side * side, d)."""
    neurons = side * side
    weights = np.stack([rng.choice(each, neurons) for each in samples])
    inputs = np.stack([rng.choice(each, STEPS) for each in samples], axis=1)
    apart = _grid_distances(side) ** 2
    rates, radii = np.geomspace(*LEARNING_RATE, STEPS), np.geomspace(side / 2, LAST_RADIUS, STEPS)
    for vectors, rate, radius in zip(inputs, rates, radii, strict=True):
        errors = vectors[:, None] - weights
        winners = np.einsum("mnd,mnd->mn", errors, errors).argmin(axis=1)
        weights += rate * np.exp(-apart[winners, :, None] / (2 * radius**2)) * errors
    return weights


def distances(vectors: Array, prototypes: Array) -> Array:
    """The distance (..., k) from each of `vectors` (..., d) to each of `prototypes` (k, d)."""
    squares = (vectors**2).sum(axis=-1, keepdims=True) + (prototypes**2).sum(axis=-1)
    return np.sqrt(np.maximum(squares - 2 * vectors @ prototypes.T, 0))


def map_errors(vectors: Array, weights: Array) -> Array:
    """The distance (n, maps) from each of `vectors` (n, d) to each map's winning neuron."""
    maps, neurons, size = weights.shape
    return distances(vectors, weights.reshape(-1, size)).reshape(-1, maps, neurons).min(axis=2)


def u_matrix(weights: Array) -> Array:
    """Each neuron's mean distance (side, side) to the up to four beside it, for one map."""
    side = round(len(weights) ** 0.5)
    beside = _grid_distances(side) == 1
    means = (distances(weights, weights) * beside).sum(axis=1) / beside.sum(axis=1)
    return means.reshape(side, side)


def draw_u_matrices(weights: Array, labels: Sequence[str]) -> Any:
    """A Matplotlib figure with every map's U-matrix, on one scale."""
    from matplotlib.figure import Figure

    matrices = np.array([u_matrix(each) for each in weights])
    columns = min(len(labels), 7)
    rows = -(-len(labels) // columns)
    figure = Figure(figsize=(1.3 * columns + 1.2, 1.45 * rows + 0.3), constrained_layout=True)
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for panel in panels:
        panel.set_axis_off()
    for panel, matrix, label in zip(panels, matrices, labels, strict=False):
        image = panel.imshow(matrix, vmin=0, vmax=matrices.max())
        panel.set_title(label, fontsize=9)
    figure.colorbar(image, ax=list(panels), label="distance to neighbours")
    return figure


def _grid_distances(side: int) -> Array:
    rows, columns = np.divmod(np.arange(side * side), side)
    return np.hypot(rows - rows[:, None], columns - columns[:, None])
