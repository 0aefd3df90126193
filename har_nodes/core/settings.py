"""A parameter is declared once, as a dataclass field with a default, a range and a sentence.

ROS parameters, command options, config files and the reference page all come from that field.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, TypeVar

from har_nodes.core.errors import InputError, suggest

T = TypeVar("T")
S = TypeVar("S", bound="Settings")

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Spec:
    """What is known about one setting. Its type is that of its default."""

    default: Any
    doc: str
    within: tuple[float, float] | None
    choices: Sequence[str] | None

    def parse(self, text: str) -> Any:
        """The value that someone typed as `text`, with a list written as `[a, b]`.

        Text that is no such value comes back unchanged, for `check` to refuse with the reason.
        """
        import yaml

        kind = type(self.default)
        try:
            if kind is bool:
                return yaml.SafeLoader.bool_values[text.strip().lower()]
            return yaml.safe_load(text) if kind is tuple else kind(text)
        except (KeyError, ValueError, yaml.YAMLError):
            return text

    def check(self, name: str, value: Any) -> Any:
        """`value` as the setting's type, or an error that says what is allowed."""
        kind = type(self.default)
        if kind is float and isinstance(value, str) and "e" in value.lower():
            value = self.parse(value)  # PyYAML takes a number such as 1e-4 for text
        if type(value) is int and abs(value) >= 2**63:  # which no ROS parameter can hold
            raise InputError(f"{name} is far too large a number")
        if (kind, type(value)) in ((float, int), (tuple, list)):
            value = kind(value)
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            raise InputError(f"{name} must be {_KINDS.get(kind, 'a list')}, not {value!r}")
        if self.within and not self.within[0] <= value <= self.within[1]:
            low, high = self.within
            raise InputError(f"{name} must be from {low:g} to {high:g}, not {value!r}")
        if self.choices and value not in self.choices:
            raise InputError(f"{name} cannot be '{value}': {suggest(value, self.choices)}")
        return value


def setting(
    default: T,
    doc: str,
    within: tuple[float, float] | None = None,
    choices: Sequence[str] | None = None,
) -> T:
    """Declare a field of a `Settings` class: a bool, int, float, str or tuple."""
    return field(default=default, metadata={"spec": Spec(default, doc, within, choices)})


@dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses whose fields are made by `setting`, checked on creation."""

    def __post_init__(self) -> None:
        for name, spec in self.specs():
            object.__setattr__(self, name, spec.check(name, getattr(self, name)))

    @classmethod
    def specs(cls) -> Iterator[tuple[str, Spec]]:
        return ((each.name, each.metadata["spec"]) for each in fields(cls))

    @classmethod
    def among(cls: type[S], values: Mapping[str, Any]) -> S:
        """Settings from those of `values` that are this class's, such as a command's options."""
        return cls(**{name: values[name] for name, _ in cls.specs() if name in values})

    @classmethod
    def from_parameters(cls: type[S], values: Mapping[str, Any]) -> S:
        """As `among`, for a parameter file. It serves many nodes, so only near misses are slips."""
        known = [name for name, _ in cls.specs()]
        for name in values.keys() - {*known, "use_sim_time"}:
            if near := get_close_matches(str(name).lower(), known, n=1, cutoff=0.8):
                raise InputError(f"unknown parameter '{name}': did you mean '{near[0]}'?")
        return cls.parse({name: values[name] for name in known if name in values}, "parameters")

    @classmethod
    def parse(cls: type[S], values: Mapping[str, Any], where: object) -> S:
        """Settings from a mapping; errors begin with `where` and name a misspelt key."""
        known = [name for name, _ in cls.specs()]
        if not isinstance(values, Mapping):
            raise InputError(f"{where}: expected keys among {', '.join(known)}, not {values!r}")
        for key in values:
            if key not in known:
                raise InputError(f"{where}: unknown key '{key}': {suggest(str(key), known)}")
        try:
            return cls(**values)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    @classmethod
    def parse_each(cls: type[S], listed: object, where: str, most: int) -> tuple[S, ...]:
        """As `parse`, for a list of mappings. Errors name the entry by its number."""
        listed = listed or []
        if not isinstance(listed, list | tuple) or len(listed) > most:
            raise InputError(
                f"{where} must be a list of at most {most} entries, each as '- {{key: value, ...}}'"
            )
        return tuple(cls.parse(each, f"{where} {number}") for number, each in enumerate(listed, 1))
