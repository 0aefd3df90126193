"""The decision: stop, slow or run. It reads no clock and sends nothing; times are given to it."""

import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from har_nodes.core.errors import InputError
from har_nodes.core.frames import ActivityFrame, DepthSample
from har_nodes.core.robot import Robot
from har_nodes.core.safety_state import Cause, SafetyFrame, State
from har_nodes.core.transforms import Transforms
from har_nodes.safety.dangers import Dangers
from har_nodes.safety.limits import Limit, Limits, distance
from har_nodes.safety.merging.matching import Matcher
from har_nodes.safety.overview import Frame, Overview
from har_nodes.safety.ramp import Ramp
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.setup_checks import check_sight
from har_nodes.safety.sources import DEPTH, SILHOUETTES, make_sources
from har_nodes.safety.surroundings import Surroundings
from har_nodes.safety.watch import CameraWatch

if TYPE_CHECKING:
    from har_nodes.safety.empty_cell import EmptyView

CONFIRM = "once nobody is in the cell, call safety/confirm_empty"
STARTING = ("starting", "waiting for")  # how the reasons of a healthy start begin
_RESTORED = ", before the restart"
_DOWN_SHOWS_WITHIN = 4.0  # seconds of watching after which someone on the floor has been labelled


class Supervisor:
    """`now` is always seconds on a steady clock, and `clock` nanoseconds on that of the stamps."""

    def __init__(self, settings: SafetySettings, robot: Robot, transforms: Transforms) -> None:
        self.sources = make_sources(settings)
        moving = settings.camera_motion == "moving"
        self.cameras = {
            source.camera: CameraWatch(source.camera, source.camera + DEPTH in self.sources, moving)
            for source in self.sources.values()
        }
        self.world = Surroundings(settings, robot, transforms, self.cameras)
        self.people = self.world.people
        self.latch = "started latched" if settings.start_latched else ""  # its cause
        #: What must outlive this process: a latch, a danger, a halt, or someone hidden nearby.
        self.unresolved = ""
        self._settings = settings
        matcher = Matcher(lone_camera=len(self.cameras) == 1)
        self._limits = Limits(settings, robot, self.world, matcher)
        self.overview = Overview(settings, robot, transforms, self.world, self._limits, matcher)
        self._dangers = Dangers(settings, self.world, self._limits)
        self._ramp = Ramp(settings.resume_delay, settings.ramp_time)
        self._decided: float | None = None
        self._restored = False
        self._watching_since: float | None = None  # with every source fresh

    def observe(self, topic: str, frame: Frame, now: float, clock: int) -> None:
        """Take a source's frame. One that cannot be used stops the robot until one that can."""
        source = self.sources[topic]
        if isinstance(frame, DepthSample):
            self.sources[source.camera + SILHOUETTES].excuse = source.excuse = frame.problem
            if frame.problem:
                return  # the tracker's silence stops the robot, and now the reason is known
        try:
            source.check_stamp(frame.stamp, now, clock)
        except InputError as error:
            source.fault = str(error)
            if not isinstance(frame, ActivityFrame):
                return  # but a late word of danger is still heeded
        try:
            if isinstance(frame, ActivityFrame):
                self.world.observe_labels(source, frame, now)
                self._dangers.labelled = frame.stamp
            elif isinstance(frame, DepthSample):
                self.world.observe_depth(source, frame, now)
            else:
                self.world.observe_people(source, frame, now)
            self.overview.observe(source, frame, now)
        except InputError as error:
            source.fault = str(error)
        except Exception as error:  # its stamp was fresh, but its content was not taken in
            source.fault = repr(error)
            raise

    def decide(self, now: float, clock: int) -> SafetyFrame:
        """Call this after each frame, and several times within each timeout."""
        faults, dangers = list(self.faults(now)), list(self._dangers.current())
        rules = self.overview.rules
        lasting = dangers if self._dangers.have_lasted(bool(dangers), now) else []
        self.latch = self.latch or next(chain(lasting, rules.holding("latch")), "")
        self._watching_since = None if faults else self._watching_since or now
        ages = {each.camera: each.age for each in self.sources.values() if each.kind == DEPTH}
        self._limits.timeout = self.timeout
        limits = [*self._limits.all(ages), *rules.limits()]
        # Far things that nobody is tracked in would only clutter the reason.
        telling = [each for each in limits if each.scale < 1 or each.cause == Cause.PERSON]
        tightest = min(telling, key=lambda each: each.rank, default=None)
        limit = next(
            self._stops(dangers, faults, now), tightest or Limit(1.0, Cause.NONE, "nobody in view")
        )
        hiding = [each for each in limits if each.cause == Cause.HIDDEN_PERSON and not each.scale]
        self.unresolved = self.latch or next(
            chain(
                dangers,
                (each.reason for each in hiding),
                rules.halts,
                self.overview.zones.stricter_than_the_file(),
            ),
            "",
        )
        self._decided = now

        # The ramp keeps the reason for which it waits. A start is none worth repeating.
        starting = limit.cause == Cause.NOT_CONFIRMED or limit.reason.startswith(STARTING)
        scale = self._ramp(limit.scale, "" if starting else limit.reason, now)
        reason, cause = limit.reason, limit.cause if limit.scale < 1 else Cause.NONE
        if scale < limit.scale:
            past = self._ramp.reason.partition("; ")[0]  # without the advice that went with it
            waiting = f"all clear, resuming in a moment; it had stopped because {past}"
            waiting = waiting if past else "all clear; starting in a moment"
            reason = waiting if scale == 0 else self._ramp.reason or f"speeding up: {reason}"
            cause = Cause.RESUMING
        separations = [each.separation for each in limits]
        known = not faults and not any(map(math.isnan, separations))
        protection = (tightest and tightest.protection) or self._limits.protection()
        return SafetyFrame(
            clock,
            self.world.fixed_frame,
            State.STOP if scale == 0 else State.RUN if scale == 1 else State.SLOW,
            scale,
            min(separations, default=math.inf) if known else math.nan,
            reason,
            protection.stop_distance if protection else math.nan,
            protection.at_top_speed if protection else math.nan,
            bool(self.latch),
            cause,
            tuple(rules.holding("alert")),
        )

    @property
    def timeout(self) -> float:
        """The most seconds for which the loss of a camera can go unnoticed."""
        depth = (self.sources.get(name + SILHOUETTES) for name in self.cameras)
        return max(source.timeout if source else self._settings.timeout for source in depth)

    @property
    def empty_views(self) -> "dict[str, EmptyView]":
        """Each fixed camera's view of the empty cell, of those that have one."""
        spaces = {name: camera.free_space for name, camera in self.cameras.items()}
        return {name: space.empty for name, space in spaces.items() if space and space.empty}

    def load_empty_cell(self, path: Path) -> None:
        from har_nodes.safety.memory import load_empty_cell  # it needs OpenCV

        for name, view in load_empty_cell(path).items():
            if name in self.cameras and (space := self.cameras[name].free_space):
                space.adopt(view)

    def restore(self, unresolved: str) -> None:
        """Start latched, for what an earlier process left `unresolved`."""
        self.latch = self.unresolved = unresolved.removesuffix(_RESTORED) + _RESTORED
        self._restored = True

    def reset(self, now: float) -> tuple[bool, str]:
        """Clear the latch and forget hidden people, or refuse and say why."""
        if objection := self._objection(now):
            return False, f"refused, {objection}"
        if self._restored and now - (self._watching_since or now) < _DOWN_SHOWS_WITHIN:
            return False, "refused, it has only just started to watch; try again in a few seconds"
        done = [f"cleared: {self.latch}"] if self.latch else []
        done += [f"ended: {halt}" for halt in self.overview.rules.release()]
        if self.overview.disagreement:
            done.append("forgot that the cameras disagreed")
        self.overview.agreement.forget()
        self._dangers.start_over()
        self.latch, self._restored = "", False
        return True, "; ".join(done + self._forget()) or "nothing to reset"

    def ready_to_confirm(self, now: float) -> bool:
        """Whether every source is fresh, and each fixed camera has given enough images."""
        spaces = filter(None, (camera.free_space for camera in self.cameras.values()))
        fresh = not any(source.problem(now) for source in self.sources.values())
        return fresh and all(space.can_confirm for space in spaces)

    def confirm_empty(self, now: float) -> tuple[bool, str]:
        """Take what the cameras see now as the empty cell, blind spots and all, or refuse."""
        if objection := self._objection(now) or next(self._not_empty(now), ""):
            return False, f"refused, {objection}"
        for camera in self.cameras.values():
            if camera.free_space and camera.view:
                camera.free_space.confirm(camera.frame_id, camera.view)
                camera.regions = []
                for key in [key for key in self.people.seen if key[0] == camera.name]:
                    del self.people.seen[key]  # whatever the tracker saw is part of the cell now
                    camera.furniture.add(key[1])
        unseen = self.world.blind_spots(
            now, self.overview.rulebook.rules, self.overview.zones.placed
        )
        told = ["the cell is taken to be empty as it is now", *unseen]
        return True, "; ".join(told + self._forget())

    def faults(self, now: float) -> Iterator[str]:
        """What is wrong with the sources and the set-up. A known cause comes before a silence."""
        problems = [(not each.excuse, each.problem(now)) for each in self.sources.values()]
        yield from (text for _, text in sorted(problems, key=lambda each: each[0]) if text)
        for name, camera in self.cameras.items():
            if camera.setup_problem:
                yield f"{self._limits.camera_name(name)}: {camera.setup_problem}"
        if self.overview.fault:
            yield self.overview.fault

    def refusal(self, camera: str) -> str:
        """Why the latest frames of this camera could not be used, if they could not."""
        own = (each for each in self.sources.values() if each.camera.strip("/") == camera)
        return next((each.fault for each in own if each.fault), "")

    def _stops(self, dangers: list[str], faults: list[str], now: float) -> Iterator[Limit]:
        """Every reason to stop, however far off people are. The first is the one that is told."""
        if self.latch:
            yield Limit(0.0, Cause.LATCHED, f"{self.latch}; latched until safety/reset")
        yield from (Limit(0.0, Cause.DANGER, text) for text in dangers)
        yield from (Limit(0.0, Cause.FAULT, text) for text in faults)
        if self.overview.disagreement:
            yield Limit(0.0, Cause.FAULT, self.overview.disagreement)
        for name, camera in self.cameras.items():
            if (space := camera.free_space) and (space.empty is None or space.problem):
                cause = "the empty cell has not been confirmed"
                if space.problem:
                    cause = f"{self._limits.camera_name(name)}: {space.problem}"
                advice = "give its time with --empty-at" if self._settings.replay else CONFIRM
                yield Limit(0.0, Cause.NOT_CONFIRMED, f"{cause}; {advice}")
        if self._decided is None:
            yield Limit(0.0, Cause.FAULT, "starting")
        elif now - self._decided > self._settings.timeout:
            yield Limit(0.0, Cause.FAULT, f"the supervisor stalled for {now - self._decided:.2f} s")
        for key in self.world.unplaced(now):
            text = f"{self._limits.name(key)} is in view, but has no measured position"
            yield Limit(0.0, Cause.FAULT, text)

    def _objection(self, now: float) -> str:
        """Why an operator's word cannot be taken now."""
        rules = (f"still seen: {text}" for text in self.overview.rules.holding("latch"))
        faults = (f"cannot see whether it is safe: {fault}" for fault in self.faults(now))
        return next(chain(self._dangers.objections(), rules, faults), "")

    def _not_empty(self, now: float) -> Iterator[str]:
        """Why the cell cannot be confirmed empty. People far from the robot are no obstacle."""
        if not self.ready_to_confirm(now):
            yield "the cameras have only just started; try again in a second"
        protection = self._limits.protection()
        for person in self.people.seen.values():
            far = protection and person.separation > protection.at_top_speed
            # A tall, narrow thing has a person's outline, so that alone does not outvote a person.
            sure = person.confidence > (0.5 if person.travel > 0.5 else 0.9)
            if (sure or person.walks) and not far:
                yield f"{self._limits.name(person.key)} is {distance(person.separation)}"
        for name, camera in self.cameras.items():
            if camera.free_space and camera.view and (problem := check_sight(camera.view)):
                yield f"{self._limits.camera_name(name)}: {problem}"

    def _forget(self) -> list[str]:
        """Forget the people and obstacles that are out of sight, and say who those were."""
        for camera in self.cameras.values():
            if camera.path:
                camera.path.forget()
        return [f"forgot {self._limits.name(each.key)}" for each in self.people.forget_hidden()]
