"""Makes demo.gif: the demo scene, labelled by the starter model and watched by the supervisor."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
from PIL import Image

from har_nodes.core.files import atomic, resource
from har_nodes.core.frames import Array
from har_nodes.core.observation import Observation
from har_nodes.core.robot import Placement, read_robot
from har_nodes.drawing.overlay import paint
from har_nodes.pipeline.recognizer import Recognizer
from har_nodes.recognition.model import load_model
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.supervisor import Supervisor
from har_nodes.simulation import scripts
from har_nodes.simulation.camera import Sensor, film

RATE, KEEP = 30, 3  # every third frame is shown
SHOWN = slice(21, 180)  # of those; before it, the supervisor is starting
SIZE, CEILING = (640, 480), 60  # pixels; the ceiling is cut off


def pictures() -> Iterator[Array]:
    robot = read_robot(resource("config/robots/demo.yaml"))
    transforms = robot.transforms()
    recognize = Recognizer(load_model(None))
    supervisor = Supervisor(SafetySettings(), robot, transforms)
    scene = scripts.demo()
    (arm,), travelled = scene.room.movers, 0.0  # the arm moves at the speed that it is allowed
    obedient = replace(scene, room=replace(scene.room, movers=(lambda _: arm(travelled),)))
    sensor = Sensor(*SIZE, RATE / KEEP, noise=0, holes=0, flying=0)
    shots = film(obedient, replace(sensor, width=2 * SIZE[0], height=2 * SIZE[1]))

    for index, skeletons in enumerate(scene.skeletons(RATE, noise=0.002, dropout=0)):
        stamp, now = skeletons.stamp, index / RATE
        activities = recognize(skeletons)
        supervisor.observe("skeletons/raw", skeletons, now, stamp)
        supervisor.observe("activities", activities, now, stamp)
        safety = supervisor.decide(now, stamp)
        travelled += safety.speed_scale / RATE
        if index % KEEP == 0:
            large = next(shots).frame  # shrinking it smooths the edges
            color = cv2.resize(large.color, SIZE, interpolation=cv2.INTER_AREA)
            rgbd = replace(large, camera=sensor.camera, depth=large.depth[::2, ::2], color=color)
            placement = Placement.of(robot, transforms, skeletons.frame_id, stamp)
            seen = Observation(stamp, rgbd, skeletons=skeletons, activities=activities)
            seen.safety, seen.placement = safety, placement
            yield paint(seen)[CEILING:]


def main() -> None:
    images = [cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) for picture in pictures()][SHOWN]
    # With one palette and no dithering, what stands still costs nothing after the first frame.
    sample = Image.fromarray(cv2.vconcat(images[::10]))
    commonest = [value for _, color in sorted(sample.getcolors(2**24))[-16:] for value in color]
    palette = sample.quantize(47, Image.Quantize.MAXCOVERAGE, kmeans=3)
    palette.putpalette(commonest + palette.getpalette()[: 3 * 47])
    first, *rest = (
        Image.fromarray(image).quantize(palette=palette, dither=Image.Dither.NONE)
        for image in images
    )
    with atomic(Path(__file__).with_name("demo.gif")) as draft:
        first.save(draft, save_all=True, append_images=rest, duration=1000 * KEEP // RATE, loop=0)


if __name__ == "__main__":
    main()
