"""Positions: a track is an origin and a velocity, in units of a 32nd of the world's precision."""

from __future__ import annotations

import math
from dataclasses import dataclass

from bits import Reader
from schema import Json


@dataclass(frozen=True)
class Track:
    since: int
    origin: list[int]
    velocity: list[int]
    # Teleports, modulo 8. No move is drawn between two tracks that differ in it.
    leaps: int = 0

    def at(self, tick: int) -> list[int]:
        return [o + v * (tick - self.since) for o, v in zip(self.origin, self.velocity)]

    def corrected(self, tick: int, residual: list[int], grain: int) -> Track:
        """The residual is in grains, and corrects both the position and the velocity."""
        origin = [32 * (_steps(at) + r * grain) for at, r in zip(self.at(tick), residual)]
        pushes = [r * grain - ((r > 0) - (r < 0)) * (3 * grain // 4) for r in residual]
        return Track(tick, origin, [32 * (_steps(v) + push) for v, push in zip(self.velocity, pushes)], self.leaps)


def _steps(units: int) -> int:
    return (units + 16) // 32


def _order_after(vector: list[int]) -> int:
    return min(max(sum(map(abs, vector)).bit_length() - 3, 0), 10)


class Space:
    """A world's axes, which hold a position in any of its spaces, and the reading of tracks along them."""

    def __init__(self, schema: Json) -> None:
        self._precision = schema["world"]["precision"]
        spaces = {"world": schema["world"], **schema.get("spaces", {})}
        names = "xyz" if any("elevation" in space for space in spaces.values()) else "xy"
        self._bounds = {
            name: dict(zip(names, [(0, space["width"]), (0, space["height"]), space.get("elevation", (0, 0))]))
            for name, space in spaces.items()
        }
        every = self._bounds.values()
        self._axes = {name: (min(b[name][0] for b in every), max(b[name][1] for b in every)) for name in names}
        # The one that the client is in.
        self.name = "world"

    def position(self, track: Track, tick: int) -> dict[str, float]:
        return {
            name: min(max(units * self._precision / 32, low), high)
            for (name, (low, high)), units in zip(self._bounds[self.name].items(), track.at(tick))
        }

    def read_vector(self, r: Reader, k: int) -> list[int]:
        return [r.signed(k) for _ in self._axes]

    def _read_fine_vector(self, r: Reader) -> list[int]:
        return self.read_vector(r, (0, 2, 6, 10)[r.bits(2)])

    def read_track(self, r: Reader, tick: int) -> Track:
        moving = r.flag()
        origin = []
        for low, high in self._axes.values():
            lowest = math.floor(low / self._precision) - 2
            step_bits = (math.ceil(high / self._precision) + 2 - lowest).bit_length()
            if r.flag():
                origin.append(r.signed(10))
            elif moving:
                origin.append(r.bits(step_bits + 5) + 32 * lowest)
            else:
                origin.append(32 * (r.bits(step_bits) + lowest))
        velocity = self._read_fine_vector(r) if moving else [0] * len(origin)
        if not moving or any(velocity):
            return Track(tick, origin, velocity)
        leaps = r.bits(3)
        return Track(tick, origin, self._read_fine_vector(r), leaps)

    def read_changed_track(self, r: Reader, tick: int, old: Track) -> Track:
        since = tick - r.golomb(0)
        order = 0
        if r.flag():
            was = [_steps(v) for v in old.velocity]
            turn = self.read_vector(r, _order_after(was) if r.protocol > 1 else 2)
            velocity = [32 * (v + d) for v, d in zip(was, turn)]
            order = _order_after(turn) if r.protocol > 1 else 0
        elif r.flag():
            velocity = [v + d for v, d in zip(old.velocity, self._read_fine_vector(r))]
            if not any(velocity):
                return self.read_track(r, since)
        else:
            velocity = [0] * len(self._axes)
        weight = 1
        while weight < 4 and r.flag():
            weight += 1
        expected = [at + weight * (new - was) for at, new, was in zip(old.at(since), velocity, old.velocity)]
        return Track(since, [32 * (r.signed(order) - _steps(-e)) for e in expected], velocity, old.leaps)
