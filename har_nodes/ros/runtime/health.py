"""What a node tells /diagnostics and its log: rate, latency, people, drops and problems."""

import time
from collections.abc import Iterator

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

_LOG_PERIOD = 5.0  # seconds between log lines about one problem
_HARDWARE_ID = "rgbd_har"


def reports_in(
    message: DiagnosticArray, namespace: str
) -> Iterator[tuple[str, DiagnosticStatus, dict[str, str]]]:
    """For each of our nodes under `namespace`: its name from there, its status and its values."""
    prefix = namespace.rstrip("/") + "/"
    for status in message.status:
        if status.hardware_id == _HARDWARE_ID and status.name.startswith(prefix):
            yield status.name.removeprefix(prefix), status, {v.key: v.value for v in status.values}


class Health:
    """A node's status. `values` holds whatever else the node wants shown."""

    def __init__(self, node: Node) -> None:
        self.values: dict[str, object] = {}
        self.frames = 0
        self.dropped = 0  # a newer frame was waiting
        self.refused = 0  # bad input
        self.people = 0
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._problems: dict[str, tuple[bytes, str]] = {}
        self._unseen: dict[str, tuple[bytes, str]] = {}  # so that a brief problem is shown too
        self._logged: dict[str, tuple[float, str]] = {}
        self._since = time.monotonic()
        self._recent: list[tuple[float, float]] = []

    def report(self, key: str, text: str, error: bool = True) -> None:
        """Show a problem, as an error or a warning, until `clear(key)`."""
        fresh = key not in self._problems
        level = DiagnosticStatus.ERROR if error else DiagnosticStatus.WARN
        self._problems[key] = self._unseen[key] = level, text
        when, said = self._logged.get(key, (-_LOG_PERIOD, ""))
        if (fresh or text != said) and time.monotonic() - when >= _LOG_PERIOD:
            self._logged[key] = time.monotonic(), text
            if error:
                self._node.get_logger().error(text)
            else:
                self._node.get_logger().warning(text)

    @property
    def errors(self) -> list[str]:
        return [text for level, text in self._problems.values() if level == DiagnosticStatus.ERROR]

    def clear(self, key: str) -> None:
        self._problems.pop(key, None)

    def count(self, latency: float, work: float) -> None:
        """Note a finished frame: seconds since its stamp, and seconds spent on it."""
        self.frames += 1
        self._recent.append((latency, work))

    def publish(self) -> None:
        now = time.monotonic()
        recent, period, self._recent, self._since = self._recent, now - self._since, [], now
        problems, self._unseen = {**self._unseen, **self._problems}.values(), {}
        latency, work = np.mean(recent or [(0, 0)], axis=0)
        values = {
            "rate_hz": f"{len(recent) / period:.1f}",
            "latency_ms": f"{latency * 1e3:.1f}",
            "work_ms": f"{work * 1e3:.2f}",
            "people": self.people,
            "frames": self.frames,
            "dropped": self.dropped,
            "refused": self.refused,
            **self.values,
        }
        status = DiagnosticStatus(
            level=max((level for level, _ in problems), default=DiagnosticStatus.OK),
            name=f"{self._node.get_namespace().rstrip('/')}/{self._node.get_name()}",
            message="; ".join(text for _, text in problems) or "ok",
            hardware_id=_HARDWARE_ID,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
