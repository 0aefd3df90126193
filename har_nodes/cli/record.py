"""`har record`."""

import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from har_nodes.cli.options import PATH, options_from
from har_nodes.core.errors import InputError
from har_nodes.core.names import clean_name, clean_names
from har_nodes.core.settings import Settings, setting
from har_nodes.recordings.collector import Collector, SavedTake
from har_nodes.ros.launch.plan import Pipeline

if TYPE_CHECKING:
    from har_nodes.ros.nodes.recorder import Recorder

_FIRST_FRAME_TIMEOUT = 15.0  # seconds to wait for the first frame of each topic
_ATTEMPTS = 3  # at one take, when nobody is there to be asked


@dataclass(frozen=True)
class TakeSettings(Settings):
    takes: int = setting(3, "Takes of each label.", (1, 1000))
    seconds: float = setting(5.0, "The length of a take.", (0.5, 600))
    countdown: int = setting(3, "Seconds to get into place.", (0, 600))
    images: bool = setting(False, "Store depth and colour too. They show who people are.")
    ask: bool = setting(True, "Wait for Enter before each take, and offer to redo it.")


@click.command()
@click.argument("dataset", type=PATH)
@click.option("--subject", required=True, help="A name or number for the person who performs.")
@click.option("--labels", required=True, help="The activities, separated by commas.")
@options_from(TakeSettings)
@options_from(Pipeline, "namespace")
def command(dataset: Path, subject: str, labels: str, **options: Any) -> None:
    """Record labelled takes from a running pipeline into the folder DATASET.

    Each take is saved and listed in labels.csv as it ends. Ctrl-C ends the take under way early,
    and keeps it. Takes with the label `unknown` teach what to ignore.

    \b
      har record cell --subject 1 --labels lift,reach,unknown
    """
    from har_nodes.ros.nodes.recorder import Recorder
    from har_nodes.ros.runtime.host import Host

    takes = TakeSettings.among(options)
    names = clean_names(labels)
    if not names or not clean_name(subject):
        raise InputError("--subject and --labels cannot be empty")
    collector = Collector(dataset, clean_name(subject), takes.images)
    host = Host(["har", *Pipeline.among(options).ros_arguments()])
    session = _Session(host.add(Recorder, images=takes.images), collector, takes)

    def run_session() -> None:
        try:
            session.run(names)
            host.finish()
        except BaseException as error:
            host.finish(None if isinstance(error, KeyboardInterrupt | EOFError) else error)

    threading.Thread(target=run_session, daemon=True).start()
    try:
        host.run()
    finally:
        with session.recording:  # waits until a take that was cut short is saved
            click.echo(f"{session.saved} take{'s' * (session.saved != 1)} added to {dataset}")


class _Session:
    """Talks the user through the takes."""

    def __init__(self, recorder: "Recorder", collector: Collector, takes: TakeSettings) -> None:
        self._recorder, self._collector, self._takes = recorder, collector, takes
        self.saved = 0
        self.recording = threading.Lock()

    def run(self, labels: list[str]) -> None:
        if topic := self._recorder.silent_topic(_FIRST_FRAME_TIMEOUT):
            self._end_if_interrupted()
            raise InputError(f"nothing on {topic}; launch the pipeline first, or run `har doctor`")
        # Round by round, so that a data set that is cut short has some of every label.
        for number in range(1, self._takes.takes + 1):
            for label in labels:
                self._take(label, f"{label}, take {number} of {self._takes.takes}")

    def _take(self, label: str, title: str) -> None:
        saved: SavedTake | None = None
        if self._ask(f"{title}. Enter starts, s skips: ") == "s":
            return
        failures = 0
        while True:
            try:
                saved = self._record(label, title, saved)
            except InputError as error:
                click.secho(f"  not kept: {error}", fg="red", err=True)
                self._end_if_interrupted()
                failures += 1
                if not self._takes.ask and failures == _ATTEMPTS:
                    raise InputError(f"{title}: {error}") from None
                if self._ask("  Enter tries again, s skips: ") == "s":
                    return
                continue
            self._end_if_interrupted()
            if self._ask("  Enter keeps it, r redoes it: ") != "r":
                return

    def _record(self, label: str, title: str, instead_of: SavedTake | None) -> SavedTake:
        for left in range(self._takes.countdown, 0, -1):
            click.echo(f"  {left}", nl=False, err=True)
            self._end_if_interrupted(within=1)
        click.secho(f"  Go: {title}, for {self._takes.seconds:g} s\a", bold=True, err=True)
        with self.recording:
            saved = self._collector.add(label, self._recorder.frames(self._takes.seconds))
            cut = self._recorder.host.finished.is_set()
            if instead_of and not cut:  # part of a take does not replace a whole one
                self._collector.remove(instead_of)
            else:
                self.saved += 1
            tracked = f"tracked in {saved.tracked:.0%} of {saved.frames} frames"
            click.echo(f"  {saved.row.recording}: {tracked}{', cut short' if cut else ''}")
        return saved

    def _end_if_interrupted(self, within: float = 0) -> None:
        if self._recorder.host.finished.wait(within):
            raise KeyboardInterrupt

    def _ask(self, prompt: str) -> str:
        if not self._takes.ask:
            return ""
        click.echo(prompt, nl=False, err=True)
        # Unbuffered, as a thread that waits on a buffer would block the exit after Ctrl-C.
        line = sys.stdin.buffer.raw.readline()  # type: ignore[union-attr]
        if not line:
            raise InputError("no more input; --no-ask records without prompts")
        return line.decode(errors="replace").strip().lower()[:1]
