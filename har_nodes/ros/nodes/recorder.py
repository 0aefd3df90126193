"""Hands the live frames to `har record`."""

import time
from collections.abc import Iterator
from queue import Empty, Queue
from typing import Any

from har_nodes.core.frames import RgbdFrame
from har_nodes.recordings.collector import TakeFrame
from har_nodes.ros.runtime.node import HarNode
from har_nodes.ros.topics.base import RAW_SKELETONS
from har_nodes.ros.topics.silhouettes import SILHOUETTES


class Recorder(HarNode):
    NAME = "recorder"

    def __init__(self, images: bool, **options: Any) -> None:
        super().__init__(**options)
        self._queue: Queue[TakeFrame] | None = None
        self._images = images
        self.listen(RAW_SKELETONS, self._keep, optional=True, newest=False)
        if images:
            from har_nodes.ros.topics.rgbd import listen_rgbd

            self.listen(SILHOUETTES, self._keep, optional=True, newest=False)
            listen_rgbd(self, self._keep, newest=False)

    def silent_topic(self, seconds: float) -> str | None:
        """Wait until all that a take needs is coming. Gives a topic that is not, after `seconds`.

        Topics connect one by one, so a take that began with the first would lack the others' start.
        """
        awaited = ["skeletons/raw", "depth/image"] if self._images else ["skeletons/raw"]
        for frame in self.frames(seconds):
            # Silhouettes stand in for skeletons, where a camera has no colour.
            heard = "depth/image" if isinstance(frame, RgbdFrame) else "skeletons/raw"
            if not (awaited := [each for each in awaited if each != heard]):
                return None
        return self.resolve_topic_name(awaited[0])

    def _keep(self, frame: TakeFrame) -> None:
        if queue := self._queue:
            queue.put(frame)

    def frames(self, seconds: float) -> Iterator[TakeFrame]:
        """The frames of the next `seconds`, or until Ctrl-C. Not for the executor's own thread."""
        queue = self._queue = Queue()
        deadline = time.monotonic() + seconds
        try:
            while (left := deadline - time.monotonic()) > 0 and not self.host.finished.is_set():
                try:
                    yield queue.get(timeout=min(left, 0.1))
                except Empty:
                    continue
        finally:
            self._queue = None
        yield from list(queue.queue)  # a copy, since one last frame may be on its way in
