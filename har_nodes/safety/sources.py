"""Whether each input can be trusted at this moment."""

import math
from collections import deque

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.safety.settings import SafetySettings

ACTIVITIES, SKELETONS = "activities", "skeletons/raw"
SILHOUETTES, DEPTH = "silhouettes", "depth/sample"
KINDS = (ACTIVITIES, SKELETONS, SILHOUETTES, DEPTH)  # users name only the first three

_SETTLES = 10.0  # seconds of unbroken frames before their rate is trusted
_REMEMBERS = 600.0  # seconds for which the longest gap between two frames counts
_AVERAGED = 100  # frames over which the period is taken


class Cadence:
    """How long a steady stream of frames may be silent before it must have stopped."""

    def __init__(self, longest: float) -> None:
        self.timeout = self._longest = longest
        self._period, self._count, self._since = 0.0, 0, math.inf
        self._gaps: deque[tuple[float, float]] = deque()  # times rise, and lengths fall

    def note(self, gap: float, now: float) -> None:
        """A frame came, `gap` seconds after the one before."""
        if gap >= self._longest:  # an outage says nothing about the rate that follows it
            self.timeout, self._count, self._since = self._longest, 0, now
            return
        self._count = min(self._count + 1, _AVERAGED)
        self._period += (gap - self._period) / self._count
        while self._gaps and self._gaps[-1][1] <= gap:
            self._gaps.pop()
        self._gaps.append((now, gap))
        while self._gaps[0][0] < now - _REMEMBERS:
            self._gaps.popleft()
        if now - self._since >= _SETTLES:
            # Two frames in a row may be lost, on top of the worst delay so far.
            needed = self._gaps[0][1] + 2.5 * self._period
            self.timeout = min(max(needed, self._longest / 2), self._longest)


class Source:
    """One topic. Times called `now` are seconds on a steady clock."""

    def __init__(self, topic: str, settings: SafetySettings) -> None:
        kinds = [kind for kind in KINDS if f"/{topic}".endswith(f"/{kind}")]
        if not kinds:
            raise InputError(f"sources: '{topic}' must end in {' or '.join(KINDS[:3])}")
        self.topic, self.kind = topic, kinds[0]
        self.camera = topic.removesuffix(self.kind)  # a namespace, with its last slash
        self.age = 0.0  # of the latest frame when it came, in seconds
        self.heard = -math.inf  # when the stamp last advanced
        self.fault = ""  # what was wrong with the latest frame
        self.excuse = ""  # why the tracker sends nothing, if it has said
        self._settings = settings
        self._stamp: int | None = None
        self._repeats = False
        self._cadence = Cadence(settings.timeout)
        # Skeletons and labels come later when more people come, so their past proves nothing.
        self._adapts = settings.adaptive_timeout and self.kind in (SILHOUETTES, DEPTH)

    @property
    def timeout(self) -> float:
        return self._cadence.timeout

    def check_stamp(self, stamp: int, now: float, clock: int) -> None:
        """Note a frame's stamp, and raise InputError if it is not fresh by the ROS `clock`."""
        previous, self._stamp = self._stamp, stamp
        self._repeats = stamp == previous
        age = 0.0 if self._settings.replay else (clock - stamp) / SECOND
        if age > self._settings.max_age:
            kind = "frozen" if self._repeats else "old"
            hint = "; a bag needs /clock and use_sim_time" if age > 3600 else ""
            raise InputError(f"{kind} stamps, {age:.2f} s behind{hint}")
        if -age > self._settings.max_lead:
            raise InputError(f"stamps {-age:.2f} s in the future; are the clocks in step?")
        if previous is not None and stamp < previous:
            raise InputError(f"the stamps went back {(previous - stamp) / SECOND:.2f} s")
        if not self._repeats:
            if self._adapts:
                self._cadence.note(now - self.heard, now)
            self.age, self.heard, self.fault = max(age, 0.0), now, ""

    def problem(self, now: float) -> str:
        """Why the robot cannot run on this source, or nothing."""
        if self.fault:
            return f"{self.topic}: {self.fault}"
        if now - self.heard < self.timeout:
            return ""
        if self.excuse:
            return f"{self.camera.rstrip('/')}: {self.excuse}".removeprefix(": ")
        if self._stamp is None:
            return f"waiting for {self.topic}"
        trouble = "has had a frozen stamp" if self._repeats else "has been silent"
        return f"{self.topic} {trouble} for {now - self.heard:.2f} s"


def make_sources(settings: SafetySettings) -> dict[str, Source]:
    """The sources by topic. A camera that gives silhouettes must give its depth too."""
    if not settings.sources:
        raise InputError("sources is empty: a supervisor that looks at nothing cannot run")
    sources = {topic: Source(topic, settings) for topic in map(str, settings.sources)}
    for source in list(sources.values()):
        for kind in (SILHOUETTES, DEPTH) if source.kind in (SILHOUETTES, DEPTH) else ():
            sources.setdefault(source.camera + kind, Source(source.camera + kind, settings))
    return sources
