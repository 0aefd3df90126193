"""A sketch as markers for RViz and Foxglove."""

from collections import Counter
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from har_nodes.drawing.sketch import Sketch
from har_nodes.messages.frames import New
from har_nodes.ros.topics.base import Channel

_TYPES = {"lines": Marker.LINE_LIST, "dots": Marker.SPHERE_LIST, "text": Marker.TEXT_VIEW_FACING}
_STATUS_AT = (0.0, -1.6, 3.0)  # over the middle of the view


def encode_markers(drawing: tuple[Sketch, str], new: New) -> Any:
    """A sketch and its frame id, as an array that replaces all earlier markers."""
    sketch, frame_id = drawing
    # Stamp 0 asks for the latest transform, so a replay's old stamps are drawn too.
    header = Header(frame_id=frame_id)
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    counts: Counter[str] = Counter()

    def add(layer: str, kind: str, color: str, size: float, points: Any, text: str) -> None:
        red, green, blue = (value / 255 for value in bytes.fromhex(color[1:]))
        # RViz warns of a scale that the marker's type does not use.
        x, y, z = {"lines": (size, 0.0, 0.0), "dots": (size,) * 3, "text": (0.0, 0.0, size)}[kind]
        marker = Marker(
            header=header,
            ns=layer,
            id=counts[layer],
            type=_TYPES[kind],
            scale=Vector3(x=x, y=y, z=z),
            color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
            lifetime=Duration(sec=2),  # what a dead node drew must not stay
            text=text,
        )
        places = [Point(x=x, y=y, z=z) for x, y, z in points]
        if text:
            marker.pose.position = places[0]
        else:
            marker.points = places
        markers.append(marker)
        counts[layer] += 1

    for mark in sketch.marks:
        points = mark.points.reshape(-1, 3).tolist()
        add(mark.layer, mark.kind, mark.color, mark.size, points, mark.text)
    if sketch.status:
        add("safety", "text", sketch.status_color, 0.16, [_STATUS_AT], sketch.status)
    return MarkerArray(markers=markers)


MARKERS = Channel("markers", MarkerArray, encode_markers, lambda message: message)
