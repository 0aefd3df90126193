"""What a recognition method provides, and which methods there are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.frames import SECOND, Array, DescriptorFrame
from har_nodes.core.settings import Settings
from har_nodes.core.takes import Take

if TYPE_CHECKING:
    from har_nodes.recognition.model import Model, Recipe

SKELETONS = "skeletons"
SILHOUETTES = "silhouettes"

#: Method -> input -> its class in this package, imported on first use.
METHODS = {
    "pooled": {
        SKELETONS: "pooled.Pooled",
        SILHOUETTES: "pooled_silhouettes.PooledSilhouettes",
    },
    "dsd": {SKELETONS: "dsd.Dsd"},
    "som": {SILHOUETTES: "som.Som"},
    "r-transform": {SILHOUETTES: "r_transform.RTransform"},
}


class Method(ABC):
    """One way from frames to labels: its live stages, its training and its verdict on a clip."""

    SETTINGS: ClassVar[type[Settings]]
    #: The descriptor's column, if any, for the upper body's height in metres above a fixed level.
    HEIGHT: ClassVar[int | None] = None

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.settings: Any = recipe.settings

    def preprocessor(self) -> Callable[[Any], Any]:
        """A new stage that cleans frames for the featurizer."""
        return lambda frame: frame

    @abstractmethod
    def featurizer(self) -> Callable[[Any], DescriptorFrame]:
        """A new stage that describes cleaned frames; with nobody in view, as (0, features).

        It runs in a node that knows the recipe alone, so anything fitted belongs to the scorer.
        """

    @abstractmethod
    def scorer(self, model: Model) -> Callable[[DescriptorFrame], Array]:
        """A new stage that gives probabilities (people, labels + 1); `unknown` is the last."""

    @abstractmethod
    def prepare(self, takes: Sequence[Take], clips_only: bool) -> Any:
        """The work that all folds share: nothing in it may mix one subject with another.

        With `clips_only` the models will never see a stream, so what only streams need can go.
        """

    @abstractmethod
    def fit(self, prepared: Any, rows: Sequence[int]) -> Model:
        """A model of the takes at `rows`. Folds call this from several threads at once."""

    @abstractmethod
    def score_clip(self, model: Model, frames: Sequence[Any]) -> Array:
        """Probabilities (labels,) for one person's raw frames; NaN if they show too little."""

    def score_span(
        self, model: Model, prepared: Any, row: int, take: Take, start: float, end: float
    ) -> Array:
        """`score_clip` on a part of the take at `row`. Override it to reuse prepared work."""
        return self.score_clip(model, frames_between(take, start, end))

    def figures(self, model: Model) -> dict[str, Any]:
        """Matplotlib figures of a model for the report, by title."""
        return {}


def method_class(method: str, input: str) -> type[Method]:
    """The class that does `method` on `input`."""
    if method not in METHODS:
        raise InputError(f"no method '{method}': {suggest(method, METHODS)}")
    if input not in METHODS[method]:
        raise InputError(f"the method {method} takes {' or '.join(METHODS[method])}, not {input}")
    module, name = METHODS[method][input].split(".")
    return getattr(import_module(f"{__package__}.{module}"), name)


def frames_between(take: Take, start: float, end: float) -> list[Any]:
    """The frames from `start` to `end` seconds, both included to the rounding of a label file."""
    first, last = (start - 5e-4) * SECOND, (end + 5e-4) * SECOND
    return [frame for frame in take.frames if first <= frame.stamp - take.origin <= last]
