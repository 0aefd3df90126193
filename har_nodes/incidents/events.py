"""The event log: one SQLite file, which any number of programs may read while one writes."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic

FORMAT_VERSION = 1
KINDS = ("start", "state", "stop", "label", "fault", "reset", "incident")
START, STATE, STOP, LABEL, FAULT, RESET, INCIDENT = KINDS

_SCHEMA = f"""
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, kind TEXT NOT NULL,
    name TEXT NOT NULL, detail TEXT NOT NULL, cause TEXT NOT NULL, zone TEXT NOT NULL,
    person INTEGER, x REAL, y REAL, seconds REAL NOT NULL, lost REAL NOT NULL
);
CREATE INDEX by_time ON events (time);
-- A report adds up this index alone, which is already in the order of its groups.
CREATE INDEX by_group ON events (kind, name, cause, zone, time, seconds, lost, x, y);
PRAGMA user_version = {FORMAT_VERSION};
PRAGMA journal_mode = WAL; -- A reader never holds up the writer.
"""


@dataclass(slots=True, eq=False)
class LogEvent:
    """A row of the log. docs/incidents.md says what each column holds for each kind."""

    time: float  # when it began, in seconds since 1970
    kind: str
    name: str  # such as STOP, or a label
    detail: str = ""  # for a person to read
    cause: str = ""
    zone: str = ""
    person: int | None = None
    x: float | None = None  # metres, in the robot file's fixed frame
    y: float | None = None
    seconds: float = 0.0  # how long it has lasted so far
    lost: float = 0.0  # seconds at full speed that the robot lost meanwhile
    id: int | None = None  # given when it is first written


_COLUMNS = [each.name for each in fields(LogEvent)]
_row = attrgetter(*_COLUMNS)
_NAMES, _BLANKS = ", ".join(_COLUMNS), ", ".join("?" * len(_COLUMNS))
_INSERT = f"INSERT OR REPLACE INTO events ({_NAMES}) VALUES ({_BLANKS})"


class EventLog:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection that cannot change the log."""
        if not self.path.is_file():
            raise InputError(f"{self.path}: no event log there; has the recorder run?")
        address = f"{self.path.absolute().as_uri()}?mode=ro"
        with self._naming_errors(), closing(sqlite3.connect(address, uri=True)) as connection:
            self._check_version(connection)
            yield connection

    def recent(self, count: int = 50, kinds: Collection[str] = KINDS) -> list[LogEvent]:
        """The latest events of these kinds, the newest first. A `count` of -1 gives them all."""
        if not self.path.is_file():
            return []
        query = (
            f"SELECT {_NAMES} FROM events NOT INDEXED "  # no index is in this order
            f"WHERE kind IN ({', '.join('?' * len(kinds))}) ORDER BY id DESC LIMIT ?"
        )
        with self.reading() as connection:
            return [LogEvent(*row) for row in connection.execute(query, [*kinds, count])]

    def _check_version(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise InputError(f"{self.path}: this event log is from a later release")

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(f"{self.path}: {error}") from None


class EventWriter(EventLog):
    """One thread at a time may use it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._naming_errors():
            if not path.exists():  # a reader must never find the file without its table
                with atomic(path) as draft, closing(sqlite3.connect(draft)) as new:
                    new.executescript(_SCHEMA)
            self._connection = connection = sqlite3.connect(path, check_same_thread=False)
            self._check_version(connection)
            connection.execute("PRAGMA synchronous = FULL")  # a commit survives a power cut
            connection.execute("PRAGMA secure_delete = ON")  # what has expired is overwritten

    def write(self, events: Collection[LogEvent]) -> None:
        """Add the new events, and bring the others up to date: all of them, or none."""
        with self._naming_errors(), self._connection as connection:
            numbers = [connection.execute(_INSERT, _row(event)).lastrowid for event in events]
        for event, number in zip(events, numbers, strict=True):
            event.id = number

    def prune(self, before: float, max_bytes: int) -> None:
        """Delete what ended before a time and, if the log is too large, its oldest events."""
        with self._naming_errors(), self._connection as connection:
            connection.execute(
                "DELETE FROM events WHERE time < :before AND time + seconds < :before",
                {"before": before},
            )
            size, pages, free = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_size", "page_count", "freelist_count")
            )
            if (excess := 1 - max_bytes / (size * (pages - free))) > 0:
                # The oldest go, by the share that is too much and 1% more, but never the newest.
                connection.execute(
                    "DELETE FROM events WHERE id <= "
                    "(SELECT min(id) + (max(id) - min(id)) * ? FROM events)",
                    (min(excess + 0.01, 0.99),),
                )

    def close(self) -> None:
        self._connection.close()
