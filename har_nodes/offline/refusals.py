"""A frame that a stage refuses is skipped, as a node would skip it."""

import logging
import re
from pathlib import Path

from har_nodes.core.errors import InputError

log = logging.getLogger(__name__)


class Refusals:
    """Counts the skipped frames of one recording by cause."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._causes: dict[str, tuple[str, int]] = {}  # the first message, and a count

    def add(self, time: float, message: str) -> None:
        cause = re.sub(r"\d+", "", message)
        first, count = self._causes.get(cause, (f"{self._path}: at {time:.2f} s: {message}", 0))
        self._causes[cause] = first, count + 1

    def report(self, any_passed: bool) -> None:
        """Warn once of each cause. If no frame passed, the recording itself is bad input."""
        for first, count in self._causes.values():
            if not any_passed:
                raise InputError(first)
            log.warning("%s; skipped %d frame%s", first, count, "s" * (count > 1))
