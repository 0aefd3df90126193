"""Ends a process that hangs, so that it can be started again.

Fast DDS's shared memory can loop for ever after another process has been killed; see
docs/install.md. The loop may hold Python's global lock, so no Python code can be relied on to end
it. Both limits here are kept outside the interpreter, and both print every thread's stack.
"""

import faulthandler
import math
import os
import signal
import time

from har_nodes.core.errors import InputError

VARIABLE = "HAR_WATCHDOG"
_CPU_SECONDS = 15.0
# A busy machine makes a node wait, but adds nothing to its CPU time. Only this limit, which is
# for a deadlock, can be reached by waiting, so it is much longer.
_WALL_FACTOR = 8
_STDERR = 2


class Watchdog:
    """Once `feed` has been called, ends the process unless it is called again in time."""

    def __init__(self, enabled: bool) -> None:
        self.limit = _cpu_limit() if enabled else 0.0
        #: Seconds between feeds: short enough even for a process that keeps every core busy.
        self.period = self.limit / (2 * (os.cpu_count() or 1))
        self._fed = -math.inf
        if self.limit:
            # After the stacks comes the signal's default action, which ends the process.
            faulthandler.register(signal.SIGPROF, _STDERR, chain=True)

    def feed_if_due(self) -> None:
        """For each frame: under overload, timers wait behind an ever longer queue of frames."""
        if time.monotonic() - self._fed > self.period:
            self.feed()

    def feed(self) -> None:
        self._fed = time.monotonic()
        if self.limit:
            signal.setitimer(signal.ITIMER_PROF, self.limit)
            faulthandler.dump_traceback_later(self.limit * _WALL_FACTOR, file=_STDERR, exit=True)

    def expect_end(self) -> None:
        """All is said and saved, so a middleware that hangs as it is taken down gets less time."""
        if self.limit:
            faulthandler.dump_traceback_later(self.limit, file=_STDERR, exit=True)

    def stop(self) -> None:
        if self.limit:
            signal.setitimer(signal.ITIMER_PROF, 0)
            faulthandler.cancel_dump_traceback_later()


def _cpu_limit() -> float:
    text = os.environ.get(VARIABLE) or str(_CPU_SECONDS)
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= 3600:
        raise InputError(f"{VARIABLE} must be seconds up to 3600, or 0 for none, not '{text}'")
    return seconds
