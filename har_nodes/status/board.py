"""The latest news of a cell, and how old it is. One thread writes; any may read."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypedDict

from har_nodes.core.people import PeopleFrame
from har_nodes.core.safety_state import SafetyFrame
from har_nodes.pipeline.camera import BRIDGE, CLASSIFIER, STAGES
from har_nodes.status.advice import ADVICE, NO_SIGNAL, plainly

FRESH = 0.5  # seconds for which a decision, or where people are, may be shown
_REPORTS_FRESH = 3.0  # the same for a node's diagnostics, which come once a second
_CAMERA_NODES = list(dict.fromkeys([BRIDGE, *(stage.node for stage in STAGES)]))
_LEVELS = ("ok", "warning", "error")


@dataclass(frozen=True)
class NodeReport:
    """One node's diagnostics."""

    heard: float
    level: int  # 0 is good, 1 a warning and 2 an error
    message: str
    values: Mapping[str, str]


class HealthLine(TypedDict):
    name: str
    level: str
    text: str


class Summary(TypedDict):
    state: str  # STOP, SLOW, RUN or NO SIGNAL
    headline: str
    reason: str
    advice: str
    latched: bool
    alerts: tuple[str, ...]
    age: float  # seconds since the decision was heard


class Board:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._decision: tuple[float, SafetyFrame] | None = None
        self._people: tuple[float, PeopleFrame] | None = None
        self._reports: dict[str, NodeReport] = {}

    def hear_decision(self, frame: SafetyFrame) -> None:
        self._decision = self._clock(), frame

    def hear_people(self, frame: PeopleFrame) -> None:
        self._people = self._clock(), frame

    def hear_report(self, node: str, level: int, message: str, values: Mapping[str, str]) -> None:
        """`node` is relative to the cell's namespace, such as left/kinect_bridge."""
        self._reports[node] = NodeReport(self._clock(), min(level, 2), message, values)

    @property
    def decision(self) -> SafetyFrame | None:
        heard = self._decision
        return heard[1] if heard and self._clock() - heard[0] < FRESH else None

    @property
    def people(self) -> PeopleFrame | None:
        heard = self._people
        return heard[1] if heard and self._clock() - heard[0] < FRESH else None

    def value(self, node: str, key: str) -> str:
        """What a node last said under this key in its diagnostics, if anything."""
        report = self._reports.get(node)
        return report.values.get(key, "") if report else ""

    def summary(self) -> Summary:
        heard = self._decision
        if not heard or (age := self._clock() - heard[0]) >= FRESH:
            silent = "The safety supervisor does not answer."
            return Summary(
                state="NO SIGNAL",
                headline="NO SIGNAL",
                reason=silent,
                advice=NO_SIGNAL,
                latched=False,
                alerts=(),
                age=0.0,
            )
        frame = heard[1]
        return Summary(
            state=frame.state.name,
            headline=frame.headline,
            reason=plainly(frame.reason),
            advice=ADVICE[frame.cause],
            latched=frame.latched,
            alerts=frame.alerts,
            age=age,
        )

    def health(self) -> list[HealthLine]:
        """A line for each camera, and one for each other node that reports a problem."""
        cameras: dict[str, dict[str, NodeReport]] = defaultdict(dict)
        others = []
        for name, report in sorted(self._reports.copy().items()):
            camera, _, node = name.rpartition("/")
            if node in _CAMERA_NODES:
                cameras[camera][node] = report
            elif report.level and self._clock() - report.heard < _REPORTS_FRESH:
                title = name.replace("_", " ").capitalize()
                others.append(
                    HealthLine(name=title, level=_LEVELS[report.level], text=report.message)
                )
        return [*(self._camera(name, nodes) for name, nodes in cameras.items()), *others]

    def _camera(self, name: str, nodes: Mapping[str, NodeReport]) -> HealthLine:
        title = f"Camera {name}".strip()
        # In the order of the chain, since the first node that fails silences those after it.
        chain = [(node, nodes[node]) for node in _CAMERA_NODES if node in nodes]
        for node, report in chain:
            if self._clock() - report.heard >= _REPORTS_FRESH:
                text = f"its {node} is overloaded or has ended"
                return HealthLine(name=title, level="error", text=text)
        worst = max((report for _, report in chain), key=lambda report: report.level)
        rate = nodes.get(CLASSIFIER, chain[-1][1]).values.get("rate_hz", "?")
        text = worst.message if worst.level else f"working, at {rate} frames a second"
        return HealthLine(name=title, level=_LEVELS[worst.level], text=text)
