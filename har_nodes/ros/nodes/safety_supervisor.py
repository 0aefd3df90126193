"""activities, skeletons/raw and silhouettes → safety/state, people and the robot's adapters.

It needs a process of its own: a stage that hung on the same thread would hold up its stop.
"""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import ReliabilityPolicy
from std_srvs.srv import SetBool, Trigger

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.core.robot import read_robot
from har_nodes.core.safety_state import Cause, SafetyFrame, State, without_figures
from har_nodes.pipeline.cell import PERIOD, CellChain
from har_nodes.ros.adapters import make_adapters
from har_nodes.ros.runtime.fastdds import avoid_shared_memory
from har_nodes.ros.runtime.node import HarNode, spin
from har_nodes.ros.runtime.people_outputs import PeopleOutputs
from har_nodes.ros.runtime.state_store import StateStore, state_folder
from har_nodes.ros.runtime.subscription import NewestOnly
from har_nodes.ros.runtime.tf import follow_transforms
from har_nodes.ros.topics.base import ACTIVITIES, FRAME_DONE, RAW_SKELETONS, Channel
from har_nodes.ros.topics.depth_sample import DEPTH_SAMPLE
from har_nodes.ros.topics.safety import SAFETY
from har_nodes.ros.topics.silhouettes import SILHOUETTES
from har_nodes.safety.overview import Frame
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.supervisor import STARTING

_DIAGNOSE_EVERY = 0.5  # seconds
_START_UP = 30.0  # seconds for which it is no error that the other nodes have sent nothing yet
_SHUTDOWN_WAIT = 1.0  # seconds that the robot gets to confirm the stop at shutdown
_CHANNELS: dict[str, Channel[Any]] = {
    channel.topic: channel for channel in (ACTIVITIES, RAW_SKELETONS, SILHOUETTES, DEPTH_SAMPLE)
}


class _BestEffort(NewestOnly):
    """On a reliable topic, one lost packet holds up every later frame until it is sent again."""

    def match(self) -> None:
        self._subscribe(ReliabilityPolicy.BEST_EFFORT)


class SafetySupervisor(HarNode):
    NAME = "safety_supervisor"
    SETTINGS = SafetySettings
    settings: SafetySettings

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        settings = self.settings
        robot = read_robot(settings.robot_file)
        transforms = follow_transforms(self, robot)
        self._cell = CellChain(settings, robot, transforms)
        self._supervisor = self._cell.supervisor
        wanted = robot.adapters if settings.adapters else {}
        self._adapters = make_adapters(self, wanted, settings.robot_file)
        self.health.values["adapters"] = " ".join(self._adapters) or "none"
        self._send = self.advertise(SAFETY)
        self._outputs = PeopleOutputs(self, self._supervisor, transforms)
        self._news: int | None = None  # the stamp of the latest frame, until its people are sent
        self._sent = SafetyFrame(0, "", State.STOP, 0.0, math.nan, "starting")
        self._logged: object = None
        self._started = time.monotonic()
        self._heard_in_step: dict[str, Frame] = {}  # in lock-step, until their frame is done
        for topic, source in self._supervisor.sources.items():
            channel = _CHANNELS[source.kind]
            subscribe = partial(self._subscribe, topic, channel)
            self.listen_with(topic, partial(self._observe, topic), subscribe)
        for name, action in (("reset", self.reset), ("confirm_empty", self.confirm_empty)):
            self.create_service(Trigger, f"safety/{name}", partial(self._serve, action))
        for zone in self._supervisor.overview.zones.enabled:
            self.create_service(SetBool, f"safety/zones/{zone}", partial(self._switch, zone))
        self._store: StateStore | None = None
        if not settings.replay:  # a recording must neither meet nor leave a real cell's state
            folder = state_folder(settings, self.get_namespace())
            self._store = StateStore(folder, self._supervisor)
            self.health.values["state_dir"] = folder
        if settings.lock_step:
            if settings.adapters or not settings.replay:
                raise InputError("lock_step has no watchdog: it needs replay, and no adapters")
            self.host.follow(FRAME_DONE, self._step)
            return
        self._watchdog = self._timer(settings.timeout, self._watch)
        self._timer(PERIOD, self._tick)
        self._timer(_DIAGNOSE_EVERY, self._diagnose)

    def close(self) -> None:
        """Stop the robot: some stacks keep the last speed that they were told for ever."""
        if self.settings.lock_step:
            return
        reason = "the supervisor has shut down"
        last = replace(
            self._sent, state=State.STOP, speed_scale=0.0, reason=reason, cause=Cause.SHUT_DOWN
        )
        self._publish(last)
        executor = SingleThreadedExecutor()
        executor.add_node(self)  # for the adapters' replies; `_decide` does nothing by now
        deadline = time.monotonic() + _SHUTDOWN_WAIT
        while any(each.busy for each in self._adapters.values()) and time.monotonic() < deadline:
            executor.spin_once(PERIOD)
            self._publish(last)
        for publisher in self.publishers:
            publisher.wait_for_all_acked(Duration(seconds=PERIOD))
        executor.shutdown()
        if self._store:
            self._store.close()

    def _timer(self, period: float, callback: Callable[[], None]) -> Any:
        return self.create_timer(period, lambda: callback(), clock=self.steady_clock)

    def _times(self) -> tuple[float, int]:
        """The supervisor's `now` and `clock`."""
        return self._now(), self.get_clock().now().nanoseconds

    def _now(self) -> float:
        return self._cell.time if self.settings.lock_step else time.monotonic()

    def _subscribe(self, topic: str, channel: Channel[Any], handle: Callable[[Any], None]) -> None:
        def receive(message: Any, dropped: int) -> None:
            self.health.dropped += dropped
            try:
                frame = channel.decode(message)
            except Exception as error:  # whatever it is, the robot must not run on it
                self.health.refused += 1
                self._supervisor.sources[topic].fault = str(error)
                self._decide()
            else:
                handle(frame)

        _BestEffort(self, channel.message_type, topic, receive, channel.backlog)

    def _observe(self, topic: str, frame: Frame) -> None:
        if self.settings.lock_step:
            self._heard_in_step[topic] = frame
            return
        now, clock = self._times()
        self._cell.observe(topic, frame, now, clock)
        self._news = max(frame.stamp, self._news or 0)
        self._watch()

    def _watch(self) -> None:
        """Decide, and wake up again when the next source would time out."""
        now = self._now()
        left = (each.heard + each.timeout - now for each in self._supervisor.sources.values())
        seconds = min((each for each in left if each > 0), default=self.settings.timeout)
        self._watchdog.timer_period_ns = math.ceil(seconds * SECOND)
        self._watchdog.reset()
        self._decide()

    def _step(self, stamp: int) -> None:
        """Decide on all that came of one replayed frame, exactly as `har supervise` does."""
        heard, self._heard_in_step = self._heard_in_step, {}
        for _, decision in self._cell(stamp, heard):
            self._publish(decision)
        self._news = stamp
        self._tell_people()

    def _tick(self) -> None:
        self._decide(always=True)
        self._tell_people()

    def _tell_people(self) -> None:
        stamp, self._news = self._news, None
        if stamp is not None:
            self.guard("people", partial(self._outputs.publish, self._now()), stamp)

    def _decide(self, always: bool = False) -> None:
        if self.host.finished.is_set() or self.settings.lock_step:
            return
        now, clock = self._times()
        self._cell.confirm_if_due(now)
        decision, sent = self._supervisor.decide(now, clock), self._sent
        changed = (decision.state, decision.latched) != (sent.state, sent.latched)
        if always or changed or decision.speed_scale < sent.speed_scale:
            self._publish(decision)
        if self._store:
            self._store.update(now)

    def _publish(self, decision: SafetyFrame) -> None:
        for alert in decision.alerts:
            if alert not in self._sent.alerts:
                self.get_logger().warning(alert)
        self._sent = decision
        self._send(decision)
        for name, adapter in self._adapters.items():
            self.guard(name, adapter.apply, decision)
        # A stop is logged again when its cause changes, but not for each new figure in it.
        cause = decision.state == State.STOP and without_figures(decision.reason)
        if (decision.state, cause) != self._logged:
            self._logged = decision.state, cause
            self.get_logger().info(f"{decision.state.name}: {decision.reason}")

    def reset(self) -> tuple[bool, str]:
        """Clear the latch, or refuse. Gives whether it worked, and what was done or why not."""
        accepted, message = self._supervisor.reset(self._now())
        self.get_logger().info(f"reset: {message}")
        return accepted, message

    def confirm_empty(self) -> tuple[bool, str]:
        """Take the cell as empty, or refuse, as `reset` does."""
        accepted, message = self._supervisor.confirm_empty(self._now())
        if accepted and self._store:
            self._store.update(self._now(), confirmed=True)
        self.get_logger().info(f"confirm_empty: {message}")
        return accepted, message

    def _serve(self, action: Callable[[], tuple[bool, str]], _: Any, response: Any) -> Any:
        response.success, response.message = action()
        self._decide(always=True)
        return response

    def _switch(self, zone: str, request: Any, response: Any) -> Any:
        self._supervisor.overview.zones.enabled[zone] = request.data
        response.success = True
        response.message = f"zone '{zone}' is switched {'on' if request.data else 'off'}"
        self.get_logger().info(response.message)
        return response

    def _diagnose(self) -> None:
        problems = {f"{name} adapter": each.problem for name, each in self._adapters.items()}
        faults = list(self._supervisor.faults(self._now()))
        early = time.monotonic() - self._started < _START_UP
        starting = early and all(each.startswith(STARTING) for each in faults)
        problems["cannot see"] = "; ".join(faults)
        problems["calibration"] = self._supervisor.overview.disagreement
        problems["state"] = self._store.problem if self._store else ""
        for key, problem in problems.items():
            if problem:
                expected = starting and key == "cannot see"
                self.health.report(key, f"{key}: {problem}", error=not expected)
            else:
                self.health.clear(key)
        sent, people = self._sent, self._supervisor.people
        zones = self._supervisor.overview.zones.enabled
        self.health.people = len(people.seen)
        self.health.values.update(
            state=sent.state.name,
            speed_scale=f"{sent.speed_scale:.2f}",
            reason=sent.reason,
            zones_off=" ".join(name for name, on in zones.items() if not on),
            lost_people=len(people.hidden),
            timeout=f"{self._supervisor.timeout:.2f}",
        )


def main() -> None:
    avoid_shared_memory()
    spin(SafetySupervisor)
