"""The recurrent network: a gated recurrent unit (GRU) that reads the channels tick by tick.

It follows the order of movements, which pooling blurs. It also errs in other places than the
window network, so their mean is better than either.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from har_nodes.core.frames import Array

_PREFIX = "recurrent_"  # of its arrays in a model file
_ZERO, _HALF = np.array(0, np.float32), np.array(0.5, np.float32)  # quicker than Python's numbers


class Gates(NamedTuple):
    """What one tick computed, each (tracks, units) or, for `open`, twice as wide."""

    open: Array  # the reset gates, then the update gates
    recalled: Array  # the state's part in the candidate, before the reset gates
    candidate: Array
    state: Array


class Recurrent(NamedTuple):
    """Its weights: a ReLU layer, the GRU, and the scores of the labels and `unknown`."""

    embed: Array  # (2 * channels, units)
    embed_bias: Array
    drive: Array  # (units, 3 * units), to the reset gates, the update gates and the candidate
    drive_bias: Array
    recall: Array  # the same, from the state
    read: Array  # (units, outputs)
    read_bias: Array

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Recurrent | None":
        """The one in a model's arrays, if it has one."""
        if _PREFIX + "embed" not in arrays:
            return None
        # As rows, biases need no broadcasting for one person, which would double their cost.
        return cls(*(np.array(arrays[_PREFIX + name], np.float32, ndmin=2) for name in cls._fields))

    def arrays(self) -> dict[str, Array]:
        return {_PREFIX + name: array for name, array in self._asdict().items()}

    def for_pairs(self) -> "Recurrent":
        """The same network, for the channels of two ticks in a row in place of `inputs_of` them."""
        before, now = np.hsplit(np.eye(len(self.embed), dtype=np.float32), 2)
        return self._replace(embed=inputs_of(now, before) @ self.embed)

    def embedded(self, inputs: Array) -> Array:
        return np.maximum(inputs.dot(self.embed) + self.embed_bias, _ZERO)

    def driven(self, embedded: Array) -> Array:
        return embedded.dot(self.drive) + self.drive_bias

    def step(self, state: Array, driven: Array) -> Gates:
        """One tick, from `state` (tracks, units) and that tick's `driven` (tracks, 3 * units)."""
        units = state.shape[1]
        recalled = state.dot(self.recall)
        gates = np.tanh(driven[:, : 2 * units] + recalled[:, : 2 * units])
        gates *= _HALF  # which makes it a logistic function, and one that cannot overflow
        gates += _HALF
        recalled = recalled[:, 2 * units :]
        candidate = np.tanh(driven[:, 2 * units :] + gates[:, :units] * recalled)
        return Gates(gates, recalled, candidate, state + gates[:, units:] * (candidate - state))

    def scores(self, states: Array) -> Array:
        return states.dot(self.read) + self.read_bias

    def follow(self, channels: Array) -> Array:
        """Scores (ticks, outputs) for one track's channels (ticks, channels), as they are live."""
        states: list[Array] = [np.zeros((1, len(self.recall)), np.float32)]
        for driven in self.driven(self.embedded(inputs_of(channels[1:], channels[:-1]))):
            states.append(self.step(states[-1], driven[None]).state)
        return self.scores(np.concatenate(states))


def inputs_of(now: Array, before: Array) -> Array:
    """The channels (..., channels) of a tick, and their change since the tick before."""
    inputs = np.concatenate([now, now - before], axis=-1, dtype=np.float32)
    inputs[..., now.shape[-1] - 1] = 0  # the height's level means nothing, only its changes
    return inputs
