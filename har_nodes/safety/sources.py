"""Whether each input can be trusted at this moment."""

import math

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.safety.settings import SafetySettings

KINDS = ("activities", "skeletons/raw", "silhouettes")


class Source:
    """One topic. Times called `now` are seconds on a steady clock."""

    def __init__(self, topic: str, settings: SafetySettings) -> None:
        kinds = [kind for kind in KINDS if f"/{topic}".endswith(f"/{kind}")]
        if not kinds:
            raise InputError(f"sources: '{topic}' must end in {' or '.join(KINDS)}")
        self.topic, self.kind = topic, kinds[0]
        self.camera = topic.removesuffix(self.kind)  # a namespace, with its last slash
        self.age = 0.0  # of the latest frame when it came, in seconds
        self.heard = -math.inf  # when the stamp last advanced
        self.fault = ""  # what was wrong with the latest frame
        self._settings = settings
        self._stamp: int | None = None
        self._repeats = False

    def hear(self, stamp: int, now: float, clock: int) -> None:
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
            self.age, self.heard, self.fault = max(age, 0.0), now, ""

    def problem(self, now: float) -> str:
        """Why the robot cannot run on this source, or nothing."""
        if self.fault:
            return f"{self.topic}: {self.fault}"
        if self._stamp is None:
            return f"waiting for {self.topic}"
        if now - self.heard < self._settings.timeout:
            return ""
        trouble = "has had a frozen stamp" if self._repeats else "has been silent"
        return f"{self.topic} {trouble} for {now - self.heard:.2f} s"
