"""Training the window network.

scikit-learn's has neither dropout nor, before 1.7, sample weights, and this one needs both.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.recognition.method import softmax
from har_nodes.recognition.methods.pooled.window import Layers

HIDDEN = (192, 96)
INPUT_DROPOUT = 0.2
DROPOUT = 0.1


def feature_scale(sample: Array) -> Array:
    """What to multiply features (n, features) by, so that none outweighs the others by far."""
    spread = sample.std(axis=0)
    return 1 / (spread + 0.5 * spread.mean() + 1e-3)


class Network:
    """A ReLU network with a softmax output, trained by Adam."""

    def __init__(
        self, sample: Array, outputs: int, rng: np.random.Generator, start: Layers | None = None
    ) -> None:
        """`sample` (n, features) sets the scale of the inputs. `start` is trained further."""
        self._rng = rng
        self._mean, self._scale = sample.mean(axis=0), feature_scale(sample)
        if start:
            (weights, bias), *rest = start
            first = [weights / self._scale[:, None], bias + self._mean @ weights]
            self._layers = [first, *([x.copy() for x in layer] for layer in rest)]
        else:
            self._layers = [
                [rng.standard_normal((a, b), np.float32) / a**0.5, np.zeros(b, np.float32)]
                for a, b in pairwise((sample.shape[1], *HIDDEN, outputs))
            ]
        self._adam = Adam(each for layer in self._layers for each in layer)

    def layers(self) -> Layers:
        """A copy of each layer's weights and bias, for inputs in their own scale."""
        (weights, bias), *rest = self._layers
        weights = weights * self._scale[:, None]
        return [[weights, bias - self._mean @ weights], *([x.copy() for x in own] for own in rest)]

    def learn(self, features: Array, targets: Array, rate: float) -> None:
        """One step toward `targets` (n, outputs); a row's sum is its weight."""
        inputs = [self._drop((features - self._mean) * self._scale, INPUT_DROPOUT)]
        for weights, bias in self._layers[:-1]:
            inputs.append(self._drop(np.maximum(inputs[-1] @ weights + bias, 0), DROPOUT))
        weights, bias = self._layers[-1]
        error = softmax(inputs[-1] @ weights + bias) * targets.sum(axis=1, keepdims=True) - targets
        error /= len(error)

        gradients: list[Array] = []
        for layer in reversed(range(len(self._layers))):
            gradients[:0] = inputs[layer].T @ error, error.sum(axis=0)
            if layer:
                error = (error @ self._layers[layer][0].T) * (inputs[layer] > 0) / (1 - DROPOUT)
        self._adam.descend(gradients, rate)

    def _drop(self, values: Array, share: float) -> Array:
        dice = np.frombuffer(self._rng.bytes(values.size), np.uint8).reshape(values.shape)
        values *= dice >= round(256 * share)
        values *= 1 / (1 - share)
        return values


class Adam:
    """The optimiser of that name. It changes the `parameters` in place."""

    def __init__(self, parameters: Iterable[Array]) -> None:
        self._parameters = list(parameters)
        self._moments = [np.zeros((2, *x.shape), x.dtype) for x in self._parameters]
        self._steps = 0

    def descend(self, gradients: Iterable[Array], rate: float) -> None:
        """Take one step, using up the `gradients`."""
        self._steps += 1
        size = rate * (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for values, gradient, (mean, square) in zip(
            self._parameters, gradients, self._moments, strict=True
        ):
            gradient += 1e-12  # keeps a dead unit's moments out of the slow denormal range
            mean *= 0.9
            mean += gradient
            square *= 0.99
            square += np.square(gradient, out=gradient)
            step = np.sqrt(square, out=gradient)  # in place, as memory sets the pace
            step += 1e-7
            np.divide(mean, step, out=step)
            step *= size
            values -= step
