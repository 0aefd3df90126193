"""The pipeline with no ROS: any recording to frames, and with a model to labels.

A recording is a skeleton file, or a bag of skeletons, body tracking or images. Everything here is
a stream, so memory does not grow with a recording's length.
"""

from har_nodes.offline.moments import Moment, read_frames, read_moments, recognize
from har_nodes.offline.sources import Contents, contents, default_input, read_sources

__all__ = [
    "Contents",
    "Moment",
    "contents",
    "default_input",
    "read_frames",
    "read_moments",
    "read_sources",
    "recognize",
]
