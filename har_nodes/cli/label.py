"""`har label`: label a recording on a local page."""

import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from har_nodes.cli.options import PATH, model_option, options_from
from har_nodes.core.errors import InputError
from har_nodes.core.names import clean_names
from har_nodes.labelling.label_store import LabelStore
from har_nodes.labelling.page import LabelPage
from har_nodes.labelling.player import Player
from har_nodes.offline import ReadOptions
from har_nodes.recognition.model import load_model
from har_nodes.recordings.labels import LABELS_FILE
from har_nodes.web.remembered import new_secret, recall, remember
from har_nodes.web.server import PageServer


@click.command()
@click.argument("recording", type=PATH)
@click.option(
    "--dataset",
    type=PATH,
    help="The folder of labels.csv. [default: the nearest that lists RECORDING, else its own]",
)
@click.option("--subject", default="", help="Who you label first; or type it on the page.")
@click.option("--labels", default="", help="Labels for the keys 1 to 9 from now on: weld,carry.")
@model_option
@click.option(
    "--port", type=click.IntRange(0, 65535), help="[default: the last one, or any free one]"
)
@click.option("--browser/--no-browser", default=True, help="Open the page. [default: browser]")
@options_from(ReadOptions)
def command(
    recording: Path,
    dataset: Path | None,
    subject: str,
    labels: str,
    model: Path | None,
    port: int | None,
    browser: bool,
    **options: Any,
) -> None:
    """Play RECORDING on a local page, and accept or fix the model's suggestions.

    Every change is saved to labels.csv at once. Only this machine can open the page.

    \b
      har label cell/shift.csv.gz --subject 4 --labels weld,carry
    """
    trained, store = load_model(model), LabelStore(recording, dataset)
    with closing(Player.open(recording, trained, ReadOptions(**options))) as player:
        page = LabelPage(player, store, subject, clean_names(labels), trained.labels)
        server, url = _serve(page, f"label {store.folder.resolve()} {store.name}", port)
        with server, suppress(KeyboardInterrupt):
            click.echo(url)
            click.echo(f"Changes are saved to {store.folder / LABELS_FILE}. Ctrl-C ends.", err=True)
            if browser:  # a text browser would block
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.serve_forever()


def _serve(page: LabelPage, name: str, port: int | None) -> tuple[PageServer, str]:
    """At the address that this recording had before, so that a tab left open carries on."""
    before = recall(name)
    secret = before.get("secret") or new_secret()
    try:
        server = PageServer({secret: page}, before.get("port", 0) if port is None else port)
    except InputError:
        if port is not None:
            raise
        secret = new_secret()  # whatever has the old port may have heard the old secret
        server = PageServer({secret: page})
    remember(name, {"secret": secret, "port": server.server_port})
    return server, server.url(secret)
