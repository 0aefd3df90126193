"""HTML in which any string is text, unless `tag` made it."""

from collections.abc import Iterable, Sequence
from html import escape


class Html(str):
    """Markup, as opposed to text."""


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. Attributes may end in an underscore, as in `class_`."""
    pairs = "".join(f' {key.rstrip("_")}="{escape(str(x))}"' for key, x in attributes.items())
    inside = "".join(each if isinstance(each, Html) else escape(str(each)) for each in children)
    return Html(f"<{name}{pairs}>" + ("" if name in ("img", "meta") else f"{inside}</{name}>"))


def table(rows: Sequence[Iterable[object]]) -> Html:
    """A table whose first row is its header."""
    head = tag("tr", *(tag("th", cell) for cell in rows[0]))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows[1:])
    return tag("table", head, *body, class_="list")


def section(title: str, *children: object) -> Html:
    return tag("section", tag("h2", title), *children)
