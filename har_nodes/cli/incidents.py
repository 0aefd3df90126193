"""`har incidents`."""

import time
from pathlib import Path

import click
from tabulate import tabulate

from har_nodes.cli.options import PATH
from har_nodes.core.errors import InputError
from har_nodes.core.names import printable
from har_nodes.incidents.store import Incident, IncidentStore

MARKS = {True: "true", False: "false", None: ""}

folder_argument = click.argument("folder", type=PATH, required=False)


def open_store(folder: Path | None) -> IncidentStore:
    """The store in `folder`, or else that of the cell in the default namespace."""
    store = IncidentStore(folder or "")
    if not store.folder.is_dir():
        raise InputError(
            f"{store.folder}: no such folder; name the one that incident_recorder shows in "
            "/diagnostics, or one from `har supervise --incidents`"
        )
    return store


@click.command()
@folder_argument
@click.option("--true", "real", metavar="NAME", multiple=True, help="Mark it as a real danger.")
@click.option("--false", "false", metavar="NAME", multiple=True, help="Mark it as a false alarm.")
@click.option("--unmark", metavar="NAME", multiple=True, help="Take its mark back.")
@click.option("--save", metavar="NOTE", help="Have the running recorder save this moment.")
def command(
    folder: Path | None,
    real: tuple[str, ...],
    false: tuple[str, ...],
    unmark: tuple[str, ...],
    save: str | None,
) -> None:
    """List a cell's incidents, the newest last, or mark some. The NAME `latest` is the newest.

    FOLDER is the recorder's; by default, that of the cell in /har. A marked incident is never
    deleted, and `har retrain` learns from it.

    \b
      har incidents
      har incidents --false latest
      har supervise ~/.local/state/rgbd_har/incidents/har/2026-03-02_03-14-15 --video stop.mp4
    """
    store = open_store(folder)
    if save is not None:
        if not store.is_recording:
            raise InputError(f"{store.folder}: no recorder is running there")
        store.request(save)
        store.await_answer()
        click.echo("Requested. It is listed once the seconds after this moment are recorded too.")
        return
    marks: dict[str, bool | None] = {}
    for names, mark in ((real, True), (false, False), (unmark, None)):
        for name in (_find(store, each).name for each in names):
            if marks.setdefault(name, mark) != mark:
                raise InputError(f"{name} is given two marks")
    shown = [store.mark(*each) for each in marks.items()] or store.incidents()[::-1]
    click.echo(f"In {store.folder}:")
    header = ("name", "when", "trigger", "mark", "MB", "reason")
    click.echo(tabulate(map(_row, shown), header, floatfmt=".1f") if shown else "no incidents")


def _find(store: IncidentStore, name: str) -> Incident:
    newest = store.incidents()[:1] if name == "latest" else []
    return newest[0] if newest else store.incident(Path(name).name)


def _row(incident: Incident) -> tuple[object, ...]:
    when = time.strftime("%a %H:%M", time.localtime(incident.time))
    reason = printable(incident.reason)
    return incident.name, when, incident.trigger, MARKS[incident.mark], incident.size / 1e6, reason
