"""What every node has: parameters, diagnostics, and frames in and out."""

import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import String

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.core.settings import Settings
from har_nodes.ros.runtime import parameters
from har_nodes.ros.runtime.health import Health
from har_nodes.ros.runtime.host import Host, Listener, spin
from har_nodes.ros.runtime.subscription import NewestOnly
from har_nodes.ros.topics.base import LATCHED, RECIPE_TOPIC, Channel, new

if TYPE_CHECKING:
    from har_nodes.recognition.model import Recipe

__all__ = ["HarNode", "Output", "spin"]

T = TypeVar("T")

_CHORE_PERIOD = 0.5  # seconds; diagnostics go at every other round
_SILENCE = 3.0  # seconds without a frame before the node says so


class Output:
    """Call it with a frame: nodes in this process get that frame, and others a message."""

    def __init__(self, node: "HarNode", channel: Channel[Any], topic: str) -> None:
        self.publisher = node.create_publisher(channel.message_type, topic, channel.history)
        self._encode = channel.encode
        self._local = node.host.offer(node.resolve_topic_name(topic))

    @property
    def heard(self) -> bool:
        """Whether anybody listens."""
        return bool(self._local or self.publisher.get_subscription_count())

    def __call__(self, frame: Any) -> None:
        # Other processes come first, so that the supervisor does not wait for the later stages.
        if self.publisher.get_subscription_count():
            self.publisher.publish(self._encode(frame, new))
        for listener in self._local:
            listener(frame)


class HarNode(Node):
    """Base of the nodes. A subclass names itself and its settings, then listens and advertises."""

    NAME: ClassVar[str]
    SETTINGS: ClassVar[type[Settings]] = Settings
    #: Parameters that can be set while the node runs; see `reconfigure`.
    LIVE: ClassVar[tuple[str, ...]] = ()

    def __init__(self, host: Host, **options: Any) -> None:
        super().__init__(self.NAME, **options)
        self.host = host
        #: For timers that a paused /clock must not halt.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.settings: Any = parameters.declare(self, self.SETTINGS, self.LIVE)
        self.health = Health(self)
        self._listeners: list[tuple[str, Listener, Callable[[Listener], object]]] = []
        #: Called twice a second. They share a timer, since waking is most of an idle node's cost.
        self.chores: list[Callable[[], None]] = []
        self._heard: dict[str, float] = {}  # when each needed topic last gave a frame
        self.add_on_set_parameters_callback(self._set_parameters)
        self._rounds = count(1)
        self.create_timer(_CHORE_PERIOD, self._keep_up, clock=self.steady_clock)

    def advertise(self, channel: Channel[T], topic: str | None = None) -> Output:
        return Output(self, channel, topic or channel.topic)

    def listen(
        self,
        channel: Channel[T],
        callback: Callable[[T], object],
        topic: str | None = None,
        optional: bool = False,
        wanted: Callable[[], bool] | None = None,
        newest: bool = True,
    ) -> None:
        """Call `callback` with each frame; with `newest`, not those that a newer one has overtaken.

        An `optional` topic may be silent, and does not count toward the node's rate. Other
        processes send a topic only while `wanted()` is true.
        """
        name = self.resolve_topic_name(topic or channel.topic)
        subscribe = partial(self._subscribe_plainly, channel, name, wanted, newest)
        self.listen_with(name, callback, subscribe, optional)

    def listen_with(
        self,
        topic: str,
        callback: Listener,
        subscribe: Callable[[Listener], object],
        optional: bool = False,
    ) -> None:
        """As `listen`, but frames from other processes come by way of `subscribe(listener)`."""
        name = self.resolve_topic_name(topic)
        if not optional:
            self.expect(name)
        handle = partial(self.handle_frame, name, callback)
        self._listeners.append((name, handle, subscribe))

    def expect(self, name: str) -> None:
        """Count the frames that `handle_frame` gets under this name, and warn if they stop."""
        self._heard[name] = time.monotonic()

    def attach(self) -> None:
        """Listen to what this process makes. The host calls this once all nodes have advertised."""
        self._listeners = [each for each in self._listeners if not self.host.attach(*each[:2])]

    def connect(self) -> None:
        """Listen to other processes. By now each output knows whether it is heard in this one."""
        for _, handle, subscribe in self._listeners:
            subscribe(handle)

    def guard(self, key: str, function: Callable[[Any], object], argument: Any) -> bool:
        """Call `function(argument)`; if it fails, report why under `key` and return False."""
        try:
            function(argument)
        except InputError as error:
            cause = str(error)
        except Exception as error:  # a node outlives a bad message
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=30.0)
            cause = f"{type(error).__name__}: {error}"
        else:
            self.health.clear(key)
            return True
        self.health.refused += 1
        self.health.report(key, f"{key}: {cause}")
        return False

    def handle_frame(self, topic: str, callback: Callable[[Any], object], frame: Any) -> None:
        """Guard and count one frame's work."""
        began = time.monotonic()
        done = self.guard(topic, callback, frame)
        self.host.watchdog.feed_if_due()
        if topic in self._heard:
            self._heard[topic] = began
            if done:
                stamp = getattr(frame, "stamp", None)
                age = 0 if stamp is None else self.get_clock().now().nanoseconds - stamp
                self.health.count(age / SECOND, time.monotonic() - began)
                if (people := getattr(frame, "tracks", None)) is not None:
                    self.health.people = len(people)

    def follow_recipe(self, callback: Callable[["Recipe"], object]) -> None:
        """Call `callback` with the starter's recipe now, and with each other one announced."""
        from har_nodes.recognition.model import Recipe, load_model

        current = load_model(None).recipe
        callback(current)

        def adopt(message: String) -> None:
            nonlocal current
            recipe = Recipe.from_json(message.data)
            if recipe.kind != current.kind:
                callback(recipe)
                current = recipe

        follow = partial(self.guard, RECIPE_TOPIC, adopt)
        self.host.follow(self.resolve_topic_name(RECIPE_TOPIC), follow)
        self.create_subscription(String, RECIPE_TOPIC, lambda message: follow(message), LATCHED)

    def reconfigure(self, settings: Any) -> None:
        """Take on new values of the `LIVE` parameters, or raise InputError to refuse them."""

    def close(self) -> None:
        """Called once before shutdown, while the node can still publish."""

    def _subscribe_plainly(
        self,
        channel: Channel[Any],
        topic: str,
        wanted: Callable[[], bool] | None,
        newest: bool,
        handle: Listener,
    ) -> None:
        def receive(message: Any, dropped: int) -> None:
            self.health.dropped += dropped
            self.guard(f"{topic} message", lambda each: handle(channel.decode(each)), message)

        kind, backlog = channel.message_type, channel.backlog
        self.chores.append(NewestOnly(self, kind, topic, receive, backlog, wanted, newest).match)

    def _set_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            if live := {each.name: each.value for each in changes if each.name in self.LIVE}:
                settings = replace(self.settings, **live)
                self.reconfigure(settings)
                self.settings = settings
        except InputError as error:
            self.get_logger().warning(f"refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _keep_up(self) -> None:
        for chore in self.chores:
            chore()
        if next(self._rounds) % 2 == 0:
            self._report()

    def _report(self) -> None:
        now = time.monotonic()
        silent = [topic for topic, heard in self._heard.items() if now - heard > _SILENCE]
        if silent:
            self.health.people = 0
            self.health.report("silence", f"no frames on {', '.join(silent)}", error=False)
        else:
            self.health.clear("silence")
        self.health.publish()
