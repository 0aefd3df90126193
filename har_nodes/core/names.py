"""Names that people type."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches


def clean_name(text: str) -> str:
    """A label or subject as it is compared and stored: `Walk ` is `walk`."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def clean_names(text: str) -> list[str]:
    """The names in a list such as `Walk, lift,walk`, each once."""
    return list(dict.fromkeys(filter(None, map(clean_name, text.split(",")))))


def printable(text: str) -> str:
    """Text from a file, with nothing in it that a terminal would take for a command."""
    return "".join(each if each.isprintable() else "?" for each in text)


def meant(name: str, known: Iterable[str]) -> str | None:
    """The other name that `name` looks like a typing slip for, if there is one.

    Names that differ only in a number, such as `step_1` and `step_2`, are meant to differ.
    """
    stem = re.sub(r"\d+", "0", name)
    alike = [x for x in known if re.sub(r"\d+", "0", x) != stem and abs(len(x) - len(name)) <= 1]
    return next(iter(get_close_matches(name, alike, n=1, cutoff=0.75)), None)
