"""The incident recorder, which the node and `har supervise --incidents` both feed.

It reads no clock. Each method takes `now`, in seconds on a steady one.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from har_nodes.core.frames import RgbdFrame, SilhouetteFrame, SkeletonFrame
from har_nodes.core.safety_state import Cause, SafetyFrame, State, without_figures
from har_nodes.incidents import events
from har_nodes.incidents.buffer import Buffer, PackedImages
from har_nodes.incidents.journal import Journal
from har_nodes.incidents.saving import Clip, Trigger
from har_nodes.incidents.settings import RECORDER, IncidentSettings
from har_nodes.incidents.store import FAULT, LATCH, REQUEST
from har_nodes.recordings.bag_types import known_types
from har_nodes.recordings.robot_bags import TRANSFORMS
from har_nodes.safety.empty_cell import EmptyView

_REPEAT_AFTER = 600.0  # seconds before the same fault is saved again, so that it cannot fill a disk
_TRANSFORMS_LEAD = 2.0  # seconds by which a transform may come before the frame that needs it
_SILHOUETTES_EVERY = 0.5  # seconds; one frame of them is enough to tell the room from its people
_NO_FRAMES = "no frame has come from the cameras"


class IncidentRecorder:
    """Take its events from `journal`, and its clips from `finished`.

    `files` are kept with each incident, and so is what `empty_views()` gives at its trigger.
    """

    def __init__(
        self,
        settings: IncidentSettings,
        wall: Callable[[float], float],
        files: Mapping[str, bytes],
        empty_views: Callable[[], Mapping[str, EmptyView]],
    ) -> None:
        self.journal, self.files = Journal(wall), files
        self._settings, self._empty_views = settings, empty_views
        self._buffer = Buffer()
        self._static: dict[str, Any] = {}  # by child frame
        self._pending: list[Trigger] = []
        self._latched: bool | None = None
        self._has_run = False  # since the last fault
        self._faults: dict[str, float] = {}  # when each was last saved
        self._silhouettes_kept: dict[str, float] = {}  # when each camera's were last kept

    def images(self, camera: str, now: float, frame: RgbdFrame) -> None:
        self._buffer.add(now, camera, PackedImages.of(frame, self._settings.color))

    def skeletons(self, camera: str, now: float, frame: SkeletonFrame) -> None:
        self._buffer.add(now, camera, frame)

    def silhouettes(self, camera: str, now: float, frame: SilhouetteFrame) -> None:
        if now - self._silhouettes_kept.get(camera, -math.inf) >= _SILHOUETTES_EVERY:
            self._silhouettes_kept[camera] = now
            self._buffer.add(now, camera, frame)

    def transforms(self, now: float, message: bytes, static: bool) -> None:
        """Take a serialized `tf2_msgs/TFMessage`."""
        if static:
            listed = known_types().deserialize_cdr(message, TRANSFORMS).transforms  # type: ignore[attr-defined]
            self._static |= {each.child_frame_id: each for each in listed}
        else:
            self._buffer.add(now, "", message)

    def decision(self, now: float, frame: SafetyFrame) -> None:
        self.journal.decision(now, frame)
        self._buffer.add(now, "", frame)
        if frame.latched and self._latched is False:  # one from before the start has no frames
            self._trigger(now, LATCH, frame.reason)
        self._latched = frame.latched
        if frame.state != State.STOP:
            self._has_run = True
        elif self._has_run and frame.cause in (Cause.FAULT, Cause.NOT_CONFIRMED):
            self._has_run = False
            self._faults = {k: at for k, at in self._faults.items() if now - at < _REPEAT_AFTER}
            if (fault := without_figures(frame.reason)) not in self._faults and not self._pending:
                self._faults[fault] = now
                self._trigger(now, FAULT, frame.reason)

    def request(self, now: float, note: str = "") -> str:
        """Save this moment. Gives why that cannot be done, or else nothing."""
        if any(each.kind == REQUEST for each in self._pending):
            return "an earlier request is being recorded"
        note = note or "saved on request"
        if not any(entry.is_frame for entry in self._buffer.entries):
            self._note_unsaved(now, note)
            return _NO_FRAMES
        self._trigger(now, REQUEST, note)
        return ""

    def finished(self, now: float, ending: bool = False) -> list[Clip]:
        """The clips that are complete or, when `ending`, all. Call it several times a second."""
        settings, buffer = self._settings, self._buffer
        limit, clips = settings.buffer_mb * 1e6, []
        kept = settings.before + _TRANSFORMS_LEAD
        while self._pending and (
            ending or buffer.size > limit or now >= self._pending[0].now + settings.after
        ):
            trigger = self._pending.pop(0)
            start = trigger.now - settings.before
            # Transforms, which are bytes, are kept from a little before the start.
            entries = [e for e in buffer.entries if e.time >= start or isinstance(e.content, bytes)]
            clip = Clip(trigger, entries, list(self._static.values()), now)
            if clip.frames:
                clips.append(clip)
            else:
                self._note_unsaved(now, trigger.reason)
        if self._pending:
            buffer.trim(self._pending[0].now - kept, math.inf)
        else:  # part of the memory is kept free for the time after a trigger
            share = settings.before / (settings.before + settings.after)
            buffer.trim(now - kept, limit * share)
        return clips

    def _trigger(self, now: float, kind: str, reason: str) -> None:
        time = self.journal.note(now, events.INCIDENT, kind, reason).time
        self._pending.append(Trigger(now, time, kind, reason, self.files, self._empty_views()))

    def _note_unsaved(self, now: float, reason: str) -> None:
        detail = f"no incident was saved for '{reason}': {_NO_FRAMES}"
        self.journal.note(now, events.FAULT, RECORDER, detail)
