"""Bags with no ROS: a rosbag2 folder, `.mcap`, `.db3` or ROS 1 `.bag`, split or compressed."""

import logging
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import (
    MessageDefinitionFormat,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2.storage_mcap import McapReader

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic
from har_nodes.recordings import bag_scan
from har_nodes.recordings.bag_files import readable, storage_files
from har_nodes.recordings.bag_scan import Connection, Record
from har_nodes.recordings.bag_types import Deserializer, known_types
from har_nodes.recordings.robot_bags import TRANSFORMS

log = logging.getLogger(__name__)

_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    QosTime(0, 0),
    QosTime(0, 0),
    QosLiveliness.AUTOMATIC,
    QosTime(0, 0),
    False,
)


@dataclass(frozen=True)
class Topic:
    type: str  # such as sensor_msgs/msg/Image
    count: int
    qos: tuple[Qos, ...]  # what its publishers offered, if the bag says
    decode: Callable[[bytes], Any]


class _Part:
    """One file of a bag, read by `rosbags` where it can be, and else by `bag_scan`."""

    def __init__(self, file: Path, stack: ExitStack) -> None:
        self.counts: Counter[Connection] = Counter()
        self.qos: dict[str, tuple[Qos, ...]] = {}
        self.is_ros1 = file.name.lower().removesuffix(".zstd").endswith(".bag")
        self._reader: rosbag1.Reader | rosbag2.Reader | None = None
        self._has_plain_chunks = False
        self._file = stack.enter_context(readable(file))
        try:
            self._open_reader(stack)
        except Exception:
            self.counts, is_whole = bag_scan.count_messages(self._file)
            if not self.counts:
                raise
            if not is_whole:
                whole = self.counts.total()
                log.warning("%s: cut off; reading the %d messages that are whole", file, whole)

    def _open_reader(self, stack: ExitStack) -> None:
        if bag_scan.has_journal(self._file):
            raise ValueError("its messages are in a journal that cannot be read")
        reader = rosbag1.Reader(self._file) if self.is_ros1 else rosbag2.Reader(self._file)
        stack.enter_context(reader)
        for each in reader.connections:
            text = each.msgdef.data if each.msgdef.format == MessageDefinitionFormat.MSG else ""
            self.counts[Connection(each.topic, each.msgtype, text)] += each.msgcount
            self.qos[each.topic] = tuple(getattr(each.ext, "offered_qos_profiles", ()))
        if isinstance(reader, rosbag2.Reader) and isinstance(reader.storage, McapReader):
            chunks = reader.storage.chunks
            # With no index of messages rosbags finds none, or its iterators disturb one another.
            if not any(chunk.channel_count for chunk in chunks):
                if not self.counts.total():
                    self.counts, _ = bag_scan.count_messages(self._file)
                return
            self._has_plain_chunks = not any(chunk.compression for chunk in chunks)
        self._reader = reader

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        wanted = [each for each in self.counts if _absolute(each.topic) in topics]
        names, count = {each.topic for each in wanted}, sum(self.counts[each] for each in wanted)
        # Transforms lie in every chunk, and rosbags would read all the images between them.
        only_transforms = all(each.type == TRANSFORMS for each in wanted)
        if self._reader is None or (only_transforms and self._has_plain_chunks):
            yield from islice(bag_scan.messages(self._file, names), count)
        elif wanted:
            connections = [each for each in self._reader.connections if each.topic in names]
            for connection, stamp, data in self._reader.messages(connections):
                yield connection.topic, stamp, data


class Bag:
    """An open bag: its `topics` by name, and its `messages`."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self._parts: list[_Part] = []
        files = storage_files(path)
        for file in files:
            try:
                part = _Part(file, stack)
            except (OSError, InputError):
                raise
            except Exception as error:  # damage shows as any kind of error
                if self._parts and file == files[-1]:  # the recorder died as it began this part
                    log.warning("%s: holds no whole message; reading the parts before it", file)
                    break
                raise InputError(f"{file}: not a readable bag: {error}") from None
            self._parts.append(part)
            for (topic, kind, definition), count in part.counts.items():
                name = _absolute(topic)
                count += self.topics[name].count if name in self.topics else 0
                decode = Deserializer(kind, definition, part.is_ros1)
                self.topics[name] = Topic(kind, count, part.qos.get(topic, ()), decode)

    def of_type(self, *types: str) -> list[str]:
        """The names of the topics of these types that hold any message."""
        return sorted(
            name for name, topic in self.topics.items() if topic.type in types and topic.count
        )

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """The topic, time of receipt and message, for these topics, in recorded order.

        Any number of these iterators may be in use at once.
        """
        count, topic = 0, ""
        try:
            for part in self._parts:
                for recorded_name, stamp, data in part.records(topics):
                    topic = _absolute(recorded_name)
                    yield topic, stamp, self.topics[topic].decode(data)
                    count += 1
        except InputError as error:
            raise InputError(f"{self.path}: a message on {topic} {error}") from None
        except Exception as error:
            raise InputError(f"{self.path}: damaged after {count} messages: {error}") from None


def _absolute(topic: str) -> str:
    """Foxy records a topic's name as it was typed, and plays it in the root namespace."""
    return topic if topic.startswith("/") else f"/{topic}"


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    with ExitStack() as stack:
        yield Bag(Path(path), stack)


class BagWriter:
    """Writes messages made by `new`, adding each topic when it is first used."""

    def __init__(self, writer: rosbag2.Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Any] = {}

    @staticmethod
    def new(name: str, /, **fields: Any) -> Any:
        return known_types().types[name](**fields)

    def write(self, topic: str, stamp: int, message: Any, latched: bool = False) -> None:
        store, name = known_types(), message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, name, typestore=store, offered_qos_profiles=[_LATCHED] if latched else []
            )
        self._writer.write(self._connections[topic], stamp, store.serialize_cdr(message, name))


@contextmanager
def write_bag(path: Path) -> Iterator[BagWriter]:
    """Write an `.mcap` or `.db3` file or, for a name with no suffix, a rosbag2 folder."""
    path = Path(path)
    if path.suffix not in (".mcap", ".db3", ""):
        raise InputError(f"{path}: a bag is written as .mcap, .db3 or a folder with no suffix")
    if path.is_dir():
        raise InputError(f"{path}: this folder exists already")
    # Folders use SQLite and version 8, which every distribution since Humble plays as installed.
    plugin = rosbag2.StoragePlugin.MCAP if path.suffix == ".mcap" else rosbag2.StoragePlugin.SQLITE3
    with atomic(path) as draft:
        folder = draft.with_suffix("")
        try:
            with rosbag2.Writer(folder, version=8, storage_plugin=plugin) as writer:
                yield BagWriter(writer)
        except sqlite3.OperationalError as error:  # such as a full disk
            raise InputError(f"{path}: cannot be written ({error}); is the disk full?") from None
        if path.suffix:
            next(folder.glob(f"*{path.suffix}")).rename(draft)
