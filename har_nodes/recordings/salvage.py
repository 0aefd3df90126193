"""Reads what is whole from a bag that a crash cut off, and so left without its index."""

import bz2
import sqlite3
import struct
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

#: Topic, time of receipt, serialised message.
Record = tuple[str, int, bytes]
#: Topic name, message type, its definition or "".
_Topic = tuple[str, str, str]
_Found = Iterator[tuple[_Topic, int, bytes]]

_MAX_RECORD = 2**29
_UNPACKERS = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


def topics(file: Path) -> list[tuple[str, str, str, int]]:
    """The name, type, definition and number of whole messages of each topic."""
    return [(*topic, count) for topic, count in Counter(t for t, _, _ in _scan(file)).items()]


def messages(file: Path, names: Collection[str]) -> Iterator[Record]:
    return ((topic[0], stamp, data) for topic, stamp, data in _scan(file) if topic[0] in names)


def _scan(file: Path) -> _Found:
    # Any of these marks the place of the cut.
    with suppress(struct.error, sqlite3.Error, LookupError, ValueError), file.open("rb") as stream:
        if file.suffix.lower() == ".db3":
            yield from _sqlite(file)
        elif (magic := stream.readline(13)) == b"\x89MCAP0\r\n":
            yield from _mcap(stream, {}, {})
        elif magic == b"#ROSBAG V2.0\n":
            yield from _ros1(stream, {})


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
    stream: BinaryIO, schemas: dict[bytes, tuple[str, str]], channels: dict[bytes, _Topic]
) -> _Found:
    while opcode := stream.read(1):
        data, whole = _sized(stream, "<Q")
        record = BytesIO(data)
        if opcode == b"\x06":  # chunk
            record.seek(28)
            compression = _text(record)
            yield from _mcap(_unpack(_sized(record, "<Q")[0], compression), schemas, channels)
        elif not whole:
            return
        elif opcode == b"\x03":  # schema
            key, name, encoding = record.read(2), _text(record), _text(record)
            schemas[key] = name, _text(record) if encoding == "ros2msg" else ""
        elif opcode == b"\x04":  # channel
            key, schema = record.read(2), record.read(2)
            channels[key] = (_text(record), *schemas.get(schema, ("", "")))
        elif opcode == b"\x05":  # message
            yield channels[data[:2]], struct.unpack_from("<Q", data, 6)[0], data[22:]


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = BytesIO(data), {}
    while stream.tell() < len(data):
        name, _, value = _sized(stream)[0].partition(b"=")
        fields[name] = value
    return fields


def _ros1(stream: BinaryIO, connections: dict[bytes, _Topic]) -> _Found:
    while stream.read(1):
        stream.seek(-1, 1)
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
            connections[header[b"conn"]] = header[b"topic"].decode(), kind, definition
        elif header[b"op"] == b"\x02":  # message
            sec, nanosec = struct.unpack("<II", header[b"time"])
            yield connections[header[b"conn"]], sec * 10**9 + nanosec, data


def _sqlite(file: Path) -> _Found:
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # lets SQLite open a file that is too short
        rows = database.execute("SELECT id, name, type FROM topics")
        known = {key: (name, kind, "") for key, name, kind in rows}
        for key, stamp, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield known[key], stamp, data
