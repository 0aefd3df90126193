"""Train the network that tells people from things: `python -m training.person_network`.

It needs PyTorch, and the recordings `utd_depth` and `scenes/lab_queue.mcap` under HAR_DATA.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks.hall_scenes import Random
from benchmarks.harness import data
from har_nodes.core.frames import Array, Camera
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.vision.silhouettes.bodies import SampledDepth
from har_nodes.vision.silhouettes.grid import Grid, grow
from har_nodes.vision.silhouettes.person_network import LAYERS, WEIGHTS, features, forward
from training.halls import Rendering, real_people, renderings
from training.sensors import fitted_floor, measured

RENDERINGS, STEPS, BATCH = 3800, 15_000, 12  # one more rendering is made in each step
EMPTY_FROM = 103  # the frame from which everyone has left the lab
CROP = (64, 80)  # rows and columns


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleDict()
        for name, (inputs, outputs, size, stride, dilation) in LAYERS.items():
            convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2 * dilation, dilation)
            rest = [] if name == "logits" else [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
            self.layers[name] = nn.Sequential(convolution, *rest)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        blocks = forward(images, lambda name, x: self.layers[name](x), nn.Upsample(scale_factor=2))
        return functional.pixel_shuffle(blocks, 2)[:, 0]

    def save(self, path: Path) -> None:
        """Write each layer as one matrix and a bias, with its batch norm folded in."""
        arrays = {}
        for name, (layer, *rest) in self.eval().layers.items():
            layer = nn.utils.fuse_conv_bn_eval(layer, rest[0]) if rest else layer
            arrays[name] = layer.weight.detach().flatten(1).half().numpy()
            arrays[f"{name}_bias"] = layer.bias.detach().numpy()
        np.savez_compressed(path, **arrays)


def example(rendering: Rendering, random: Random) -> tuple[Array, Array, Array]:
    """A crop's features, which of its cells show a person, and each cell's weight in the loss."""
    if random.random() < 0.5:
        mirrored = {name: getattr(rendering, name)[:, ::-1] for name in ("depth", "owner")}
        rendering = replace(rendering, floor=rendering.floor * (-1, 1, 1, 1), **mirrored)
    people = np.maximum(rendering.owner, 0)
    sizes = np.bincount(people.ravel())
    # Small people count nearly as much as large ones, in the choice of a crop and in the loss.
    worth = np.clip(25 / np.sqrt(sizes + 1), 0.4, 4)
    height, width = people.shape
    centre = random.uniform((0.25 * height, 0), (0.75 * height, width))
    if sizes[1:].any() and random.random() < 0.5:
        chosen = people == random.choice(np.flatnonzero(sizes[1:]) + 1)
        centre = np.argwhere(chosen).mean(axis=0) + random.normal(0, 18, 2)
    top, left = np.clip(centre - np.divide(CROP, 2), 0, np.subtract(people.shape, CROP)).astype(int)
    window = np.s_[top : top + CROP[0], left : left + CROP[1]]
    lens = rendering.camera
    camera = Camera(CROP[1], CROP[0], lens.fx, lens.fy, lens.cx - left, lens.cy - top)
    crop = replace(rendering, depth=rendering.depth[window], owner=rendering.owner[window])
    depth, person = measured(crop, random), people[window] > 0
    weights = np.where(person, worth[people[window]], np.where(grow(person), 0.3, 1))
    weights *= (depth > 0) * np.where(depth < 5, 1, 0.4)
    image = features(SampledDepth(Grid(camera), depth, fitted_floor(crop, random)))
    return image, person.astype(np.float32), weights.astype(np.float32)


def train(network: Network, halls: Iterator[Rendering], path: Path, random: Random) -> None:
    scenes = list(islice(halls, RENDERINGS))
    network.train().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.03)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, STEPS, pct_start=0.08)
    total = 0.0
    for step in range(1, STEPS + 1):
        scenes += islice(halls, 1)
        batch = [example(scenes[index], random) for index in random.choice(len(scenes), BATCH)]
        images, truth, weights = (torch.from_numpy(np.stack(x)) for x in zip(*batch, strict=True))
        logits = network(images.contiguous(memory_format=torch.channels_last))
        loss = functional.binary_cross_entropy_with_logits(logits, truth, weights)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.3)
        optimizer.step()
        schedule.step()
        total += loss.item()
        if step % 200 == 0:
            print(f"step {step} of {STEPS}: loss {total / 200:.4f}", flush=True)
            total = 0.0
            copy.deepcopy(network).save(path)


def main() -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    reliefs = real_people(data() / "utd_depth", random)
    empty = list(read_rgbd(data() / "scenes/lab_queue.mcap"))[EMPTY_FROM:]
    train(Network(), renderings(random, reliefs, empty), WEIGHTS, random)


if __name__ == "__main__":
    main()
