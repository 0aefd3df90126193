"""Reads a bag's file from its start, with no index, for what `rosbags` cannot open or read quickly.

Above all that is a file that a crash has cut off. The `mcap` library would drop the chunk that
holds the cut, which can be minutes of skeletons.
"""

import bz2
import sqlite3
import struct
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from io import SEEK_CUR, BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

#: Topic, time of receipt, serialised message.
Record = tuple[str, int, bytes]


class Connection(NamedTuple):
    """A topic as one file records it. MCAP calls this a channel."""

    topic: str
    type: str
    definition: str  # in the form of a .msg file; empty if the bag has none


_Found = Iterator[tuple[Connection, int, bytes]]
_Wanted = Collection[str] | None  # topics; None for all

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = range(2, 7)  # MCAP's opcodes
#: What parsing may raise at the place of a cut.
_CUT = (EOFError, struct.error, sqlite3.Error, zstd.ZstdError, LookupError, ValueError)
_MAX_RECORD = 2**29
_UNPACKERS = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


def count_messages(file: Path) -> tuple[Counter[Connection], bool]:
    """How many whole messages each connection has, and whether the file ends as it should."""
    counts: Counter[Connection] = Counter()
    try:
        for connection, _, _ in _scan(file, None):
            counts[connection] += 1
    except _CUT:
        return counts, False
    return counts, True


def messages(file: Path, topics: Collection[str]) -> Iterator[Record]:
    """These topics' messages in the file's order. To read past the last whole one is an error."""
    return ((connection.topic, stamp, data) for connection, stamp, data in _scan(file, topics))


def has_journal(file: Path) -> bool:
    """Whether SQLite's write-ahead log, beside this file, still holds its last messages."""
    journal = file.with_name(f"{file.name}-wal")
    return journal.exists() and journal.stat().st_size > 0


def _scan(file: Path, wanted: _Wanted) -> _Found:
    if file.suffix.lower() == ".db3":
        yield from _sqlite(file, wanted)
        return
    with file.open("rb") as stream:
        magic = stream.readline(13)
        if magic == b"\x89MCAP0\r\n":
            yield from _mcap(stream, wanted, {}, {})
            if stream.read(8) == magic:  # which also follows the footer
                return
        elif magic == b"#ROSBAG V2.0\n":
            yield from (
                each for each in _ros1(stream, {}) if wanted is None or each[0].topic in wanted
            )
    raise EOFError("the file ends too early")


def _unpack(data: bytes, compression: str) -> BinaryIO:
    """As much of a chunk as is there."""
    unpacker = _UNPACKERS.get(compression)
    return BytesIO(unpacker().decompress(data, _MAX_RECORD) if unpacker else data)


def _sized(stream: BinaryIO, length: str = "<I") -> tuple[bytes, bool]:
    """The bytes that follow a length, and whether they were all there."""
    (size,) = struct.unpack(length, stream.read(struct.calcsize(length)))
    data = stream.read(min(size, _MAX_RECORD))
    return data, len(data) == size


def _text(stream: BinaryIO) -> str:
    return _sized(stream)[0].decode()


def _mcap(
    stream: BinaryIO,
    wanted: _Wanted,
    schemas: dict[bytes, tuple[str, str]],
    connections: dict[bytes, Connection],
) -> _Found:
    """Other topics' messages are stepped over unread, unless their chunk is compressed."""
    while start := stream.read(9):
        opcode, size = struct.unpack("<BQ", start)
        if size > 4 * _MAX_RECORD or (opcode == _MESSAGE and size < 22):
            raise ValueError(f"a record claims {size} bytes")
        if opcode == _MESSAGE:
            # The 22 bytes are its channel, a counter, and the times of receipt and of sending.
            key, stamp = struct.unpack("<2s4xQ8x", stream.read(22))
            if wanted is not None and connections[key].topic not in wanted:
                stream.seek(size - 22, SEEK_CUR)
            elif len(data := stream.read(size - 22)) == size - 22:
                yield connections[key], stamp, data
        elif opcode == _CHUNK:
            stream.seek(28, SEEK_CUR)  # its times, its unpacked size and its checksum
            if compression := _text(stream):
                yield from _mcap(
                    _unpack(_sized(stream, "<Q")[0], compression), wanted, schemas, connections
                )
            else:  # its records follow in place, after their length
                stream.seek(8, SEEK_CUR)
        elif opcode == _SCHEMA:
            record = BytesIO(stream.read(size))
            key, name, encoding = record.read(2), _text(record), _text(record)
            schemas[key] = name, _text(record) if encoding == "ros2msg" else ""
        elif opcode == _CHANNEL:
            record = BytesIO(stream.read(size))
            key, schema = record.read(2), record.read(2)
            connections[key] = Connection(_text(record), *schemas.get(schema, ("", "")))
        else:
            stream.seek(size, SEEK_CUR)
            if opcode == _FOOTER:
                return


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = BytesIO(data), {}
    while stream.tell() < len(data):
        name, _, value = _sized(stream)[0].partition(b"=")
        fields[name] = value
    return fields


def _ros1(stream: BinaryIO, connections: dict[bytes, Connection]) -> _Found:
    while stream.read(1):
        stream.seek(-1, SEEK_CUR)
        header = _ros1_fields(_sized(stream)[0])
        data, whole = _sized(stream)
        if header[b"op"] == b"\x05":  # chunk; the one being written has size 0
            data = data or stream.read(_MAX_RECORD)
            yield from _ros1(_unpack(data, header[b"compression"].decode()), connections)
        elif not whole:
            return
        elif header[b"op"] == b"\x07":  # connection
            fields = _ros1_fields(data)
            kind = fields[b"type"].decode().replace("/", "/msg/")
            definition = fields[b"message_definition"].decode()
            connections[header[b"conn"]] = Connection(header[b"topic"].decode(), kind, definition)
        elif header[b"op"] == b"\x02":  # message
            sec, nanosec = struct.unpack("<II", header[b"time"])
            yield connections[header[b"conn"]], sec * 10**9 + nanosec, data


def _sqlite(file: Path, wanted: _Wanted) -> _Found:
    mode = "mode=ro" if has_journal(file) else "immutable=1"
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # lets SQLite open a file that is too short
        rows = database.execute("SELECT id, name, type FROM topics")
        known = {int(key): Connection(name, kind, "") for key, name, kind in rows}
        keys = [key for key, each in known.items() if wanted is None or each.topic in wanted]
        # With WHERE, the cursor would look ahead into the cut before it gave the last whole row.
        if_wanted = f"CASE WHEN topic_id IN ({','.join(map(str, keys))}) THEN data END"
        rows = database.execute(f"SELECT topic_id, timestamp, {if_wanted} FROM messages")
        yield from ((known[key], stamp, data) for key, stamp, data in rows if key in keys)
