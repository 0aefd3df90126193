"""Config files that users pick by name, such as `camera:=realsense`, or bring themselves."""

from pathlib import Path

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.files import resource


def shipped(folder: str) -> list[str]:
    """The names of the files in `config/<folder>`."""
    return sorted(file.stem for file in resource(f"config/{folder}").glob("*.yaml"))


def find_config(folder: str, name: str, what: str) -> Path:
    """The file for a name in `config/<folder>`, or for the path of a user's own."""
    if name.lower().endswith((".yaml", ".yml")):
        return Path(name).expanduser()
    if name not in shipped(folder):
        raise InputError(f"no {what} '{name}': {suggest(name, shipped(folder))}")
    return resource(f"config/{folder}/{name}.yaml")
