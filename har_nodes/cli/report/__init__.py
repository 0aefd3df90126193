"""`har report`."""

import re
import time
from datetime import datetime
from pathlib import Path

import click

from har_nodes.cli.incidents import folder_argument, open_store
from har_nodes.cli.options import PATH, overwrite_option
from har_nodes.cli.report.page import clock, duration, write_csv, write_page
from har_nodes.core.errors import InputError
from har_nodes.core.outputs import check_outputs
from har_nodes.incidents.store import LAST_ROBOT_FILE
from har_nodes.incidents.totals import Totals

_UNITS = {"m": 60, "h": 3600, "d": 86400}


@click.command()
@folder_argument
@click.option("--from", "start", metavar="TIME", help="Such as '2026-03-02 06:00', in local time.")
@click.option("--to", "end", metavar="TIME", help="The same; a date alone is its first moment.")
@click.option("--last", metavar="SPAN", help="So long before --to, or before now: 90m, 8h or 30d.")
@click.option("-o", "--output", type=PATH, default="report.html", show_default=True)
@click.option("--csv", type=PATH, help="The same figures. [default: beside the page]")
@overwrite_option
def command(
    folder: Path | None,
    start: str | None,
    end: str | None,
    last: str | None,
    output: Path,
    csv: Path | None,
    overwrite: bool,
) -> None:
    """Add up a cell's event log: time by activity and zone, and the robot's lost time by cause.

    FOLDER is the recorder's; by default, that of the cell in /har. With no span, the whole log is
    used. The page needs no other file, and holds totals only.

    \b
      har report --last 8h
      har report --from "2026-03-02 22:00" --to "2026-03-03 06:00" -o night.html
    """
    store, csv = open_store(folder), csv or output.with_suffix(".csv")
    check_outputs([output, csv], [store.events.path, store.folder / LAST_ROBOT_FILE], overwrite)
    totals = Totals.of(store.events, *_span(start, end, last))
    if not totals.seconds():
        whole = Totals.of(store.events)
        raise InputError(
            f"{store.events.path}: nothing was logged in that span; "
            f"the log runs from {clock(whole.start)} to {clock(whole.end)}"
        )
    write_page(output, totals, store.folder / LAST_ROBOT_FILE)
    write_csv(csv, totals)
    lost = sum(each.lost for each in totals.losses)
    click.echo(f"Wrote {output} and {csv}, for {clock(totals.start)} to {clock(totals.end)}.")
    click.echo(f"The robot lost {duration(lost)} of the {duration(totals.seconds())} logged.")


def _span(start: str | None, end: str | None, last: str | None) -> tuple[float | None, ...]:
    first, final = _time("--from", start), _time("--to", end)
    if last:
        if start:
            raise InputError("give --from or --last, not both")
        if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([mhd])", last.strip().lower())):
            raise InputError(f"--last {last}: expected a span such as 90m, 8h or 30d")
        final = time.time() if final is None else final
        first = final - float(match[1]) * _UNITS[match[2]]
    if first is not None and final is not None and first >= final:
        raise InputError("the span is empty: --to must come after --from")
    return first, final


def _time(option: str, text: str | None) -> float | None:
    try:
        return datetime.fromisoformat(text.strip()).timestamp() if text else None
    except (ValueError, OverflowError):
        raise InputError(f"{option} {text}: expected a time such as '2026-03-02 06:00'") from None
