"""One topic's rate, gaps, delay and QoS."""

import shlex
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from har_nodes.camera.frame_loss import allows_large_buffer, cure
from har_nodes.camera.images import encoding_of
from har_nodes.camera.topics import BODY, COLOR, DEPTH
from har_nodes.core.files import resource
from har_nodes.core.frames import SECOND
from har_nodes.doctor.findings import Findings
from har_nodes.messages.body_tracking import joint_markers
from har_nodes.messages.frames import decode_time

MIN_RATE = 14.0  # Hz; the models work at 15
MAX_DELAY = 0.15  # seconds
MAX_LOST = 0.05
_OTHER_CLOCK = 2.0  # seconds of delay that no transport explains


@dataclass
class StreamStatistics:
    role: str
    topic: str
    qos: str = ""  # such as "reliable"; a bag may not say
    encoding: str = ""
    stamps: list[int] = field(default_factory=list)
    received: list[int] = field(default_factory=list)

    def add(self, message: Any, received: int) -> None:
        stamped = joint_markers(message) if self.role == BODY else [message]
        self.stamps.append(decode_time(stamped[0].header.stamp) if stamped else 0)
        self.received.append(received)
        if self.role != BODY:
            self.encoding = getattr(message, "format", "") or encoding_of(message)

    def describe(self, report: Findings) -> None:
        stamps, received = np.array(self.stamps), np.array(self.received)
        delays = (received - stamps)[stamps != 0] / SECOND
        steps = np.diff(stamps if stamps.all() else received) / SECOND
        forward = steps[steps > 0]
        rate = 1 / forward.mean() if len(forward) else 0.0
        delay = float(np.median(delays)) if len(delays) else 0.0
        timing = f"delay {delay * 1e3:.0f} ms" if len(delays) else "no stamps"
        details = filter(None, (self.topic, self.encoding, f"{rate:.1f} Hz", timing, self.qos))
        report.facts.append((self.role.replace(COLOR, "colour"), ", ".join(details)))

        warn = report.warnings.append
        if self.role == DEPTH and len(forward) < len(steps) / 2:
            report.problems.append(f"{self.topic}: its stamps do not advance")
        elif self.role == DEPTH and rate < MIN_RATE:
            slow = ", and the supervisor a longer `timeout`" if rate < 8 else ""
            warn(f"{self.topic}: {rate:.1f} Hz; quick movements need 15 Hz or more{slow}")
        if stamps.all() and len(forward) > 4:
            expected = np.maximum(np.round(forward / np.median(forward)), 1).sum()
            if (lost := 1 - len(forward) / expected) > MAX_LOST:
                warn(f"{self.topic}: about {lost:.0%} of its frames are missing")
                if self.role != BODY:  # a body tracker skips what it has no time for
                    _suggest_profile(report)
        if delay < -MAX_DELAY or delay > _OTHER_CLOCK:
            side = "past" if delay > 0 else "future"
            warn(
                f"{self.topic}: stamped {abs(delay):.1f} s in the {side}"
                "; synchronise the clocks, or follow a played bag with use_sim_time:=true"
            )
        elif delay > MAX_DELAY:
            warn(f"{self.topic}: {delay * 1e3:.0f} ms old on arrival, which delays every stop")
        if self.role != BODY and not len(delays):
            warn(f"{self.topic}: no stamps, so the order of arrival stands in for them")
        if self.role != BODY and self.qos == "best effort" and not allows_large_buffer():
            warn(f"{self.topic}: best effort QoS loses large images; {cure()}")


def _suggest_profile(report: Findings) -> None:
    path = shlex.quote(str(resource("config/fastdds.xml")))
    names = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
    exports = "\n".join(f"export {name}={path}" for name in names)
    step = ("So that Fast DDS loses no images, start the driver after", exports)
    if step not in report.next_steps:
        report.next_steps.append(step)
