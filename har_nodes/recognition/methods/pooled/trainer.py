"""Training the live networks: which ticks teach what, for how long, and its thresholds."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array
from har_nodes.core.progress import progress
from har_nodes.recognition.method import softmax
from har_nodes.recognition.methods.pooled.batches import BATCH, Batch, Batches
from har_nodes.recognition.methods.pooled.live import Ensemble
from har_nodes.recognition.methods.pooled.recurrent_training import RecurrentLearner, Stretch
from har_nodes.recognition.methods.pooled.rehearsal import (
    REMEMBERED_BATCHES,
    Rehearsal,
    prototypes,
)
from har_nodes.recognition.methods.pooled.settings import PooledSettings
from har_nodes.recognition.methods.pooled.training_data import (
    AHEAD,
    IGNORED,
    TrainingTake,
)
from har_nodes.recognition.methods.pooled.window import (
    RATE,
    Layers,
    layer_arrays,
    scores_along,
)
from har_nodes.recognition.methods.pooled.window_training import Network
from har_nodes.recognition.thresholds import Trial, fit_thresholds, free_thresholds

PASSES = 20  # over the data, within these numbers of steps:
MIN_STEPS, MAX_STEPS = 200, 1500
LEARNING_RATE = 3e-3
SMOOTHING = 0.01  # the share of each target that is spread over all labels
RECURRENT_MADE_UP = 1 / 3  # of the window network's made-up `unknown`; more would blur its labels

DRAFT = 0.15  # the share of the steps for the network that finds lead-ins
FALL_LEAD_IN = 0.75  # takes the place of the setting `lead_in`, for a fall
FALL_TICKS = 5 * RATE // 2  # after these, someone who fell looks like anyone who lies
#: Of the descent that nine in ten trained falls reach, the share that an alarm waits for. Dropping
#: onto a chair begins as a fall does, but stops short.
ALARM_DROP = 0.6

HELD_OUT = 0.4  # the share of the steps before the subjects that choose thresholds join in
AVERAGED = 0.3  # the share of those steps over which the network that they see is averaged
MIN_EVENTS = 30  # exact intervals of those subjects; with fewer, the defaults are the better guess
MAX_TRIAL_TICKS = 15_000

BASE_STEPS = 400
BASE_LEARNING_RATE = 7e-4
REFOCUS = 30  # steps between two looks at what is being forgotten


class Trainer:
    """Trains on `takes`, whose targets it changes. `mirrors` is each label's index in a mirror."""

    def __init__(
        self,
        takes: Sequence[TrainingTake],
        labels: Sequence[str],
        mirrors: Array,
        settings: PooledSettings,
    ) -> None:
        if all((x.targets_of(x.variants[0]) == IGNORED).all() for x in takes):
            raise InputError("nothing to learn: every usable frame is in a dropped interval")
        self.settings = settings  # training replaces its thresholds
        self._takes, self._labels = takes, labels
        self._falls, self._unknown = settings.falls_among(labels), len(labels)
        self._rng = np.random.default_rng(0)
        self._batches = Batches(mirrors, self._falls, self._rng)
        # With a generator of its own, the recurrent network leaves the other one as it would be.
        self._stretches = Batches(mirrors, self._falls, np.random.default_rng(1)).stretches
        outputs = self._unknown + 1
        self._goals = np.eye(outputs, dtype=np.float32) * (1 - SMOOTHING) + SMOOTHING / outputs
        targets = np.concatenate([take.targets for take in takes])
        targets = targets[targets != IGNORED]
        self._taught = np.unique(targets).tolist()
        self._made_up = max(settings.unknown_share - float(np.mean(targets == self._unknown)), 0)
        steps = np.clip(PASSES * len(targets) / BATCH, MIN_STEPS, MAX_STEPS)
        self._steps = int(settings.effort * steps) + 1

    def train(self) -> dict[str, Array]:
        """The arrays of new networks."""
        held = self._validation_takes()
        truths = [take.targets.copy() for take in held]
        if self.settings.tune and all(take.loose.any() for take in self._takes):
            free = free_thresholds(self.settings, self._labels)
            preferred = self.settings.FOR_WHOLE_CLIPS
            self._adopt({name: preferred[name] for name in free if name in preferred})
        if self.settings.tune and not self.settings.alarm_drop and (drops := self._descents()):
            metres = min(ALARM_DROP * float(np.quantile(drops, 0.1)), 1.0)
            self._adopt({"alarm_drop": round(metres, 2)})
        self._refine_targets()
        rest = [take for take in self._takes if take not in held]
        batches, stretches = self._examples(rest)
        network = self._new_network(batches)
        recurrent = self._new_recurrent(stretches) if self.settings.recurrent else None

        def arrays() -> dict[str, Array]:
            return layer_arrays(network.layers()) | (recurrent.arrays() if recurrent else {})

        snapshots = []
        recent: deque[Batch] = deque(maxlen=REMEMBERED_BATCHES)
        joining = int(HELD_OUT * self._steps) if held else -1
        for step, rate in _schedule(self._steps, LEARNING_RATE):
            features, labels = next(batches)
            network.learn(features.reshape(BATCH, -1), self._goals[labels], rate)
            recent.append((features, labels))
            if recurrent:
                recurrent.learn(next(stretches), self._goals, rate)
            if (1 - AVERAGED) * joining <= step <= joining and (joining - step) % 8 == 0:
                snapshots.append(arrays())
            if step == joining:
                self._choose_thresholds(Ensemble(_mean(snapshots)), held, truths)
                batches, stretches = self._examples(self._takes)
        return arrays() | prototypes(recent, self._rng)

    def extend(self, rehearsal: Rehearsal) -> dict[str, Array]:
        """The arrays of a base's network, trained further while it rehearses what it knew."""
        self._refine_targets()
        batches = self._batches(self._takes, 0.5, self._made_up / 2, BATCH // 2)
        sample = [next(batches) for _ in range(8)]
        rehearsal.begin(sample, self._rng)
        features = np.concatenate([rehearsal.mix(batch, self._goals)[0] for batch in sample])
        network = Network(features, self._unknown + 1, self._rng, rehearsal.start)
        steps = int(max(self.settings.effort * BASE_STEPS, self._steps / 2)) + 1
        recent: deque[Batch] = deque(maxlen=REMEMBERED_BATCHES)
        for step, rate in _schedule(steps, BASE_LEARNING_RATE):
            recent.append(next(batches))
            network.learn(*rehearsal.mix(recent[-1], self._goals), rate)
            if step % REFOCUS == REFOCUS - 1:
                rehearsal.refocus(network.layers())
        layers = rehearsal.finish(network.layers())
        remembered = rehearsal.joined(prototypes(recent, self._rng))
        retention = {"retention": rehearsal.retention(layers)}
        return layer_arrays(layers) | rehearsal.inherited | remembered | retention

    def _examples(self, takes: Sequence[TrainingTake]) -> tuple[Iterator[Batch], Iterator[Stretch]]:
        """For the window network, and for the recurrent one."""
        balance, made_up = self.settings.balance, self._made_up
        batches = self._batches(takes, balance, made_up)
        return batches, self._stretches(takes, balance, RECURRENT_MADE_UP * made_up)

    def _new_recurrent(self, stretches: Iterator[Stretch]) -> RecurrentLearner:
        sample = np.concatenate([tick for _ in range(16) for tick in next(stretches).inputs[::4]])
        return RecurrentLearner(sample, self._unknown + 1, np.random.default_rng(2))

    def _new_network(self, batches: Iterator[Batch]) -> Network:
        sample = np.concatenate([next(batches)[0] for _ in range(4)])
        return Network(sample.reshape(len(sample), -1), self._unknown + 1, self._rng)

    def _descents(self) -> list[float]:
        """How many metres the person comes down in each fall, from a second before its label."""
        drops = []
        for take in self._takes:
            edges = np.diff(np.isin(take.targets, self._falls), prepend=False, append=False)
            for start, stop in np.flatnonzero(edges).reshape(-1, 2):
                heights = take.variants[0].channels[max(start - RATE, 0) : stop, -1]
                drops.append(float((np.maximum.accumulate(heights) - heights).max()))
        return drops

    def _validation_takes(self) -> list[TrainingTake]:
        """The exactly labelled takes of every third subject, if they can choose thresholds."""
        subjects = sorted({take.subject for take in self._takes})[1::3]
        held = [x for x in self._takes if x.subject in subjects and not x.loose.any()]
        runs = [x.targets[np.flatnonzero(np.diff(x.targets, prepend=IGNORED))] for x in held]
        events = sum(np.count_nonzero((x != IGNORED) & (x != self._unknown)) for x in runs)
        return held if self.settings.tune and events >= MIN_EVENTS else []

    def _choose_thresholds(
        self, ensemble: Ensemble, held: Sequence[TrainingTake], truths: Sequence[Array]
    ) -> None:
        trials, left = [], MAX_TRIAL_TICKS
        for row in self._rng.permutation(len(held)):
            if left > 0:
                channels = held[row].variants[0].channels[:left]
                trials.append(Trial(ensemble.follow(channels), channels[:, -1], truths[row][:left]))
                left -= len(channels)
        self._adopt(fit_thresholds(self.settings, self._labels, trials, RATE))

    def _adopt(self, thresholds: Mapping[str, float]) -> None:
        self.settings = self.settings.among({**asdict(self.settings), **thresholds})

    def _refine_targets(self) -> None:
        """Leave out of whole clips their lead-in, and out of falls the time on the floor."""
        if any(take.loose.any() for take in self._takes):
            batches = self._batches(self._takes, balance=1, made_up=0)
            draft = self._new_network(batches)
            for _, rate in _schedule(int(DRAFT * self._steps) + 1, LEARNING_RATE):
                features, labels = next(batches)
                draft.learn(features.reshape(BATCH, -1), self._goals[labels], rate)
            layers = draft.layers()
            for take in self._takes:
                if take.loose.any():
                    self._trim_lead_in(take, layers)
        for take in self._takes:
            fallen = np.convolve(np.isin(take.targets, self._falls), np.ones(FALL_TICKS))
            take.targets[fallen[: len(take.targets)] == FALL_TICKS] = IGNORED

    def _trim_lead_in(self, take: TrainingTake, draft: Layers) -> None:
        """Unlabel the start of a whole clip, up to where it differs from other labels' clips.

        A clip of a fall begins with someone standing. The draft has had too few steps to learn
        the takes by heart, so it is unsure there.
        """
        ticks = np.flatnonzero(take.loose)
        channels, label = take.variants[0].channels, take.targets[ticks[0]]
        chances = softmax(scores_along(draft, channels, ticks))
        alike = self._falls if label in self._falls else [label]
        if any(x not in (*alike, self._unknown) for x in self._taught):
            own = chances[:, alike].sum(axis=1)
            begun = (
                own >= (FALL_LEAD_IN if label in self._falls else self.settings.lead_in) * own.max()
            )
        else:  # with no other label to differ from, it begins when the person moves
            moved = np.linalg.norm(channels[ticks] - channels[ticks[0]], axis=1)
            begun = moved >= moved.max() / 2
        delay = 0 if label in self._falls else AHEAD  # only an alarm is worth guessing early
        start = min(int(np.argmax(begun)) + delay, len(ticks) - 1)
        # A lead-in may show another activity, such as the walk to a chair.
        chances[:, [label, self._unknown, *self._falls]] = 0
        other = chances[:start].max(axis=1) > 0.5
        take.targets[ticks[:start]] = np.where(other, IGNORED, self._unknown)


def _schedule(steps: int, peak: float) -> Iterator[tuple[int, float]]:
    """Each step and its learning rate, which rises for a tenth of the steps and then sinks to 0."""
    for step in progress(range(steps), "Training", "step"):
        done = (step + 0.5) / steps
        yield step, peak * min(done / 0.1, (1 - done) / 0.9)


def _mean(snapshots: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Averaged weights behave like those at the end of training, when the steps have shrunk."""
    return {name: np.mean([each[name] for each in snapshots], axis=0) for name in snapshots[0]}
