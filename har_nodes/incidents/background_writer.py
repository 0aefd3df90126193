"""Writes a live cell's events and incidents on threads, so that a slow disk loses no frame."""

import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from har_nodes.core.errors import InputError
from har_nodes.incidents.archive import Archive
from har_nodes.incidents.events import LogEvent
from har_nodes.incidents.saving import Clip
from har_nodes.incidents.settings import IncidentSettings
from har_nodes.incidents.store import IncidentStore

#: What can fail, in the words that go before the cause.
EVENTS, INCIDENTS, EXPIRY = "events not saved", "an incident not saved", "old incidents not deleted"
_DURATIONS_EVERY = 5.0  # seconds between writes that add no event, which spares a flash disk
_PRUNE_EVERY = 600.0
_MAX_EVENTS, _MAX_CLIPS = 100_000, 3  # that wait in memory for a disk that is full or stuck


class BackgroundWriter:
    def __init__(
        self, store: IncidentStore, settings: IncidentSettings, files: Mapping[str, bytes]
    ) -> None:
        #: Why the latest attempt at each failed; empty if it did not.
        self.problems = {EVENTS: "", INCIDENTS: "", EXPIRY: ""}
        try:
            self._archive = Archive(store, settings, limited=True)
        except OSError as error:
            raise InputError(f"{store.folder}: cannot write there: {error.strerror}") from None
        store.drop_request()  # one that waited while no recorder ran is not about this moment
        # An incident takes seconds to write, and events must not wait for it.
        self._threads = {name: ThreadPoolExecutor(1) for name in (EVENTS, INCIDENTS)}
        self._threads[EVENTS].submit(self._archive.describe_cell, files)
        self._batch: list[LogEvent] = []
        self._writing: Future[None] | None = None
        self._saving: list[Future[None]] = []
        self._written = self._pruned = -math.inf

    def write(self, now: float, changed: dict[LogEvent, None], clips: Iterable[Clip]) -> None:
        """Start to write the clips and, when it is time, the events, which leave `changed`."""
        self._save(clips)
        for event in list(changed)[:-_MAX_EVENTS]:
            del changed[event]
        if self._writing and not self._writing.done():
            return
        if now - self._pruned > _PRUNE_EVERY:
            self._pruned = now
            self._threads[EVENTS].submit(self._attempt, EVENTS, self._archive.prune_events)
            self._threads[INCIDENTS].submit(self._attempt, EXPIRY, self._archive.prune_incidents)
        is_news = any(event.id is None for event in (*self._batch, *changed))
        if is_news or (changed and now - self._written >= _DURATIONS_EVERY):
            self._written = now
            self._start_batch(changed)

    def close(self, changed: dict[LogEvent, None], clips: Iterable[Clip]) -> None:
        """Write what is left, and wait for it."""
        self._save(clips)
        if self._writing:
            self._writing.exception()
        self._start_batch(changed)
        for thread in self._threads.values():
            thread.shutdown()
        self._archive.close()

    def _start_batch(self, changed: dict[LogEvent, None]) -> None:
        self._batch = list(dict.fromkeys(self._batch) | changed)[-_MAX_EVENTS:]
        changed.clear()
        self._writing = self._threads[EVENTS].submit(self._attempt, EVENTS, self._write_batch)

    def _write_batch(self) -> None:
        self._archive.write_events(self._batch)
        self._batch = []  # after a failure it stays, and is tried again with the next

    def _save(self, clips: Iterable[Clip]) -> None:
        self._saving = [each for each in self._saving if not each.done()]
        for clip in clips:
            if len(self._saving) < _MAX_CLIPS:
                save = partial(self._archive.write_incident, clip)
                self._saving.append(self._threads[INCIDENTS].submit(self._attempt, INCIDENTS, save))
            else:
                self.problems[INCIDENTS] = "the disk does not keep up"

    def _attempt(self, name: str, write: Callable[[], object]) -> None:
        try:
            write()
            self.problems[name] = ""
        except Exception as error:  # on a thread, nobody else would ever hear of it
            self.problems[name] = str(error) or repr(error)
