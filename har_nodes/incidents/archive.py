"""The recorder's side of the folder: it writes, and keeps within the limits of disk and age."""

import os
import shutil
import time
from collections.abc import Collection, Mapping
from itertools import count

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic
from har_nodes.incidents.events import EventWriter, LogEvent
from har_nodes.incidents.saving import Clip, save
from har_nodes.incidents.settings import IncidentSettings
from har_nodes.incidents.store import LAST_ROBOT_FILE, ROBOT_FILE, IncidentStore

_DAY, _MB = 86400, 10**6
_RESERVE = 200 * _MB  # left free, so that the event log and the supervisor's latch still fit


class Archive:
    """Only one may have a folder open at a time. Unless `limited`, it deletes nothing."""

    def __init__(self, store: IncidentStore, settings: IncidentSettings, limited: bool) -> None:
        self.store, self._settings, self._limited = store, settings, limited
        store.folder.mkdir(0o700, parents=True, exist_ok=True)  # it holds recordings of people
        try:
            self._lock = store.lock()
        except BlockingIOError:
            raise InputError(f"{store.folder}: another recorder is writing there") from None
        self._events = EventWriter(store.events.path)
        for draft in store.folder.glob(".????-??-??_??-??-??*"):  # what a power cut left
            shutil.rmtree(draft, ignore_errors=True)

    def describe_cell(self, files: Mapping[str, bytes]) -> None:
        """Keep the robot file beside the log, for the plan in a report."""
        if ROBOT_FILE in files:
            with atomic(self.store.folder / LAST_ROBOT_FILE) as draft:
                draft.write_bytes(files[ROBOT_FILE])

    def write_events(self, events: Collection[LogEvent]) -> None:
        self._events.write(events)

    def prune_events(self) -> None:
        before = time.time() - self._settings.event_days * _DAY
        self._events.prune(before, round(self._settings.event_mb * _MB))

    def prune_incidents(self, room: int = 0) -> None:
        """Delete those that are too old, and more if there is no `room` for so many more bytes."""
        before = time.time() - self._settings.incident_days * _DAY
        self.store.prune(before, round(self._settings.incident_mb * _MB) - room)

    def write_incident(self, clip: Clip) -> None:
        folder = self.store.folder
        if self._limited:
            # Nothing is deleted for the sake of an incident that would not fit even then.
            marked = sum(each.size for each in self.store.incidents() if each.mark is not None)
            if marked + clip.size > self._settings.incident_mb * _MB:
                advice = "raise incident_mb, or delete marked incidents"
                raise InputError(f"{folder}: no room; {advice}")
            self.prune_incidents(room=clip.size)
        if shutil.disk_usage(folder).free < clip.size + _RESERVE:
            raise InputError(f"{folder}: the disk is nearly full")
        name = time.strftime("%Y-%m-%d_%H-%M-%S", time.localtime(clip.trigger.time))
        paths = (folder / (f"{name}_{number}" if number > 1 else name) for number in count(1))
        save(clip, next(path for path in paths if not path.exists()))

    def close(self) -> None:
        self._events.close()
        os.close(self._lock)
