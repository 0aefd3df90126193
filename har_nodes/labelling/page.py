"""What the labelling page asks of its server."""

from collections.abc import Sequence
from pathlib import Path

from har_nodes.core.errors import InputError
from har_nodes.labelling.label_store import LabelStore
from har_nodes.labelling.player import Player
from har_nodes.recordings.labels import LABELS_FILE
from har_nodes.web.remembered import recall, remember
from har_nodes.web.server import Request, static_file

_KEYS = 9


class LabelPage:
    """`keys` are labels for the first number keys, and `labels` are offered too.

    With `anonymous`, nobody need say who is who: each subject is `subject` and the track's number.
    """

    def __init__(
        self,
        player: Player,
        store: LabelStore,
        subject: str = "",
        keys: Sequence[str] = (),
        labels: Sequence[str] = (),
        anonymous: bool = False,
    ) -> None:
        self.player, self.store = player, store
        known = [*store.read()["labels"], *labels]
        self._settings = {
            "name": store.name,
            "file": str(store.folder / LABELS_FILE),
            "subject": subject,
            "anonymous": anonymous,
            "labels": [*keys, *known],
        }
        _extend_palette(known, keys)

    def answer(self, request: Request) -> object:
        match request.method, request.route:
            case "GET", ["settings"]:
                return self._settings | {"palette": _extend_palette([])}
            case "PUT", ["palette"]:
                if not isinstance(label := request.body.get("label"), str):
                    raise InputError("expected a label")
                return _extend_palette([label])
            case "GET", ["status"]:
                return self.player.status()
            case "GET", ["sketches", start, end]:
                return self.player.sketches(int(start), int(end))
            case "GET", ["labels"]:
                return self.store.read()
            case "GET", ["labels", "version"]:
                return {"version": self.store.version()}
            case "PUT", ["labels"]:
                body = request.body
                return {"version": self.store.save(body.get("rows"), body.get("version"))}
        return static_file(request, Path(__file__).parent)


def _extend_palette(labels: Sequence[str], first_keys: Sequence[str] = ()) -> dict[str, list[str]]:
    """The user's labels in the order of the number `keys`, and in that of their `colors`.

    A new label goes last in both, so that the others keep their keys and colours in any recording.
    """
    before = recall("palette")
    palette = {
        "keys": list(dict.fromkeys([*first_keys, *before.get("keys", ()), *labels]))[:_KEYS],
        "colors": list(dict.fromkeys([*before.get("colors", ()), *first_keys, *labels])),
    }
    if palette != before:
        remember("palette", palette)
    return palette
