"""One person over time: a Kalman filter on the floor, fed by every camera that sees them."""

import math
from dataclasses import dataclass, field

from har_nodes.safety.merging.sighting import Sighting
from har_nodes.safety.person import Key, Person

NO_MATCH = 9.0  # the cost of taking a track for someone new
_AGILITY = 1.0  # m²/s³: how fast the doubt about a walker's velocity grows
_COASTS = 1.0  # seconds for which someone unseen is expected to keep their velocity
_TOP_SPEED = 2.5  # m/s
_SAME_TRACK = 2.5  # taken off the cost of the track that was this person in the frame before
_BESIDE = 0.45  # metres between the centres of two people who stand shoulder to shoulder
_SAME_HEIGHT = 0.06  # metres
_UNPROVEN = 2.0  # added to the cost of someone who has no id yet
_JUMP = 0.9  # metres by which a centre can shift at once, as more of a body comes into view


@dataclass(slots=True, eq=False)
class Identity:
    place: complex  # this, `level` and `top` are as in a `Sighting`
    level: float
    time: float  # of the latest sighting
    since: float
    id: int = 0  # none, until they have lasted
    velocity: complex = 0j
    top: float = math.nan
    #: The variance of the place, its covariance with the velocity, and the velocity's variance.
    doubt: tuple[float, float, float] = (1.0, 0.0, 1.0)
    sightings: dict[str, Sighting] = field(default_factory=dict)  # the current one, by camera
    parts: dict[str, list[Person]] = field(default_factory=dict)  # other tracks of their body
    keys: dict[str, Key] = field(default_factory=dict)  # the last track that each camera gave them
    last: Person | None = None  # the track that showed them last
    unbroken_since: float = -math.inf  # they have not been out of sight for long since then

    @property
    def tracks(self) -> list[Person]:
        """Every track that shows them now."""
        parts = [part for each in self.parts.values() for part in each]
        return [each.track for each in self.sightings.values()] + parts

    def expected(self, time: float) -> complex:
        return self.place + self.velocity * min(time - self.time, _COASTS)

    def reach(self, time: float) -> float:
        """Metres from their last place within which they must be seen next."""
        return _JUMP + _TOP_SPEED * abs(time - self.time)

    def cost(self, sighting: Sighting) -> float:
        """Roughly the negative log-likelihood that `sighting` is of this person."""
        elapsed = abs(sighting.time - self.time)
        # Cameras are never calibrated exactly, and each sees another side of the body.
        variance = self._doubt_after(min(elapsed, _COASTS))[0] + sighting.spread**2 + 0.01
        miss = abs(sighting.place - self.expected(sighting.time))
        if self.sightings and miss > _BESIDE + sighting.spread:
            return math.inf  # another camera sees this person, and not there
        # Student's t, whose long tails forgive a sudden turn.
        cost = 4 * math.log1p(miss**2 / variance / 6) + math.log(variance / 0.02)
        taller = abs(sighting.top - self.top) / _SAME_HEIGHT
        cost += 0.5 if math.isnan(taller) else min(taller**2 / 2, 2.0) * sighting.share
        key = sighting.track.key
        if self.keys.get(key[0]) == key:
            cost -= _SAME_TRACK
        return cost if self.id else cost + _UNPROVEN

    def follow(self, sighting: Sighting) -> None:
        """The filter's update. A sighting that comes late does not turn its time back."""
        elapsed = max(sighting.time - self.time, 0.0)
        if elapsed > _COASTS:
            self.unbroken_since = sighting.time
        place, both, velocity = self._doubt_after(min(elapsed, _COASTS))
        total = place + sighting.spread**2
        gain, miss = place / total, sighting.place - self.expected(sighting.time)
        self.place = self.expected(self.time + elapsed) + gain * miss
        self.velocity += both / total * miss
        self.velocity /= max(abs(self.velocity) / _TOP_SPEED, 1.0)
        self.doubt = place * (1 - gain), both * (1 - gain), velocity - both**2 / total
        self.level += gain * (sighting.level - self.level)
        if math.isnan(self.top):
            self.top = sighting.top
        elif not math.isnan(sighting.top):
            self.top += 0.3 * gain * sighting.share * (sighting.top - self.top)
        self.time += elapsed
        self.last, key = sighting.track, sighting.track.key
        self.sightings[key[0]], self.keys[key[0]] = sighting, key

    def absorb(self, double: "Identity") -> None:
        """Take over the sightings of someone who has turned out to be this person."""
        for camera, sighting in double.sightings.items():
            if camera in self.sightings:
                self.parts.setdefault(camera, []).append(sighting.track)
            else:
                self.sightings[camera], self.keys[camera] = sighting, sighting.track.key
        self.id = self.id or double.id
        double.sightings = {}

    def _doubt_after(self, seconds: float) -> tuple[float, float, float]:
        place, both, velocity = self.doubt
        noise = _AGILITY * seconds
        return (
            place + seconds * (2 * both + seconds * (velocity + noise / 3)),
            both + seconds * (velocity + noise / 2),
            velocity + noise,
        )
