"""Hears a cell for an operator, and carries their requests to its supervisor."""

import time
from concurrent.futures import Future
from concurrent.futures import TimeoutError as Late
from functools import partial
from queue import SimpleQueue
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from std_srvs.srv import Trigger

from har_nodes.core.errors import InputError
from har_nodes.ros.runtime.health import reports_in
from har_nodes.ros.runtime.node import HarNode
from har_nodes.ros.topics.safety import SAFETY
from har_nodes.status.advice import ACTIONS
from har_nodes.status.board import Board

_PATIENCE = 3.0  # seconds for the supervisor's answer
_PROMPT = 0.5  # seconds after which a request that has not been sent is dropped


class OperatorLink(HarNode):
    NAME = "operator_link"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.board = Board()
        self.listen(SAFETY, self.board.hear_decision, optional=True)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._hear_reports, 100)
        self._callers = {name: self.create_client(Trigger, f"safety/{name}") for name in ACTIONS}
        self._requests: SimpleQueue[tuple[str, float, Future[tuple[bool, str]]]] = SimpleQueue()
        self.create_timer(0.1, self._send_requests, clock=self.steady_clock)

    @property
    def can_ask(self) -> bool:
        return all(caller.service_is_ready() for caller in self._callers.values())

    def ask(self, action: str) -> tuple[bool, str]:
        """Whether the supervisor did it, and what it did or why not. For any thread but ROS's."""
        answer: Future[tuple[bool, str]] = Future()
        self._requests.put((action, time.monotonic(), answer))
        try:
            return answer.result(_PATIENCE)
        except Late:
            raise InputError("the safety supervisor gave no answer") from None

    def _send_requests(self) -> None:
        while not self._requests.empty():
            action, asked, answer = self._requests.get()
            # A supervisor that is frozen now would act on the request whenever it woke up.
            if self.board.decision and self.can_ask and time.monotonic() - asked < _PROMPT:
                call = self._callers[action].call_async(Trigger.Request())
                call.add_done_callback(partial(self._pass_on, answer))
            else:
                answer.set_result((False, "the safety supervisor does not answer"))

    @staticmethod
    def _pass_on(answer: Future[tuple[bool, str]], call: Any) -> None:
        answer.set_result((call.result().success, call.result().message))

    def _hear_reports(self, message: DiagnosticArray) -> None:
        for node, status, values in reports_in(message, self.get_namespace()):
            self.board.hear_report(node, ord(status.level), status.message, values)
