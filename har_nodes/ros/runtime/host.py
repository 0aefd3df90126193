"""A process that runs one node or several, and ends cleanly."""

import inspect
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from har_nodes.core.errors import InputError
from har_nodes.ros.runtime.fastdds import enlarge_shared_memory
from har_nodes.ros.runtime.spare_time import SpareTime
from har_nodes.ros.runtime.watchdog import Watchdog

if TYPE_CHECKING:
    from har_nodes.ros.runtime.node import HarNode

N = TypeVar("N", bound="HarNode")
Listener = Callable[[Any], object]

IMAGE_SENDERS = {"kinect_bridge", "replay", "visualizer"}


class Host:
    """Runs its nodes on one thread, and passes frames between them with no serialization.

    rclpy has no intra-process transport, so the host provides one. A `watched` host ends the
    whole process if it hangs, at any time from here to the end of `run`.
    """

    def __init__(
        self,
        ros_args: Sequence[str] | None = None,
        sends_images: bool = False,
        watched: bool = False,
    ) -> None:
        self.watchdog = Watchdog(enabled=watched)
        self.watchdog.feed()
        if sends_images:
            enlarge_shared_memory()
        # Signals are ours, so that a node can still publish as it closes.
        rclpy.init(args=ros_args, signal_handler_options=SignalHandlerOptions.NO)
        self.executor = _executor()
        self.nodes: list[HarNode] = []
        self.spare_time = SpareTime()
        self.finished = threading.Event()
        self._error: BaseException | None = None
        self._listeners: dict[str, list[Listener]] = {}
        self._followers: dict[str, list[Listener]] = defaultdict(list)

    def add(self, kind: type[N], parameters: Mapping[str, Any] | None = None, **options: Any) -> N:
        """Make a node of the class `kind`. `options` are those of rclpy's Node."""
        overrides = [Parameter(name, value=value) for name, value in (parameters or {}).items()]
        try:
            node = kind(host=self, parameter_overrides=overrides, **options)
        except InputError as error:
            raise InputError(f"{kind.NAME}: {error}") from None
        self.nodes.append(node)
        self.watchdog.feed()
        return node

    def offer(self, topic: str) -> list[Listener]:
        """Say that `topic` is made in this process; returns its listeners, now and later."""
        return self._listeners.setdefault(topic, [])

    def makes(self, topic: str) -> bool:
        return topic in self._listeners

    def attach(self, topic: str, listener: Listener) -> bool:
        """Listen to `topic` directly, if it is made in this process."""
        if topic in self._listeners:
            # Downstream nodes are called first, so that each gets a frame before it gets the
            # results that an earlier node computes from that frame.
            self._listeners[topic].insert(0, listener)
        return topic in self._listeners

    def follow(self, topic: str, listener: Listener) -> None:
        """Call `listener` as soon as a node here announces on `topic`, before the next frame."""
        self._followers[topic].append(listener)

    def announce(self, topic: str, message: Any) -> None:
        for listener in self._followers[topic]:
            listener(message)

    def finish(self, error: BaseException | None = None) -> None:
        """End `run`, from any thread, making it raise `error` if there is one."""
        self._error = self._error or error
        self.finished.set()

    def run(self) -> None:
        """Run until Ctrl-C, SIGTERM, a closed terminal or `finish`."""
        endings = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            endings.append(signal.SIGHUP)
        for number in endings:
            signal.signal(number, lambda *_: self.finish())
        for node in self.nodes:
            node.attach()
        # rclpy has `inspect` find each log line's caller, and its first search reads the path of
        # every module. In the middle of a run, that pause could stop the robot.
        inspect.getframeinfo(sys._getframe())
        for node in self.nodes:
            node.connect()
            self.executor.add_node(node)
        if self.watchdog.limit:
            # A clock of its own, since rclpy warns when a node's clock has eight timers.
            clock, watchdog = Clock(clock_type=ClockType.STEADY_TIME), self.watchdog
            self.nodes[0].create_timer(watchdog.period, lambda: watchdog.feed(), clock=clock)
        worker = threading.Thread(target=self._spin, daemon=True)
        worker.start()
        self.finished.wait()
        for number in endings:  # a second signal must not cut the shutdown short
            signal.signal(number, signal.SIG_IGN)
        self.executor.shutdown()
        worker.join()
        for node in self.nodes:
            node.close()
        self.watchdog.expect_end()
        for node in self.nodes:
            node.destroy_node()
        rclpy.shutdown()
        self.watchdog.stop()
        if self._error:
            raise self._error

    def _spin(self) -> None:
        try:
            # With no timeout at all, the first releases of EventsExecutor spin on an overflow.
            while not self.finished.is_set():
                self.executor.spin_until_future_complete(Future(), timeout_sec=3600.0)
        except BaseException as error:
            self.finish(None if self.finished.is_set() else error)


def _executor() -> Any:
    try:
        from rclpy.experimental import EventsExecutor  # less delay and CPU; not on Humble
    except ImportError:
        return SingleThreadedExecutor()
    return EventsExecutor()


def spin(kind: type["HarNode"]) -> None:
    """The `main` of a node's executable."""
    try:
        # A replay may spend minutes in one step, as it unpacks a large bag.
        host = Host(sends_images=kind.NAME in IMAGE_SENDERS, watched=kind.NAME != "replay")
        host.add(kind)
        host.run()
    except InputError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:  # while starting
        pass
