"""The cell's chain on a recording's clock: every camera's results in, the robot's speed out."""

import logging
from collections.abc import Iterator, Mapping, Sequence

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.core.observation import Observation
from har_nodes.core.people import PeopleFrame
from har_nodes.core.robot import Robot
from har_nodes.core.safety_state import SafetyFrame
from har_nodes.core.transforms import Transforms
from har_nodes.pipeline.setup import Wiring
from har_nodes.recognition.danger import resolve_levels
from har_nodes.recognition.model import Model, load_model
from har_nodes.safety.overview import Frame
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.supervisor import Supervisor

log = logging.getLogger(__name__)

#: What the supervisor hears of an observation, in the order in which it takes them.
TOPICS = {
    "silhouettes": "silhouettes",
    "skeletons": "skeletons/raw",
    "depth_sample": "depth/sample",
    "activities": "activities",
}
PERIOD = 0.04  # seconds between decisions while no frame comes
_LONGEST_GAP = 600.0  # seconds of a gap that get decisions; a longer one is a clock that jumped


def prefix(camera: str) -> str:
    """What comes before a camera's topics. The only camera of a cell has no name."""
    return f"{camera}/" if camera else ""


def sources_for(cameras: Mapping[str, Wiring]) -> list[str]:
    """The topics that the supervisor must keep hearing from these cameras, which go by name."""
    return [
        prefix(name) + TOPICS[part]
        for name, wiring in cameras.items()
        for part, made in (
            ("activities", True),
            ("silhouettes", wiring.streams.depth),
            ("skeletons", wiring.has_skeletons),
        )
        if made
    ]


def labels_for(model: Model | None, cameras: Mapping[str, Wiring]) -> list[str]:
    """Every label that can come from these cameras."""
    recognized = any(wiring.has_descriptors for wiring in cameras.values())
    return list(resolve_levels(model.labels if model and recognized else (), {}))


def heard_of(observation: Observation) -> dict[str, Frame]:
    """The frames of an observation that go to the supervisor, by topic."""
    parts = {topic: getattr(observation, part) for part, topic in TOPICS.items()}
    return {prefix(observation.camera) + t: frame for t, frame in parts.items() if frame}


class CellChain:
    """Drives a supervisor by stamps alone, so the same frames always give the same decisions."""

    def __init__(self, settings: SafetySettings, robot: Robot, transforms: Transforms) -> None:
        self.supervisor = Supervisor(settings, robot, transforms)
        if settings.empty_at >= 0 and not settings.replay:
            raise InputError("empty_at is for replays; a real cell is confirmed by its operator")
        if (rulebook := self.supervisor.overview.rulebook).names_labels:
            starter = settings.labels == SafetySettings.labels
            known = resolve_levels(load_model(None).labels, {}) if starter else settings.labels
            rulebook.check_labels(list(map(str, known)))
        self._empty_at = settings.empty_at
        self._heard = range(0)  # from the first stamp to the latest
        self._elapsed = 0  # nanoseconds from the first frame; it never goes back
        self._stamp: int | None = None

    @property
    def time(self) -> float:
        """Seconds from the first frame to the latest."""
        return self._elapsed / SECOND

    def people(self) -> PeopleFrame:
        """Everyone in the cell, after the latest frames."""
        return self.supervisor.overview.people(self.time, self._stamp or 0)

    def observe(self, topic: str, frame: Frame, now: float, clock: int) -> None:
        self._heard = range(self._heard.start if self._heard else frame.stamp, frame.stamp + 1)
        self.supervisor.observe(topic, frame, now, clock)

    def __call__(self, stamp: int, heard: Mapping[str, Frame]) -> list[tuple[float, SafetyFrame]]:
        """The decisions up to and after these frames, each with its seconds from the first frame.

        There is one decision, unless the frames end a gap that was long enough to stop the robot.
        """
        decisions = list(self._through_gap(stamp))
        now = self.time
        order: Sequence[str] = list(TOPICS.values())
        for topic in sorted(heard, key=lambda t: [t.endswith(kind) for kind in order].index(True)):
            self.observe(topic, heard[topic], now, stamp)
        self.confirm_if_due(now)
        return [*decisions, (now, self.supervisor.decide(now, stamp))]

    def _through_gap(self, stamp: int) -> Iterator[tuple[float, SafetyFrame]]:
        last, self._stamp = stamp if self._stamp is None else self._stamp, stamp
        gap, began = max(stamp - last, 0), self._elapsed
        self._elapsed += gap
        timeout = round(min(each.timeout for each in self.supervisor.sources.values()) * SECOND)
        if gap >= timeout:
            step = round(PERIOD * SECOND)
            offsets = list(range(step, min(gap, round(_LONGEST_GAP * SECOND)), step))
            if max(offsets, default=0) <= timeout < gap:  # live, a timer wakes the supervisor
                offsets.append((timeout + gap) // 2)
            for offset in offsets:
                now = (began + offset) / SECOND
                yield now, self.supervisor.decide(now, last + offset)

    def confirm_if_due(self, now: float) -> None:
        """Stand in for the operator, who waits for the cameras' first frames and then asks once."""
        due = 0 <= self._empty_at * SECOND <= self._heard.stop - self._heard.start + 1000
        if due and self.supervisor.ready_to_confirm(now):
            self._empty_at = -1.0
            accepted, message = self.supervisor.confirm_empty(now)
            if not accepted:
                log.warning("at %.2f s the empty cell was not confirmed: %s", now, message)
