"""What a `Channel` is, those of the skeleton chain, and how an rclpy message is made."""

import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, Generic, TypeVar

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile

from har_nodes.messages import frames
from rgbd_har.msg import ActivityLabelArray, DescriptorArray, SkeletonArray

T = TypeVar("T")

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

#: Where the classifier announces its model's settings, as JSON.
RECIPE_TOPIC = "model/recipe"
#: Announced within a process, with the stamp, once its nodes have all had a replayed frame.
FRAME_DONE = "replay/frame_done"

_TYPECODES = {
    "float": "f",
    "double": "d",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
}


@dataclass(frozen=True)
class Channel(Generic[T]):
    """A topic, and how its frames of type `T` become messages and back."""

    topic: str
    message_type: Any
    encode: Callable[[T, frames.New], Any]
    decode: Callable[[Any], T]
    backlog: int = 100  # messages kept while a listener is busy, to be counted and dropped
    history: int = 10  # messages kept to be sent again to a listener that missed them


RAW_SKELETONS = Channel(
    "skeletons/raw", SkeletonArray, frames.encode_skeletons, frames.decode_skeletons
)
SKELETONS = Channel("skeletons", SkeletonArray, frames.encode_skeletons, frames.decode_skeletons)
DESCRIPTORS = Channel(
    "descriptors", DescriptorArray, frames.encode_descriptors, frames.decode_descriptors, 30
)
ACTIVITIES = Channel(
    "activities",
    ActivityLabelArray,
    frames.encode_activities,
    frames.decode_activities,
    history=400,
)


@cache
def message_type(name: str) -> Any:
    """The class of a type such as `std_msgs/msg/Header`."""
    module, _, kind = name.rpartition("/")
    return getattr(import_module(module.replace("/", ".")), kind)


@cache
def _number_lists(name: str) -> list[tuple[str, str]]:
    """The fields that are sequences of numbers, bounded or not, each with its `array` type code."""
    fields = message_type(name).get_fields_and_field_types().items()
    found = ((field, re.fullmatch(r"sequence<(\w+)(, \d+)?>", kind)) for field, kind in fields)
    return [(field, _TYPECODES[m[1]]) for field, m in found if m and m[1] in _TYPECODES]


def new(name: str, /, **fields: Any) -> Any:
    """An rclpy message. Lists of numbers may be NumPy arrays."""
    for field, code in _number_lists(name):
        if field in fields:
            # rclpy copies an array.array whole, but anything else one number at a time.
            fields[field] = array(code, np.asarray(fields[field], code).tobytes())
    return message_type(name)(**fields)
