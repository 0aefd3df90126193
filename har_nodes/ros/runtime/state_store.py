"""Keeps a supervisor's latch and empty cell on the disk, so that they outlive its process."""

import hashlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic, state_dir
from har_nodes.core.safety_state import without_figures
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.supervisor import Supervisor


def state_folder(settings: SafetySettings, namespace: str) -> Path:
    """`state_dir`, or else a folder of this user's that belongs to this namespace and robot."""
    if settings.state_dir:
        return Path(settings.state_dir).expanduser()
    robot = settings.robot_file and Path(settings.robot_file).expanduser().absolute()
    mark = hashlib.sha256(str(robot or os.environ.get("ROS_DOMAIN_ID")).encode()).hexdigest()[:8]
    return state_dir() / f"{namespace.strip('/').replace('/', '.')}-{mark}"


class StateStore:
    """Restores the supervisor when it is made. It writes on a thread, so a stop never waits."""

    def __init__(self, folder: Path, supervisor: Supervisor) -> None:
        self.problem = ""
        self._supervisor = supervisor
        self._latch, self._cell = folder / "latch.txt", folder / "empty_cell.npz"
        self._writer = ThreadPoolExecutor(1)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with atomic(folder / "in_use") as draft:  # better to fail now than when it matters
                draft.touch()
            if self._latch.exists():
                text = self._latch.read_text(errors="replace")[:500].strip()
                supervisor.restore(text or "it was latched")
        except (OSError, InputError) as error:
            raise InputError(f"cannot keep the latch in {folder}; set state_dir: {error}") from None
        if self._cell.exists():
            try:
                supervisor.load_empty_cell(self._cell)
            except InputError as error:  # the robot then waits for a new confirmation
                self.problem = str(error)
        self._saved_latch = self._cause()

    def update(self, now: float, confirmed: bool = False) -> None:
        """Save whatever has changed. Call it after each decision."""
        if (cause := self._cause()) != self._saved_latch:
            self._saved_latch = cause
            self._submit(partial(self._write_latch, self._supervisor.unresolved))
        if confirmed and (views := self._supervisor.empty_views):
            from har_nodes.safety.memory import save_empty_cell

            self._submit(partial(save_empty_cell, self._cell, views))

    def close(self) -> None:
        self._writer.shutdown()

    def _cause(self) -> str:
        return without_figures(self._supervisor.unresolved)

    def _write_latch(self, text: str) -> None:
        if text:
            with atomic(self._latch) as draft:
                draft.write_text(text + "\n")
        else:
            self._latch.unlink(missing_ok=True)

    def _submit(self, write: Callable[[], None]) -> None:
        def attempt() -> None:
            try:
                write()
                self.problem = ""
            except (OSError, InputError) as error:
                self.problem = f"not saved, so a restart would lose it: {error}"

        self._writer.submit(attempt)
