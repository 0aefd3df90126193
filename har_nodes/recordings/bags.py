"""Bags with no ROS: a rosbag2 folder, `.mcap`, `.db3` or ROS 1 `.bag`, split or compressed."""

import logging
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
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
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic, read_yaml, resource
from har_nodes.recordings import salvage
from har_nodes.recordings.salvage import zstd

log = logging.getLogger(__name__)

_STORAGE = (".mcap", ".db3", ".bag", ".zstd")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Topic:
    type: str  # such as sensor_msgs/msg/Image
    count: int
    qos: tuple[Qos, ...]  # what its publishers offered, if the bag says
    decode: Callable[[bytes], Any]


@cache
def _known_types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for file in resource("msg").glob("*.msg"):
        store.register(get_types_from_msg(file.read_text(), f"rgbd_har/msg/{file.stem}"))
    return store


@cache
def _recorded_types(name: str, definition: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, name))
    return store


def _decode(name: str, definition: str, ros1: bool, data: bytes) -> Any:
    # Parsed on first use, so that another topic's odd definition does no harm.
    store = _recorded_types(name, definition) if definition else _known_types()
    if ros1:
        return store.deserialize_ros1(data, name)
    return store.deserialize_cdr(zstd.decompress(data) if data[:4] == _ZSTD_MAGIC else data, name)


def _storage_files(path: Path) -> list[Path]:
    """The files that hold the messages. A crash leaves no metadata.yaml, so none is needed."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    files = [
        file
        for file in (path.iterdir() if path.is_dir() else [path])
        if file.suffix.lower() in _STORAGE
    ]
    if not files:
        raise InputError(f"{path}: not a bag: expected a rosbag2 folder, .mcap, .db3 or .bag")
    names = [re.fullmatch(r"(.*?)(?:_(\d+))?\.\w+(?:\.zstd)?", file.name) for file in files]
    if len({name[1] for name in names if name}) > 1:
        raise InputError(f"{path}: holds several bags; name one, such as {min(files).name}")
    numbers = [int(name[2] or 0) for name in names if name]
    if missing := set(range(min(numbers), max(numbers))) - set(numbers):
        log.warning("%s: part %d is missing; reading the others", path, min(missing))
    else:
        with suppress(InputError, LookupError, TypeError):
            metadata = read_yaml(path / "metadata.yaml")["rosbag2_bagfile_information"]
            for name in (Path(each).name for each in metadata["relative_file_paths"]):
                if not (path / name).exists():
                    log.warning("%s: %s is missing; reading the other parts", path, name)
    return [file for _, file in sorted(zip(numbers, files, strict=True))]


class Bag:
    """An open bag: its `topics` by name, and its `messages`."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self._parts: list[Callable[[Collection[str]], Iterator[salvage.Record]]] = []
        for file in _storage_files(path):
            try:
                self._open(file, stack)
            except OSError:
                raise
            except Exception as error:  # damage shows as any kind of error
                raise InputError(f"{file}: not a readable bag: {error}") from None

    def _open(self, file: Path, stack: ExitStack) -> None:
        if file.suffix == ".zstd":
            unpacked = Path(stack.enter_context(tempfile.TemporaryDirectory()), file.stem)
            with zstd.open(file) as source, unpacked.open("wb") as target:
                shutil.copyfileobj(source, target)
            file = unpacked
        ros1 = file.suffix.lower() == ".bag"
        try:
            reader: Any = stack.enter_context((rosbag1 if ros1 else rosbag2).Reader(file))
        except Exception:
            found = salvage.topics(file)
            if not found:
                raise
            whole = sum(count for *_, count in found)
            log.warning("%s: cut off; reading the %d messages that are whole", file, whole)
            for name, kind, definition, count in found:
                self._add(name, kind, definition, ros1, count, ())
            self._parts.append(partial(salvage.messages, file))
            return
        for each in reader.connections:
            text = each.msgdef.data if each.msgdef.format == MessageDefinitionFormat.MSG else ""
            qos = tuple(getattr(each.ext, "offered_qos_profiles", ()))
            self._add(each.topic, each.msgtype, text, ros1, each.msgcount, qos)
        self._parts.append(partial(_records, reader))

    def _add(
        self, name: str, kind: str, definition: str, ros1: bool, count: int, qos: tuple[Qos, ...]
    ) -> None:
        count += self.topics[name].count if name in self.topics else 0
        self.topics[name] = Topic(kind, count, qos, partial(_decode, kind, definition, ros1))

    def of_type(self, *types: str) -> list[str]:
        """The names of the topics of these types that hold any message."""
        return sorted(
            name for name, topic in self.topics.items() if topic.type in types and topic.count
        )

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """The topic, time of receipt and message, for these topics, in recorded order."""
        count = 0
        try:
            for part in self._parts:
                for topic, stamp, data in part(topics):
                    yield topic, stamp, self.topics[topic].decode(data)
                    count += 1
        except Exception as error:
            raise InputError(f"{self.path}: damaged after {count} messages: {error}") from None


def _records(reader: Any, topics: Collection[str]) -> Iterator[salvage.Record]:
    if wanted := [each for each in reader.connections if each.topic in topics]:
        for connection, stamp, data in reader.messages(wanted):
            yield connection.topic, stamp, data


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
        return _known_types().types[name](**fields)

    def write(self, topic: str, stamp: int, message: Any, latched: bool = False) -> None:
        store, name = _known_types(), message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, name, typestore=store, offered_qos_profiles=[_LATCHED] if latched else []
            )
        self._writer.write(self._connections[topic], stamp, store.serialize_cdr(message, name))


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
        with rosbag2.Writer(folder, version=8, storage_plugin=plugin) as writer:
            yield BagWriter(writer)
        if path.suffix:
            next(folder.glob(f"*{path.suffix}")).rename(draft)
