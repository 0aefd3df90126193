"""The one reader and writer of tables, which takes them as spreadsheets save them."""

import csv
import errno
import gzip
import os
import re
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import Decimal
from functools import lru_cache
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import IO

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic, naming_write_errors
from har_nodes.core.limits import MAX_LINE_BYTES, MAX_TABLE_BYTES

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d*)?)")
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")
_TRACK = re.compile(r"\s*(\d{1,10})(?:[.,]0{1,2})?\s*")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_GZIP_INTERVAL = 0.25  # seconds of rows that are compressed together; one row alone would swell

RowWriter = Callable[[Iterable[object]], object]


def _open(path: Path, mode: str, encoding: str) -> IO[str]:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, mode + "t", 6, encoding, newline="")  # type: ignore[return-value]
    return path.open(mode, encoding=encoding, newline="")


def _row_writer(stream: IO[str], path: Path) -> RowWriter:
    separator = "\t" if path.name.lower().removesuffix(".gz").endswith(".tsv") else ","
    return csv.writer(stream, delimiter=separator, lineterminator="\n").writerow


@lru_cache(maxsize=1024)
def _column_name(cell: str) -> str:
    """`Head X (m)` is `head_x`. Other units stay in the name, so they are never misread."""
    return re.sub(r"[\s-]+", "_", re.sub(r"\s*[(\[][ms][)\]]", "", cell.strip().lower()))


class Table:
    """The rows below a header. `line` is that of the latest row, and errors name it."""

    def __init__(self, path: Path, stream: IO[str], required: Sequence[str]) -> None:
        self.path = path
        self.line = 0
        self._lines = self._read_lines(stream)
        self._decimal_mark = ""
        self._above_header: list[str] = []
        self.header, self._separator = self._find_header(required)
        self.columns: dict[str, int] = {}
        for index, name in enumerate(map(_column_name, self.header)):
            if name and self.columns.setdefault(name, index) != index:
                raise self.error(f"the column '{name}' is there twice")

    @property
    def title(self) -> list[list[str]]:
        """The rows above the header."""
        lines = (text.replace("\0", "") for text in self._above_header)
        return list(csv.reader(lines, delimiter=self._separator))

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}")

    def _read_lines(self, stream: IO[str]) -> Iterator[str]:
        size = 0
        try:
            while text := stream.readline(MAX_LINE_BYTES):
                self.line += 1
                size += len(text)
                if len(text) == MAX_LINE_BYTES:
                    raise self.error(f"longer than {MAX_LINE_BYTES} characters")
                if size > MAX_TABLE_BYTES:
                    raise self.error(f"the table is larger than {MAX_TABLE_BYTES >> 30} GB")
                yield text
        except UnicodeDecodeError:
            raise InputError(f"{self.path}: not UTF-8 text; save it as 'CSV UTF-8'") from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the compressed file is cut off or damaged: {error}") from None

    def _find_header(self, required: Sequence[str]) -> tuple[list[str], str]:
        nearest, nearest_line = list(required), 1
        for text in islice(self._lines, _TITLE_LINES):
            for separator in _SEPARATORS:
                cells = next(csv.reader([text.replace("\0", "")], delimiter=separator), [])
                names = {_column_name(cell).strip('"') for cell in cells}
                missing = [name for name in required if name not in names]
                if not missing:
                    return [cell.strip().strip('"') for cell in cells], separator
                if len(missing) < len(nearest):
                    nearest, nearest_line = missing, self.line
            self._above_header.append(text)
        if not self.line:
            raise InputError(f"{self.path}: the file is empty")
        self.line = nearest_line
        raise self.error(f"the header lacks {', '.join(nearest)}; it needs {','.join(required)}")

    def __iter__(self) -> Iterator[list[str]]:
        """Each row that is not blank, as long as the header."""
        width = len(self.header)
        try:
            for cells in csv.reader(
                self._lines, delimiter=self._separator, skipinitialspace=True, strict=True
            ):
                if not any(map(str.strip, cells)) or cells == self.header:
                    continue
                if len(cells) > width and "".join(cells[width:]).strip():
                    raise self.error(f"{len(cells)} cells, but the header has {width}")
                yield cells if len(cells) >= width else cells + [""] * (width - len(cells))
        except csv.Error as error:
            raise self.error(f"not valid CSV: {error}") from None

    def number(self, cell: str, column: str) -> Decimal:
        """A number with a decimal point or a decimal comma, whichever this table uses."""
        if self._decimal_mark == "." and _NUMBER.fullmatch(cell):  # the fast, common case
            return Decimal(cell)
        text = cell.strip().replace("−", "-")
        if not _NUMBER.fullmatch(text.replace(",", ".")):
            raise self.error(f"{column} is '{cell}', which is not a number")
        mark = "," if "," in text else "." if "." in text else self._decimal_mark
        # Beside the other mark, one with three digits after it may group thousands.
        if mark != (self._decimal_mark or mark) and re.search(r"[.,]\d{3}$", text):
            raise self.error(
                f"{column} is '{cell}', but other numbers have '{self._decimal_mark}' as their "
                "decimal mark; use one mark, and no thousands separator"
            )
        if self._separator == "," and not self._decimal_mark and _GROUPED.fullmatch(text):
            raise self.error(
                f"{column} is '{cell}': a decimal, or thousands? Write it with a point"
            )
        self._decimal_mark = self._decimal_mark or mark
        return Decimal(text.replace(",", "."))

    def seconds(self, cell: str, column: str) -> Decimal:
        """A time, as `65.2`, `1:05.2` or `0:01:05.2`."""
        if ":" in cell and (clock := _CLOCK.fullmatch(cell.strip())):
            return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + self.number(clock[3], column)
        return self.number(cell, column)

    def track(self, cell: str) -> int:
        number = _TRACK.fullmatch(cell)
        if not number or (track := int(number[1])) >= 2**32:
            raise self.error(f"track is '{cell}'; expected a whole number from 0 to {2**32 - 1}")
        return track


@contextmanager
def open_table(path: Path, required: Sequence[str]) -> Iterator[Table]:
    """Open a `.csv` or `.csv.gz` whose header has the `required` columns."""
    try:
        stream = _open(path, "r", "utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with stream:
        yield Table(path, stream, required)


@contextmanager
def replace_table(path: Path, header: Iterable[str]) -> Iterator[RowWriter]:
    """Yield a function that writes one row. The file appears whole at the end, or not at all."""
    with atomic(path) as draft, _open(draft, "w", "utf-8") as stream:
        write = _row_writer(stream, path)
        write(header)
        yield write


@contextmanager
def write_table(path: Path, header: Iterable[str]) -> Iterator[RowWriter]:
    """Yield a function that adds one row to the file at once, so that a crash loses none.

    An older file stays until the first row is written, or until the block ends well with none.
    """
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: cannot write there: its folder is missing or read-only")
    with naming_write_errors(path), closing(_GrowingTable(path, header)) as table:
        yield table.add
        table.flush()


class _GrowingTable:
    """A `.gz` grows by whole gzip members, so that it can be read whenever the writing stops."""

    def __init__(self, path: Path, header: Iterable[str]) -> None:
        self._path, self._compressed = path, path.suffix.lower() == ".gz"
        self._file: IO[bytes] | None = None
        self._pending = StringIO()
        self._write = _row_writer(self._pending, path)
        self._write(header)
        self._due = 0.0

    def add(self, row: Iterable[object]) -> None:
        self._write(row)
        if not self._compressed or time.monotonic() >= self._due:
            self.flush()
            self._due = time.monotonic() + _GZIP_INTERVAL

    def flush(self) -> None:
        data = self._pending.getvalue().encode()
        self._pending.seek(0)
        self._pending.truncate()
        if data and self._compressed:
            data = gzip.compress(data, 6)
        if not self._file:
            with atomic(self._path) as draft:
                draft.write_bytes(data)
            self._file = self._path.open("ab", buffering=0)
        elif (written := self._file.write(data)) < len(data):
            self._file.truncate(self._file.tell() - written)  # half a row would be misread
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def close(self) -> None:
        if self._file:
            with self._file:
                self.flush()
                os.fsync(self._file.fileno())


def as_text(cell: str) -> str:
    """A user's text, marked so that no spreadsheet runs it as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell
