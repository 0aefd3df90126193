"""One recording's rows in a data set's `labels.csv`, as the page reads and saves them."""

import hashlib
import math
import os
from http import HTTPStatus
from pathlib import Path
from typing import TypedDict

from har_nodes.core.errors import InputError
from har_nodes.core.limits import MAX_LABEL_ROWS
from har_nodes.core.names import clean_name
from har_nodes.recordings.labels import LABELS_FILE, LabelRow, editing_labels, listed_labels
from har_nodes.web.server import Refusal

_FIELDS = ("subject", "label", "start", "end", "track", "extra")
_LONGEST_NAME = 100


class Listing(TypedDict):
    rows: list[dict[str, object]]  # this recording's
    version: str  # a hash of those rows
    labels: list[str]  # all that the data set uses
    subjects: list[str]


class LabelStore:
    """With no `folder`, the data set is the nearest that lists the recording, else its folder."""

    def __init__(self, recording: Path, folder: Path | None = None) -> None:
        recording = Path(os.path.normpath(recording.absolute()))  # a link keeps its own name
        if folder and not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        listing = (each for each in recording.parents if _lists(each, recording))
        self.folder = folder or next(listing, recording.parent)
        self.name = Path(os.path.relpath(recording, self.folder)).as_posix()
        self._columns: dict[str, str] = {}  # the user's own, which undo may have to bring back
        self._seen: tuple[object, str] = (), ""  # the file as `version` last saw it
        self.read()  # a file that cannot be read must never be replaced

    def read(self) -> Listing:
        listed = listed_labels(self.folder)
        own = [row for row in listed if row.recording == self.name]
        return {
            "rows": [{name: getattr(row, name) for name in _FIELDS} for row in own],
            "version": _version(own),
            "labels": sorted({row.label for row in listed}),
            "subjects": sorted({row.subject for row in listed}),
        }

    def version(self) -> str:
        """As in `read`, but cheap enough to ask for every second."""
        file = self.folder / LABELS_FILE
        stat = file.stat() if file.exists() else None
        identity = stat and (stat.st_ino, stat.st_mtime_ns, stat.st_size)
        if identity != self._seen[0]:
            self._seen = identity, self.read()["version"]
        return self._seen[1]

    def save(self, rows: object, version: object) -> str:
        """Put `rows` in place of this recording's, and give their version. All else is kept."""
        with editing_labels(self.folder) as listed:
            own = [row for row in listed if row.recording == self.name]
            others = [row for row in listed if row.recording != self.name]
            if not isinstance(rows, list) or len(rows) + len(others) > MAX_LABEL_ROWS:
                raise InputError(f"expected a list of rows; {MAX_LABEL_ROWS} fit in {LABELS_FILE}")
            self._columns |= {name: "" for row in listed for name in row.extra}
            given = [self._row(each) for each in rows]
            # A page whose link dropped before the answer came sends the same rows again.
            if _version(own) not in (version, _version(given)):
                cause = f"this recording's rows in {LABELS_FILE} were changed elsewhere"
                raise Refusal(HTTPStatus.CONFLICT, cause)
            place = listed.index(own[0]) if own else len(others)
            others[place:place] = given
            listed[:] = others
        self._seen = (), ""
        return self.version()

    def _row(self, given: object) -> LabelRow:
        if not isinstance(given, dict) or given.keys() != set(_FIELDS):
            raise InputError(f"a row has {', '.join(_FIELDS)}")
        subject, label = _name(given["subject"], "subject"), _name(given["label"], "label")
        start, end, track, extra = (given[name] for name in _FIELDS[2:])
        for time in (start, end):
            if time is not None and not (type(time) in (int, float) and 0 <= time < 2**31):
                raise InputError(f"'{label}': {time!r} is not a time in seconds")
        if round(start or 0, 6) >= (math.inf if end is None else round(end, 6)):
            raise InputError(f"'{label}' ends at {end} s, which is not after its start")
        if track is not None and not (type(track) is int and 0 <= track < 2**32):
            raise InputError(f"'{label}': {track!r} is not a track")
        if not isinstance(extra, dict) or not all(
            name in self._columns and type(cell) is str for name, cell in extra.items()
        ):
            raise InputError(f"'{label}' has other columns than {LABELS_FILE}; reload the page")
        start, end = (None if time is None else float(time) for time in (start, end))
        return LabelRow(self.name, subject, label, start, end, track, self._columns | extra)


def _name(given: object, what: str) -> str:
    name = clean_name(given) if isinstance(given, str) else ""
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise InputError(f"a {what} is 1 to {_LONGEST_NAME} printable characters")
    return name


def _lists(folder: Path, recording: Path) -> bool:
    try:
        return any(folder / row.recording == recording for row in listed_labels(folder))
    except InputError:  # somebody else's file of that name
        return False


def _version(rows: list[LabelRow]) -> str:
    cells = [
        (r.subject, r.label, r.start, r.end, r.track, [each for each in r.extra.items() if each[1]])
        for r in rows
    ]
    return hashlib.sha256(ascii(cells).encode()).hexdigest()
