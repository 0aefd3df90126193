"""Universal Robots: the speed slider, which refuses 0, and the dashboard's pause for a stop.

The driver's dashboard node serves one call at a time, and answers `pause` and `play` only once
the program has changed state, which may take 30 s. The slider is another node's service.
"""

import math
import time
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from har_nodes.core.safety_state import SafetyFrame, State
from har_nodes.core.settings import Settings, setting
from har_nodes.ros.adapters.base import CRAWL, Adapter, OnReply, ServiceClient, sibling

_STEPS = 20  # of the slider, rounded down, so that a ramp takes few calls
_REPEAT = 0.5  # seconds between repeats of a limit, which the pendant or a restart can undo
_DASHBOARD_TIMEOUT = 60.0  # seconds: the driver waits 30 for the state, and 20 for the robot
_STATE_WAIT = 0.8  # seconds to wait for the program's state, before pausing without it
_DISCOVERY = 2.5  # seconds to wait once the dashboard is found: DDS can lose a first reply
_PRESS_PLAY = "the program was paused while its state was not known; press play on the pendant"


@dataclass(frozen=True)
class UniversalRobotsSettings(Settings):
    slider_service: str = setting("/io_and_status_controller/set_speed_slider", "Sets the speed.")
    pause_service: str = setting(
        "/dashboard_client/pause", "Pauses the program. program_state and stop lie beside it."
    )
    resume_service: str = setting(
        "/dashboard_client/play",
        "Resumes a program that we paused; /dashboard_client/resume on PolyScope X. "
        "Empty leaves that to an operator.",
    )
    full_speed: float = setting(1.0, "Where the slider stands in RUN.", (CRAWL, 1))


class Dashboard:
    """Pauses the program, and resumes it only if it was seen playing just before that pause.

    A successful `pause` proves nothing: the driver only checks that the program ends up paused.
    """

    def __init__(self, node: Node, settings: UniversalRobotsSettings) -> None:
        def client(name: str, on_reply: OnReply) -> ServiceClient:
            return ServiceClient(node, "std_srvs/srv/Trigger", name, on_reply, _DASHBOARD_TIMEOUT)

        pause, resume = settings.pause_service, settings.resume_service
        self._pause = client(pause, self._on_pause)
        self._stop = client(sibling(pause, "stop"), self._on_stop)
        self._resume = client(resume, self._on_resume) if resume else None
        kind = "ur_dashboard_msgs/srv/GetProgramState"
        self._query = ServiceClient(node, kind, sibling(pause, "program_state"), self._on_state)
        self._commands = [each for each in (self._pause, self._stop, self._resume) if each]
        self.links = [*self._commands, self._query]
        self._halt = False
        self._paused_by_us = False
        #: Whether the program was paused with its state unknown, so that we must not resume it.
        self.awaits_operator = False
        self._state_before_pause = ""  # empty if it is not known
        self._next_query = 0.0
        self._last_absent = time.monotonic()  # when the dashboard was last not there
        self._pause_anyway = math.inf  # when to stop waiting for the state

    @property
    def interrupted(self) -> bool:
        """Whether a pause of ours is under way, in force, or still being lifted."""
        return self._paused_by_us or any(each.busy for each in self._commands)

    def update(self, halt: bool) -> None:
        """Ask for the program's state when that is due; `_on_state` then pauses or resumes it."""
        now = time.monotonic()
        if halt != self._halt:
            self._halt, self._next_query, self._pause_anyway = halt, now, now + _STATE_WAIT
        if not self._pause.ready:
            self._last_absent = now
        if self._pause.busy:
            self._pause_anyway = now + _STATE_WAIT
        if not halt:
            for each in (self._pause, self._stop) if self._paused_by_us else self.links:
                if not each.busy:
                    each.clear_failure()
        elif self._resume and self._resume.busy:
            self._pause.call()  # it waits in the dashboard's queue, even if we exit meanwhile
        if now < self._next_query or any(each.busy for each in self._commands):
            return
        self._state_before_pause = ""
        watching = halt or self._paused_by_us or self.awaits_operator
        if watching and self._query.ready and not self._query.busy:
            self._next_query = now + _REPEAT
            self._query.call()
        if halt and now > max(self._pause_anyway, self._last_absent + _DISCOVERY):
            self._pause_anyway = now + _STATE_WAIT
            self._pause.call()

    def _on_state(self, _: object, response: Any, success: bool) -> None:
        self._pause_anyway = time.monotonic() + _REPEAT + _STATE_WAIT
        state = response.state.state if success else ""
        if state != "PAUSED":
            if state:
                self._paused_by_us = self.awaits_operator = False  # someone played or stopped it
            if self._halt:
                self._state_before_pause = state
                self._pause.call()
        elif self._paused_by_us and self._resume and not (self._halt or self._pause.busy):
            self._resume.call()

    def _on_pause(self, _: object, __: object, success: bool) -> None:
        before, self._state_before_pause = self._state_before_pause, ""
        if success and before == "PLAYING":
            self._paused_by_us = True
        elif success and not before and not self._paused_by_us:
            self.awaits_operator = True
        elif not success and before and self._halt:
            # In the driver's headless mode, a moving arm is reported STOPPED and cannot be paused.
            self._stop.call()

    def _on_stop(self, _: object, __: object, success: bool) -> None:
        if success:
            self._pause.clear_failure()

    def _on_resume(self, _: object, __: object, success: bool) -> None:
        if success and self._resume:
            self._paused_by_us = self._pause.called > self._resume.called  # one is queued behind it
            self._next_query = 0.0


class UniversalRobots(Adapter):
    SETTINGS = UniversalRobotsSettings

    def __init__(self, node: Node, settings: UniversalRobotsSettings) -> None:
        kind = "ur_msgs/srv/SetSpeedSliderFraction"
        self._slider = ServiceClient(node, kind, settings.slider_service, self._on_slider)
        self._dashboard = Dashboard(node, settings)
        self._full_speed = settings.full_speed
        self._position = math.inf  # of the slider, as last confirmed
        self.links = [self._slider, *self._dashboard.links]

    def apply(self, decision: SafetyFrame) -> None:
        limited = decision.state != State.RUN
        self._dashboard.update(
            halt=decision.state == State.STOP or (limited and bool(self._slider.problem))
        )
        # `play` cannot be called back, so the arm wakes at a crawl: someone may be near by then.
        scale = 0.0 if self._dashboard.interrupted else decision.speed_scale
        wanted = max(self._full_speed * math.floor(scale * _STEPS) / _STEPS, CRAWL)
        repeat = limited and time.monotonic() - self._slider.called > _REPEAT
        if (self._position != wanted or repeat) and not self._slider.busy:
            self._position = math.inf
            self._slider.call(speed_slider_fraction=wanted)

    @property
    def problem(self) -> str:
        waiting = _PRESS_PLAY if self._dashboard.awaits_operator else ""
        return "; ".join(filter(None, (super().problem, waiting)))

    def _on_slider(self, request: Any, _: object, success: bool) -> None:
        if success:
            self._position = request.speed_slider_fraction
