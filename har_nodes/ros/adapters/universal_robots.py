"""Universal Robots: the speed slider, which refuses 0, and the dashboard's pause for a stop."""

import math
import time
from dataclasses import dataclass

from rclpy.node import Node

from har_nodes.core.safety_state import SafetyFrame, State
from har_nodes.core.settings import Settings, setting
from har_nodes.ros.adapters.base import CRAWL, Adapter, Service

_STEPS = 20  # of the slider, rounded down, so that a ramp takes few calls
_INSIST = 1.0  # seconds between repeats of a limit, which the pendant or a restart can undo


@dataclass(frozen=True)
class UniversalRobotsSettings(Settings):
    slider_service: str = setting("/io_and_status_controller/set_speed_slider", "Sets the speed.")
    pause_service: str = setting("/dashboard_client/pause", "Pauses the program.")
    resume_service: str = setting(
        "/dashboard_client/play",
        "Resumes a program that we paused; /dashboard_client/resume on PolyScope X. "
        "Empty leaves that to an operator.",
    )
    full_speed: float = setting(1.0, "Where the slider stands in RUN.", (CRAWL, 1))


class UniversalRobots(Adapter):
    SETTINGS = UniversalRobotsSettings

    def __init__(self, node: Node, settings: UniversalRobotsSettings) -> None:
        trigger, resume = "std_srvs/srv/Trigger", settings.resume_service
        self._slider = Service(node, "ur_msgs/srv/SetSpeedSliderFraction", settings.slider_service)
        self._pause = Service(node, trigger, settings.pause_service)
        self._resume = Service(node, trigger, resume) if resume else None
        self._full_speed = settings.full_speed
        self._paused = False  # by us: a program that someone else halted is not ours to start
        self._holding = False  # this stop has been confirmed
        self.links = [link for link in (self._slider, self._pause, self._resume) if link]

    def apply(self, decision: SafetyFrame) -> None:
        self._take_replies()
        now = time.monotonic()
        wanted = max(self._full_speed * math.floor(decision.speed_scale * _STEPS) / _STEPS, CRAWL)
        limited = decision.state != State.RUN
        slider = self._slider.granted.speed_slider_fraction if self._slider.granted else math.inf

        if decision.state == State.STOP or (limited and self._slider.problem):
            if not self._holding or now - self._pause.called > _INSIST:
                self._pause.call()
        else:
            self._holding = False
            self._pause.forgive()
            if self._resume and self._paused and slider <= wanted and not self._pause.busy:
                self._resume.call()
        if slider != wanted or (limited and now - self._slider.called > _INSIST):
            self._slider.call(speed_slider_fraction=wanted)

    @property
    def busy(self) -> bool:
        return self._pause.busy or self._slider.busy or bool(self._resume and self._resume.busy)

    def _take_replies(self) -> None:
        self._slider.poll()
        if self._pause.poll():
            self._paused = self._holding = True
        elif self._holding and self._pause.refused:
            self._pause.forgive()  # it is paused already
        if self._resume and self._resume.poll():
            self._paused = self._holding = False
