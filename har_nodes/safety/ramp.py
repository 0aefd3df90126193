"""Down at once; up after a wait, and gradually."""

from collections import deque


class Ramp:
    """Follows the lowest speed allowed in the last `delay` seconds. It starts from a stop."""

    def __init__(self, delay: float, ramp_time: float) -> None:
        self.scale = 0.0
        self.reason = ""  # for that lowest speed, while it is what holds the scale down
        self._delay, self._ramp_time = delay, ramp_time
        self._recent: deque[tuple[float, float, str]] = deque()  # times and speeds both rise
        self._time: float | None = None

    def __call__(self, allowed: float, reason: str, now: float) -> float:
        recent = self._recent
        while recent and recent[-1][1] >= allowed:
            recent.pop()
        recent.append((now, allowed, reason))
        while recent[0][0] < now - self._delay:
            recent.popleft()
        _, ceiling, why = recent[0]
        elapsed = 0.0 if self._time is None else now - self._time
        self._time = now
        self.scale = float(min(ceiling, self.scale + elapsed / self._ramp_time))
        self.reason = why if self.scale == ceiling else ""
        return self.scale
