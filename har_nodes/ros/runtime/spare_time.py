"""Shares out the CPU time that a process has left, among work that can take turns."""

import math
import time
from pathlib import Path

LOAD = 0.8  # of one core, which is all that the nodes of a process have; past it, frames queue
_PERIOD = 0.25  # seconds over which the other work is measured
_LEAST = 1e-6  # seconds, since a budget of 0 means no limit


class SpareTime:
    """`each` is the seconds that one job may take, if as many keep coming as of late."""

    def __init__(self) -> None:
        self.each = math.inf
        self._start()

    def spend(self, seconds: float) -> None:
        """Note the CPU time of a job that has just ended, on the thread of all the other work."""
        self._jobs += 1
        self._spent += seconds
        if (elapsed := time.monotonic() - self._since) >= _PERIOD:
            available = elapsed - max(_held_up() - self._held_up, 0)
            other = max(time.thread_time() - self._cpu - self._spent, 0)
            self.each = max((LOAD * available - other) / self._jobs, _LEAST)
            self._start()

    def _start(self) -> None:
        self._since, self._cpu, self._held_up = time.monotonic(), time.thread_time(), _held_up()
        self._jobs, self._spent = 0, 0.0


def _held_up() -> float:
    """The seconds for which this thread has waited for a core, if the kernel counts them."""
    try:
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    except OSError:
        return 0.0
