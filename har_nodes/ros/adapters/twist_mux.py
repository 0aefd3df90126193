"""twist_mux: a lock, and a zero velocity, since a lock alone only stops passing commands on."""

from dataclasses import dataclass

from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import Header

from har_nodes.core.safety_state import SafetyFrame, State
from har_nodes.core.settings import Settings, setting
from har_nodes.ros.adapters.base import Adapter, Topic

_PLAIN, _STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"


@dataclass(frozen=True)
class TwistMuxSettings(Settings):
    lock_topic: str = setting("safety/lock", "A lock of twist_mux, above every other input.")
    velocity_topic: str = setting("safety/cmd_vel", "An input with that lock's priority.")


class TwistMux(Adapter):
    SETTINGS = TwistMuxSettings

    def __init__(self, node: Node, settings: TwistMuxSettings) -> None:
        #: twist_mux cannot slow a robot, so SLOW locks it unless this adapter does that.
        self.slower: Adapter | None = None
        self._node = node
        validate_topic_name(settings.velocity_topic)
        self._velocity_topic = node.resolve_topic_name(settings.velocity_topic)
        self._lock = Topic(node, "std_msgs/msg/Bool", settings.lock_topic)
        self._velocity: Topic | None = None
        self._stamped = False
        self.links = [self._lock]

    def apply(self, decision: SafetyFrame) -> None:
        locked = decision.state == State.STOP or (
            decision.state == State.SLOW and (self.slower is None or bool(self.slower.problem))
        )
        self._lock.send(data=locked)
        velocity = self._velocity or self._advertise()
        if locked and velocity and self._stamped:
            now = self._node.get_clock().now().to_msg()  # controllers ignore an old command
            velocity.send(header=Header(stamp=now))
        elif locked and velocity:
            velocity.send()

    @property
    def problem(self) -> str:
        unheard = "" if self._velocity else f"nothing subscribes to {self._velocity_topic}"
        return "; ".join(filter(None, (super().problem, unheard)))

    def _advertise(self) -> Topic | None:
        """Publish whichever type twist_mux takes; that depends on its version and settings."""
        for each in self._node.get_subscriptions_info_by_topic(self._velocity_topic):
            if each.topic_type in (_PLAIN, _STAMPED):
                self._stamped = each.topic_type == _STAMPED
                self._velocity = Topic(self._node, each.topic_type, self._velocity_topic)
                self.links.append(self._velocity)
                break
        return self._velocity
