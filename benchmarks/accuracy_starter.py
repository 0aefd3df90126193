"""The starter's recipe on rooms and people that it has not seen, and as a base for new labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import mean

from benchmarks.harness import data, table
from benchmarks.recognition import moved, play, raised, share, swapped
from benchmarks.starter_folds import StarterFold, folds
from har_nodes import starter
from har_nodes.core.frames import Activity, Danger
from har_nodes.core.takes import Take
from har_nodes.recognition.model import Model
from har_nodes.recognition.training import Training, extending
from har_nodes.recordings.labels import LabelMap
from har_nodes.skeleton import perturb

Played = Sequence[tuple[float, Activity]]

LATCH = 1.0  # seconds of danger after which the supervisor needs a reset
ON_THE_FLOOR = {("hdm05", "lie_down"), ("tst_fall", "lie_down")}  # where a latch is not false
#: UTD-MHAD's actions that are added to a base; none of them was used to choose how that is done.
NEW_LABELS = ("arm_cross", "baseball_swing", "basketball_shoot", "lunge", "push", "swipe_left")
TRAINED_SUBJECTS = ("1", "3", "5")
RENAME = LabelMap(starter.LABEL_MAP)


def latches(played: Played) -> int:
    """How many runs of danger last LATCH seconds; one that the recording cuts short counts too."""
    count, since = 0, None
    for time, activity in played:
        if activity.danger == Danger.DANGER:
            since = time if since is None else since
        elif since is not None:
            count, since = count + (time - since >= LATCH), None
    return count + (since is not None)


def found(model: Model, take: Take, played: Played) -> list[tuple[str, bool]]:
    """The label of each interval that the model could know, and whether it was raised in time."""
    return [
        (label, label in raised([x for x in played if clip.start <= x[0] <= clip.end + 0.5]))
        for clip in take.intervals
        if (label := RENAME(take.source, clip.label)) in model.labels
    ]


def room_counts(model: Model, take: Take, played: Played) -> Counter[str]:
    hits = [hit for _, hit in found(model, take, played)]
    counts = Counter(shared=len(hits), live=sum(hits))
    if (take.source, take.intervals[0].label) not in ON_THE_FLOOR:
        counts.update(seconds=round(take.duration), latches=latches(played))
    return counts


def bench_hits(take: Take, played: Played) -> dict[str, list[bool]]:
    """What the takes at the robot cell's bench show."""
    label, labels = take.intervals[0].label, raised(played)
    if label == "raise_hand":
        return {"takes of `raise_hand` in which it is found": ["raise_hand" in labels]}
    hits = {"other takes with a false `raise_hand`": ["raise_hand" in labels]}
    if label == "work":
        hits["time in takes of `work` that is `safe`"] = [
            x.danger == Danger.SAFE for _, x in played
        ]
        hits["takes of `work` with `drink` or `phone_call`"] = [
            bool(labels & {"drink", "phone_call"})
        ]
    return hits


def fall_hits(model: Model, take: Take, played: Played) -> dict[str, list[bool]]:
    steeper = moved(partial(perturb.tilt, degrees=50))
    return {
        "falls found": ["fall" in raised(played)],
        "falls latched": [latches(played) > 0],
        "falls found, left and right swapped every 0.4 s": [
            "fall" in raised(play(model, swapped(take, 0.4)))
        ],
        "falls found, camera 50° steeper": ["fall" in raised(play(model, steeper(take)))],
    }


def base_rows(fold: StarterFold) -> list[list[str]]:
    """Three takes of each new label from three people, for a base that never saw their room."""
    gestures = [take for take in fold.unseen_rooms if take.source == "utd_mhad"]
    new = [take for take in gestures if take.intervals[0].label in NEW_LABELS]
    taught = [x for x in new if x.subject in TRAINED_SUBJECTS and "_t4" not in x.name]
    training = Training(extending(fold.model), taught, fold.model)
    model = training.fit()

    tests = [x for x in new if x.subject not in TRAINED_SUBJECTS]
    right = [take.intervals[0].label in raised(play(model, take)) for take in tests]
    others = [x for x in gestures if x.subject not in TRAINED_SUBJECTS and x not in new]
    false = [bool(raised(play(model, take)) & set(NEW_LABELS)) for take in others[::2]]
    old = fold.unseen_people[::2] + [x for x in fold.unseen_rooms if x.source == "hdm05"] + others
    old = [x for x in old if RENAME(x.source, x.intervals[0].label) in fold.model.labels]
    before, after = (
        [hit for take in old for _, hit in found(fold.model, take, play(each, take))]
        for each in (fold.model, model)
    )
    return [
        ["takes of the new labels in which they are raised", share(right), str(len(right))],
        ["takes of its other actions that raise a new label", share(false), str(len(false))],
        [
            "takes of the base's labels in which they are raised, before",
            share(before),
            str(len(old)),
        ],
        ["and after", share(after), str(len(old))],
        [
            "the loss that `har train` estimates",
            f"{100 * mean(training.losses(model).values()):.1f}",
            "",
        ],
    ]


def measure() -> str:
    falls, rooms = starter.fall_times(data()), defaultdict[str, Counter[str]](Counter)
    people, strangers = defaultdict[str, list[bool]](list), defaultdict[str, list[bool]](list)
    extended: list[list[str]] = []
    for fold in folds():
        model = fold.model
        for takes, hits in ((fold.unseen_people, people), (fold.unseen_rooms, strangers)):
            for take in takes:
                played, shown = play(model, take), {}
                if take.name in falls:
                    shown = fall_hits(model, take, played)
                elif takes is fold.unseen_rooms or take.source == "tst_fall":
                    rooms[take.source].update(room_counts(model, take, played))
                if take.source == "hrc_cell":
                    shown = bench_hits(take, played)
                for name, values in shown.items():
                    hits[name] += values
        extended = extended or base_rows(fold)

    seen = rooms.pop("tst_fall")
    totals = {
        **rooms,
        "all unseen rooms": sum(rooms.values(), Counter()),
        "tst_fall, unseen people": seen,
    }
    room_rows = [
        [
            source,
            each["shared"],
            f"{100 * each['live'] / each['shared']:.1f}",
            f"{each['latches']} in {each['seconds'] / 3600:.2f} h",
        ]
        for source, each in totals.items()
    ]
    people_rows = [
        [name, share(people[name]), share(strangers[name]) if name in strangers else ""]
        for name in sorted(people, key=lambda name: not name.startswith("falls"))
    ]
    return "\n\n".join(
        [
            table(["%", "unseen people", "unseen room"], people_rows),
            table(
                ["left out", "intervals with a starter label", "raised, %", "false latches"],
                room_rows,
            ),
            table(["`--base`, on UTD-MHAD", "%", "takes"], extended),
        ]
    )
