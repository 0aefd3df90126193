from types import SimpleNamespace

import numpy as np

from har_nodes.core.frames import SECOND, SilhouetteFrame, SkeletonFrame
from har_nodes.skeleton.body_ids import UNMATCHED, BodyIds


def column(x, count):
    return np.array([(x, y, 3.0) for y in np.linspace(-0.8, 0.8, count)])


def step(ids, bodies, silhouettes=None, seconds=0.0):
    """The tracks given to `bodies`. Both arguments map an id to where that person stands."""
    stamp = round(seconds * SECOND)
    if silhouettes is not None:
        seen = [SimpleNamespace(track=n, points=column(x, 200)) for n, x in silhouettes.items()]
        ids.observe(SilhouetteFrame(stamp, "", tuple(seen)))
    joints = [column(x, 20) for x in bodies.values()]
    return ids(SkeletonFrame.of(stamp, tuple(bodies), joints)).tracks


def test_without_silhouettes_bodies_keep_their_own_ids():
    assert step(BodyIds(), {3: 0, 4: 1}) == (3, 4)


def test_a_changed_body_id_is_the_same_person():
    ids = BodyIds()
    assert step(ids, {1: 0, 2: 1}, {2: 0.05, 1: 1.05}) == (2, 1)
    assert step(ids, {2: 1, 9: 0}, {2: 0.05, 1: 1.05}, 0.1) == (1, 2)


def test_a_body_with_no_silhouette_is_kept_and_takes_nobody_elses_id():
    assert step(BodyIds(), {1: 2, 2: 0, 3: 0.2}, {1: 0}) == (UNMATCHED + 1, 1, UNMATCHED + 3)


def test_an_id_outlasts_its_silhouette():
    ids = BodyIds()
    step(ids, {1: 0}, {5: 0})
    assert step(ids, {1: 0}, {}, 0.1) == (5,)
    assert step(ids, {1: 3}, None, 9) == (5,)


def test_people_who_stand_close_do_not_trade_ids():
    ids = BodyIds()
    step(ids, {1: 0, 2: 0.3}, {5: 0, 6: 0.3})
    assert step(ids, {1: 0.17, 2: 0.13}, {5: 0, 6: 0.3}, 0.1) == (5, 6)


def test_a_late_body_meets_the_silhouettes_of_its_own_time():
    ids = BodyIds()
    step(ids, {}, {5: 0, 6: 0.6}, 0)
    step(ids, {}, {5: 0.6, 6: 0}, 0.4)
    assert step(ids, {1: 0}, None, 0) == (5,)
