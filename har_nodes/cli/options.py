"""Command options that several commands share, or that come from a `Settings` class."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from har_nodes.core.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

model_option = click.option("--model", type=PATH, help="A trained model. [default: the starter]")

#: For every command that calls `check_outputs`.
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Let an output replace a recording, labels or a YAML file."
)


def options_from(settings: type[Settings], *names: str) -> Callable[[F], F]:
    """One option for each field of `settings`, or for those named. `Settings` checks the values."""

    def decorate(function: F) -> F:
        for name, spec in reversed(list(settings.specs())):
            declared = [each.name for each in getattr(function, "__click_params__", ())]
            if (names and name not in names) or name in declared:
                continue
            flag, kind = name.replace("_", "-"), type(spec.default)
            function = click.option(
                f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}",
                type=click.Choice(spec.choices) if spec.choices else None,
                multiple=kind is tuple,
                default=spec.default,
                show_default=bool(spec.default),
                help=spec.doc,
            )(function)
        return function

    return decorate
