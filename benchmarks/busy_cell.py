"""A simulated cell in which everyone is at work, as a film that can be played round and round.

Each person walks a few steps, does something with their hands and walks back. Nobody falls or
comes near the robot, so any stop is false.
"""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import yaml

from benchmarks.accuracy_cell import HALL
from har_nodes.core.frames import SECOND, Array, RgbdFrame
from har_nodes.core.observation import Observation
from har_nodes.core.robot import read_robot
from har_nodes.pipeline.setup import Setup, Streams, Wiring
from har_nodes.recognition.model import load_model
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Viewpoint, robot_arm
from har_nodes.simulation.scene import Scene

RATE = 15
SENSOR = Sensor(rate=RATE)
LOOP = 12  # seconds after which everyone is back where they began
EMPTY = 2  # seconds of the empty cell, before that
ROBOT, REACH = (-2.6, 0.0), 0.45
#: Each looks at the people, and none has anyone between it and the robot.
VIEWS = [
    Viewpoint((x, y), 2.6, 22, math.degrees(math.atan2(-y, aim - x)))
    for x, across, aim in ((-3.4, 2.2, 0.4), (-0.6, 4.3, -0.3), (-4.3, 0.9, 1.2), (-2.0, 3.6, 0.2))
    for y in (across, -across)
]


class _Worker(Actor):
    """Repeats a script, which they are `ahead` seconds into when the scene begins."""

    ahead = 0.0

    def joints(self, times: Array) -> Array:
        return super().joints((times + self.ahead) % LOOP)


def workers(people: int) -> list[Actor]:
    columns = max(math.ceil(people / 5), 2)
    rows = math.ceil(people / columns)
    actors: list[Actor] = []
    for index in range(people):
        row, column = divmod(index, columns)
        x, y = 0.5 + 0.8 * column, 4.4 * row / rows - 2.0
        actor = _Worker(index + 1, (x, y), 90, Physique.random(index + 1), seed=index)
        actor.walk((x, y + 4.4 / rows - 0.55)).turn(180 - 100 * index)
        (actor.wave, actor.drink, actor.phone_call)[index % 3](3.0)
        actor.walk((x, y)).turn(90).until(LOOP)
        actor.ahead = LOOP * index / people
        actors.append(actor)
    return actors


class Film:
    """Each camera's frames, by name: some of the `empty` cell, and a loop of the `busy` one."""

    def __init__(self, cameras: int = 4, people: int = 6, sensor: Sensor = SENSOR) -> None:
        self.views = {f"c{index}": view for index, view in enumerate(VIEWS[:cameras])}
        self.sensor = sensor
        self.empty: dict[str, list[RgbdFrame]] = {}
        self.busy: dict[str, list[RgbdFrame]] = {}
        room, actors = replace(HALL, movers=(robot_arm(ROBOT, REACH),)), workers(people)
        # A camera that repeats one of its last 16 images counts as frozen.
        shortest = max(EMPTY, 20 / sensor.rate)
        for seed, (name, view) in enumerate(self.views.items()):
            for frames, cast, seconds in ((self.empty, [], shortest), (self.busy, actors, LOOP)):
                shots = film(Scene(cast, seconds, view, room, seed), sensor)
                frames[name] = [replace(shot.frame, frame_id=f"{name}_optical") for shot in shots]

    def of_the_first(self, cameras: int) -> "Film":
        other = copy.copy(self)
        other.views = dict(list(self.views.items())[:cameras])
        return other

    def play(
        self, seconds: float, is_busy: Callable[[float], bool] = lambda time: time >= EMPTY
    ) -> Iterator[Observation]:
        """Every camera's frames, by stamp. The cameras take turns."""
        rate = self.sensor.rate
        for index in range(round(seconds * rate)):
            for turn, name in enumerate(self.views):
                frames = (self.busy if is_busy(index / rate) else self.empty)[name]
                time = (index + turn / len(self.views)) / rate
                stamp = 1_700_000_000 * SECOND + round(time * SECOND)
                frame = replace(frames[index % len(frames)], stamp=stamp)
                yield Observation(stamp, frame, camera=name, time=time)

    def wirings(self, folder: Path, budget: float) -> dict[str, Wiring]:
        """For the cameras' chains with no ROS, with this `budget` for poses."""
        setup, model = Setup(robot_file=str(self.write_robot_file(folder))), load_model(None)
        robot = read_robot(setup.robot_file)
        wiring = Wiring(
            Streams(depth=True, color=True),
            setup,
            recipe=model.recipe,
            model=model,
            robot=robot,
            transforms=robot.transforms(),
            overrides={"budget": budget},
            cameras=len(self.views),
        )
        return dict.fromkeys(self.views, wiring)

    @staticmethod
    def topics(camera: str) -> dict[str, str]:
        return {f"{role}_topic": f"/{camera}/{role}/image_raw" for role in ("depth", "color")}

    def write_robot_file(self, folder: Path) -> Path:
        cameras = [
            {
                "name": name,
                "camera": f"{name}_optical",
                **self.topics(name),
                "frame": "world",
                "at": view.origin.tolist(),
                "rpy_degrees": [0, view.tilt, view.facing],
            }
            for name, view in self.views.items()
        ]
        volume = [
            {"frame": "world", "at": [*ROBOT, 0.7], "radius": REACH + 0.1},
            {"frame": "world", "at": [*ROBOT, 0.3], "size": [0.4, 0.4, 0.6]},
        ]
        motion = {"top_speed": 0.5, "stopping_time": 0.1, "fixed_frame": "world"}
        path = folder / "cell.yaml"
        path.write_text(yaml.safe_dump(motion | {"volume": volume, "cameras": cameras}))
        return path
