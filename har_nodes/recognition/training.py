"""Training a model, and finding out what its user must know about it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from har_nodes.core.errors import InputError
from har_nodes.core.frames import UNKNOWN, Danger
from har_nodes.core.takes import Take
from har_nodes.recognition.danger import match_levels, read_danger
from har_nodes.recognition.evaluation.folds import Evaluation, obstacle, run_folds, split
from har_nodes.recognition.methods.pooled.settings import PooledSettings
from har_nodes.recognition.model import Model, Recipe


def extending(base: Model, /, **settings: object) -> Recipe:
    """The recipe for a model that goes on from `base`: that model's, but for `settings`."""
    if not isinstance(base.recipe.settings, PooledSettings):
        raise InputError(f"--base: only a pooled model can be extended, not {base.recipe.method}")
    own, free = asdict(base.recipe.settings), dict(PooledSettings.specs())
    for name, value in settings.items():
        if name in own and name not in free and value != own[name]:
            raise InputError(f"--base: {name} must stay {own[name]}, as the base learned with it")
    # A clip head cannot be extended without its clips, so the live networks judge them.
    changes = {"effort": 1.0, **settings, "clip_head": False}
    return Recipe.of(base.recipe.method, base.recipe.input, **own | changes)


class Training:
    """Takes, prepared once for both the model and its score.

    With a `base`, the model keeps that one's labels, and `recipe` comes from `extending`.
    """

    def __init__(self, recipe: Recipe, takes: Sequence[Take], base: Model | None = None) -> None:
        if not any(take.intervals for take in takes):
            raise InputError(f"nothing to learn: no take has a label other than {UNKNOWN}")
        self.recipe, self.takes, self.base = recipe, takes, base
        self._prepared = recipe.build().prepare(takes)

    def fit(self, patterns: Mapping[str, Danger] | None = None) -> Model:
        """A model of all takes. Levels come from `patterns`, else the base or the default list."""
        model = self.recipe.fit(self._prepared, range(len(self.takes)), self.base)
        inherited = dict(self.base.danger) if self.base else {}
        if patterns is None:
            return replace(model, danger=match_levels(model.labels, read_danger()) | inherited)
        return replace(model, danger=inherited | match_levels(model.labels, patterns))

    def losses(self, model: Model) -> dict[str, float]:
        """For each label of the base, the estimated share of its examples that `model` lost."""
        kept = self.recipe.build().retention(self.base, model) if self.base else {}
        return {label: 1 - share for label, share in kept.items()}

    def score(self) -> Evaluation:
        """Clip verdicts by `halves`, which costs two more fits whatever the number of subjects."""
        if reason := obstacle(self.takes, one_label_is_enough=self.base is not None):
            raise InputError(reason)
        folds = split(self.takes, "halves")
        prepared = self.recipe.build().for_clips(self._prepared)
        result = Evaluation(self.recipe, "halves", self.base)
        # The folds' matrices are the largest that training holds, so one fold runs at a time.
        return run_folds(result, prepared, self.takes, folds, jobs=1)
