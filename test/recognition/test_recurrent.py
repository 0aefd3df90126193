"""The recurrent network's gradient, and its agreement with itself live and in training."""

import numpy as np
import pytest

from har_nodes.core.frames import SECOND, DescriptorFrame
from har_nodes.recognition.method import softmax
from har_nodes.recognition.methods.pooled.live import Ensemble, NetworkScorer
from har_nodes.recognition.methods.pooled.recurrent import Recurrent
from har_nodes.recognition.methods.pooled.recurrent_training import gradients
from har_nodes.recognition.methods.pooled.window import POOLED, RATE, layer_arrays

CHANNELS, UNITS, OUTPUTS = 3, 4, 3


def network(rng):
    gates = 3 * UNITS
    shapes = [(2 * CHANNELS, UNITS), UNITS, (UNITS, gates), gates, (UNITS, gates)]
    return Recurrent(*(rng.normal(0, 0.6, x) for x in (*shapes, (UNITS, OUTPUTS), OUTPUTS)))


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    shapes = (POOLED * CHANNELS, 5), (5, 5), (5, OUTPUTS)
    layers = [[rng.normal(0, 0.3, x), rng.normal(0, 0.3, x[1])] for x in shapes]
    return layer_arrays(layers) | network(rng).arrays()


def test_the_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    weights, start = network(rng), rng.normal(size=(2, UNITS))
    inputs, targets = rng.normal(size=(5, 2, 2 * CHANNELS)), rng.random((5, 2, OUTPUTS))
    goes_on = np.ones((5, 2, 1))
    goes_on[2, 1] = 0

    def loss():
        state, total = start, 0
        for now, kept, target in zip(inputs, goes_on, targets, strict=True):
            state = weights.step(state * kept, weights.driven(weights.embedded(now))).state
            total -= (target * np.log(softmax(weights.scores(state)))).sum()
        return total

    slopes, _ = gradients(weights, start, inputs, goes_on, targets)
    for array, slope in zip(weights, slopes, strict=True):
        nudge, before = 1e-7 * rng.normal(size=array.shape), loss()
        array += nudge
        assert (loss() - before) / np.vdot(nudge, slope) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("every", [1, 3], ids=["15 Hz", "5 Hz"])
def test_live_probabilities_are_those_of_training_whoever_else_comes_and_goes(arrays, every):
    rng, ticks = np.random.default_rng(1), np.arange(61)
    seen = rng.normal(size=(CHANNELS, len(ticks[::every])))
    channels = np.array([np.interp(ticks, ticks[::every], x) for x in seen], np.float32).T
    expected, score = Ensemble(arrays).follow(channels), NetworkScorer(arrays)
    for tick in ticks[::every].tolist():
        tracks = (2, 1) if 12 <= tick < 30 else (1,)
        values = np.float32([channels[tick] if x == 1 else rng.random(CHANNELS) for x in tracks])
        live = score(DescriptorFrame(tick * SECOND // RATE, "", tracks, "", values))
        np.testing.assert_allclose(live[-1], expected[tick], atol=1e-4)


def test_it_has_no_say_on_the_labels_that_were_taught_without_it(arrays):
    wider = arrays | Ensemble(arrays).handed_down(columns=[0, 2, 3], taught=[1])
    assert Recurrent.of(wider).read.shape == (UNITS, 4)
    window, recurrent = np.log([[0.1, 0.7, 0.1, 0.1]]), np.log([[1, 1e-9, 4, 1]])
    joined = Ensemble(wider).join(window, recurrent)
    np.testing.assert_allclose(joined, [[0.075, 0.7, 0.15, 0.075]])
    again = Ensemble(wider).handed_down(columns=[1, 2, 3, 4], taught=[0])
    assert again["retaught"].tolist() == [True, False, True, False, False]
