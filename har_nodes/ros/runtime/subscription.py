"""A subscription that suits its publishers and never works through a queue."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message


class NewestOnly:
    """Calls `callback(message, dropped)` with the newest message, and how many it skipped.

    A reliable subscriber hears nothing from a best-effort publisher, and a best-effort one loses
    large messages. So this is reliable for as long as every publisher is; see `match`.
    """

    def __init__(
        self,
        node: Node,
        message_type: Any,
        topic: str,
        callback: Callable[[Any, int], None],
        backlog: int,
        wanted: Callable[[], bool] | None = None,
        newest: bool = True,
    ) -> None:
        self.newest = newest  # without it, every message is passed on in turn
        self.topic = node.resolve_topic_name(topic)
        self._node, self._type, self._callback = node, message_type, callback
        self._backlog, self._wanted = backlog, wanted
        self._subscription: Any = None
        self.match()

    def match(self) -> None:
        """Subscribe anew if the publishers have changed, and not at all while not wanted."""
        if self._wanted and not self._wanted():
            self._unsubscribe()
            return
        offers = self._node.get_publishers_info_by_topic(self.topic)
        kinds = {each.qos_profile.reliability for each in offers}
        lossy = ReliabilityPolicy.BEST_EFFORT
        if offers or not self._subscription:
            self._subscribe(lossy if lossy in kinds else ReliabilityPolicy.RELIABLE)

    @property
    def is_best_effort(self) -> bool:
        lossy = ReliabilityPolicy.BEST_EFFORT
        return bool(self._subscription) and self._subscription.qos_profile.reliability == lossy

    def _unsubscribe(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        if self._subscription and self._subscription.qos_profile.reliability == reliability:
            return
        self._unsubscribe()
        self._subscription = self._node.create_subscription(
            self._type,
            self.topic,
            self._take,
            QoSProfile(depth=self._backlog, reliability=reliability),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def _take(self, message: Any) -> None:
        dropped, newest, most = 0, None, self._backlog if self.newest else 0
        handle = self._subscription.handle
        with handle:
            while dropped < most and (taken := handle.take_message(self._type, True)):
                dropped, newest = dropped + 1, taken[0]
        self._callback(deserialize_message(newest, self._type) if newest else message, dropped)
