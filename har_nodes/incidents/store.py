"""The folder in which a cell's event log and incidents are kept. It needs no ROS."""

import json
import logging
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.files import atomic, state_dir
from har_nodes.incidents.events import EventLog

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
DESCRIPTION, RECORDING, DECISIONS = "incident.json", "recording.mcap", "decisions.csv"
ROBOT_FILE, EMPTY_CELL = "robot.yaml", "empty_cell.npz"
LAST_ROBOT_FILE = "last_robot_file.yaml"  # beside the event log
MODEL, DANGER_FILE, PARAMETERS = "model.npz", "danger.yaml", "parameters.yaml"
#: What made the recorder save an incident.
LATCH, FAULT, REQUEST = "latch", "fault", "request"
_MARK, _REQUEST, _REFUSAL = "mark.txt", "request.txt", "refusal.txt"
_MARKS = {"true": True, "false": False}
_LONGEST_NOTE = 500
_PATIENCE = 10.0  # seconds for the recorder to take a request


def default_folder(namespace: str = "/har") -> Path:
    """Where the recorder of this namespace, in this ROS domain, writes unless told otherwise."""
    name = namespace.strip("/").replace("/", ".") or "root"
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip().lstrip("0")
    return state_dir() / "incidents" / (f"{name}-domain{domain}" if domain else name)


def room_file(camera: str) -> str:
    """The name of the file that holds the room behind the people, as this camera sees it."""
    return f"room_{camera}.npz" if camera else "room.npz"


@dataclass(frozen=True)
class Incident:
    folder: Path
    time: float  # of the trigger, in seconds since 1970
    trigger: str  # LATCH, FAULT or REQUEST
    reason: str
    at: float  # seconds from the recording's first frame to the trigger
    seconds: float  # from the first frame to when recording ended, even if frames ended sooner
    mark: bool | None  # True for a real danger, False for a false alarm, None until someone says

    @classmethod
    def read(cls, folder: Path) -> "Incident":
        try:
            about = json.loads((folder / DESCRIPTION).read_bytes())
            if about["format_version"] > FORMAT_VERSION:
                raise ValueError("it is from a later release")
            mark = None
            if (folder / _MARK).exists():
                mark = _MARKS[(folder / _MARK).read_text("utf-8-sig").strip().lower()]
            when, at, seconds = (float(about[key]) for key in ("time", "at", "seconds"))
            return cls(folder, when, str(about["trigger"]), str(about["reason"]), at, seconds, mark)
        except (OSError, ValueError, TypeError, LookupError) as error:
            raise InputError(f"{folder}: not a readable incident: {error}") from None

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def recording(self) -> Path:
        return self.folder / RECORDING

    @property
    def size(self) -> int:
        """Bytes on the disk."""
        return sum(file.stat().st_size for file in self.folder.iterdir())


class IncidentStore:
    """Any number of programs may use one folder while the recorder writes to it."""

    def __init__(self, folder: Path | str = "") -> None:
        self.folder = Path(folder).expanduser() if folder else default_folder()
        self.events = EventLog(self.folder / "events.sqlite")

    def incidents(self) -> list[Incident]:
        """The newest first. A damaged one is left out, with a warning."""
        found = []
        for description in self.folder.glob(f"[!.]*/{DESCRIPTION}"):
            try:
                found.append(Incident.read(description.parent))
            except InputError as error:
                log.warning("%s", error)
        return sorted(found, key=lambda each: (each.time, each.name), reverse=True)

    def incident(self, name: str) -> Incident:
        """The one of this name. No name leads outside the folder."""
        found = {each.name: each for each in self.incidents()}
        if name not in found:
            hint = suggest(name, found) if found else "there are none"
            raise InputError(f"{self.folder}: no incident '{name}': {hint}")
        return found[name]

    def mark(self, name: str, mark: bool | None) -> Incident:
        """Say that an incident was a real danger or a false alarm, or take that back with None."""
        folder = self.incident(name).folder
        if mark is None:
            (folder / _MARK).unlink(missing_ok=True)
        else:
            with atomic(folder / _MARK) as draft:
                draft.write_text(f"{mark}\n".lower())
        return Incident.read(folder)

    @property
    def is_recording(self) -> bool:
        """Whether a recorder has the folder open."""
        try:
            os.close(self.lock())
        except BlockingIOError:
            return True
        return False

    def lock(self) -> int:
        """Claim the folder until this file descriptor is closed, or raise BlockingIOError."""
        import fcntl  # Windows has none, and can still read incidents

        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor

    def request(self, note: str = "") -> None:
        """Ask the running recorder for an incident of this moment. It appears once it has ended."""
        (self.folder / _REFUSAL).unlink(missing_ok=True)
        with atomic(self.folder / _REQUEST) as draft:
            draft.write_text(note[:_LONGEST_NOTE], "utf-8")

    def await_answer(self) -> None:
        """Wait until the recorder has taken the request. Raises InputError unless it accepts."""
        deadline = time.monotonic() + _PATIENCE
        while (self.folder / _REQUEST).exists():
            if time.monotonic() > deadline:
                self.drop_request()
                raise InputError(f"{self.folder}: its recorder does not answer")
            time.sleep(0.05)
        if (self.folder / _REFUSAL).exists():
            raise InputError(f"not saved: {(self.folder / _REFUSAL).read_text('utf-8')}")

    def serve_request(self, accept: Callable[[str], str]) -> None:
        """Give the note of a waiting request to `accept`, which returns its refusal, if any."""
        try:
            note = (self.folder / _REQUEST).read_text("utf-8", "replace")
        except FileNotFoundError:
            return
        try:
            if refusal := accept(note[:_LONGEST_NOTE]):
                (self.folder / _REFUSAL).write_text(refusal, "utf-8")
        finally:
            self.drop_request()  # last, since whoever asked then reads the refusal

    def drop_request(self) -> None:
        (self.folder / _REQUEST).unlink(missing_ok=True)

    def prune(self, before: float, max_bytes: int) -> None:
        """Delete incidents from before a time, and the oldest until the rest fit, unless marked."""
        incidents = self.incidents()
        used = sum(each.size for each in incidents)
        for each in reversed(incidents):
            if (each.time < before or used > max_bytes) and not (each.folder / _MARK).exists():
                used -= each.size
                shutil.rmtree(each.folder)
