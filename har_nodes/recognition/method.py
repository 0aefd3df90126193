"""What a recognition method provides, and which methods there are."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from operator import attrgetter
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.frames import SECOND, UNKNOWN, Array, DescriptorFrame
from har_nodes.core.settings import Settings
from har_nodes.core.takes import Take

SKELETONS = "skeletons"
SILHOUETTES = "silhouettes"

ROUNDING = 0.0005  # seconds by which a time in a file may be off

#: Method -> input -> its class under `methods`, imported on first use.
METHODS = {
    "pooled": {
        SKELETONS: "pooled.skeletons.Pooled",
        SILHOUETTES: "pooled.silhouettes.PooledSilhouettes",
    },
    "dsd": {SKELETONS: "dsd.method.Dsd"},
    "som": {SILHOUETTES: "som.method.Som"},
    "r-transform": {SILHOUETTES: "som.r_transform.RTransform"},
}


S = TypeVar("S", bound=Settings)


class Trained(Protocol):
    """The part of a model that its method reads."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def arrays(self) -> Mapping[str, Array]: ...


class Learned(NamedTuple):
    """What a method learned."""

    labels: tuple[str, ...]
    arrays: Mapping[str, Array]
    settings: Settings  # the method's, with any that training chose


class Method(ABC, Generic[S]):
    """One way from frames to labels: its live stages, its training and its verdict on a clip."""

    SETTINGS: ClassVar[type[Settings]]
    #: The settings that were added since format 1, with the values that its models were made with.
    FORMAT_1: ClassVar[Mapping[str, object]] = {}
    #: The descriptor's column, if any, for the upper body's height in metres above a fixed level.
    height_column: int | None = None

    def __init__(self, settings: S, kind: str) -> None:
        """`kind` is the name that the featurizer gives its descriptors."""
        self.settings, self.kind = settings, kind

    def preprocessor(self) -> Callable[[Any], Any]:
        """A new stage that cleans frames for the featurizer."""
        return lambda frame: frame

    @abstractmethod
    def featurizer(self) -> Callable[[Any], DescriptorFrame]:
        """A new stage that describes cleaned frames; with nobody in view, as (0, features).

        It runs in a node that knows the recipe alone, so anything fitted belongs to the scorer.
        """

    @abstractmethod
    def scorer(self, model: Trained) -> Callable[[DescriptorFrame], Array]:
        """A new stage that gives probabilities (people, labels + 1); `unknown` is the last."""

    @abstractmethod
    def prepare(self, takes: Sequence[Take], clips: bool = True, streams: bool = True) -> Any:
        """The work that all folds share: nothing in it may mix one subject with another.

        `clips` and `streams` say what the models will be asked about; other work may be skipped.
        """

    def for_clips(self, prepared: Any) -> Any:
        """`prepared`, less whatever only streams need, if that makes `fit` quicker."""
        return prepared

    @abstractmethod
    def fit(self, prepared: Any, rows: Sequence[int]) -> Learned:
        """A model of the takes at `rows`. Folds call this from several threads at once."""

    def extend(self, base: Trained, prepared: Any, rows: Sequence[int]) -> Learned:
        """`base`, which has this method's settings, with the takes at `rows` learned as well."""
        raise NotImplementedError

    def retention(self, base: Trained, model: Trained) -> dict[str, float]:
        """For each label of `base`, the estimated share of its examples that `extend` kept."""
        raise NotImplementedError

    @abstractmethod
    def score_clip(self, model: Trained, frames: Sequence[Any]) -> Array:
        """Probabilities (labels,) for one person's raw frames; NaN if they show too little."""

    def score_span(
        self, model: Trained, prepared: Any, row: int, take: Take, start: float, end: float
    ) -> Array:
        """`score_clip` on a part of the take at `row`. Override it to reuse prepared work."""
        return self.score_clip(model, frames_between(take, start, end))

    def figures(self, model: Trained) -> dict[str, Any]:
        """Matplotlib figures of a model for the report, by title."""
        return {}


def method_class(method: str, input: str) -> type[Method[Any]]:
    """The class that does `method` on `input`."""
    if method not in METHODS:
        raise InputError(f"no method '{method}': {suggest(method, METHODS)}")
    if input not in METHODS[method]:
        raise InputError(f"the method {method} takes {' or '.join(METHODS[method])}, not {input}")
    module, name = METHODS[method][input].rsplit(".", 1)
    return getattr(import_module(f"{__package__}.methods.{module}"), name)


def softmax(values: Array) -> Array:
    """Probabilities from scores, along the last axis."""
    powers = np.exp(values - np.maximum.reduce(values, axis=-1, keepdims=True))
    return powers / np.add.reduce(powers, axis=-1, keepdims=True)


def frames_between(take: Take, start: float, end: float) -> list[Any]:
    """The frames from `start` to `end` seconds, both included."""
    first, last = (take.origin + round(t * SECOND) for t in (start - ROUNDING, end + ROUNDING))
    frames, stamp = take.frames, attrgetter("stamp")
    return list(
        frames[bisect_left(frames, first, key=stamp) : bisect_right(frames, last, key=stamp)]
    )


def true_labels(take: Take, times: Array) -> Array:
    """The label at each of the rising `times`. Where intervals overlap, the later start wins."""
    labels = np.full(len(times), UNKNOWN, object)
    for interval in sorted(take.intervals, key=lambda each: each.start):
        labels[within(times, interval.start, interval.end)] = interval.label
    return labels


def within(times: Array, start: float, end: float) -> slice:
    """Which of the rising `times` lie from `start` to `end`, both included."""
    return slice(*np.searchsorted(times, (start - ROUNDING, end + ROUNDING)))
