"""The part of version 2 that codes an entity's change from what its recent changes were."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from bits import ProtocolError, Reader, unzigzag
from schema import STEPPED, Json, Record, nearest_step, read_changed_record, steps_of
from tracks import Space, Track


@dataclass(frozen=True)
class Coder:
    grain: int = 1
    # The position's, and then each smooth field's.
    levels: tuple[int, ...] = (0, 0, 0, 0, 0)


def smooth_fields(record: Record) -> list[str]:
    """The names of the numbers that are sent as differences while they keep changing."""

    def fits(name: str) -> bool:
        first, last, _ = steps_of(record[name])
        return last - first < 2**30

    numbers = [name for kind in reversed(STEPPED) for name, field in record.items() if field["type"] == kind]
    return [name for name in numbers if fits(name)][:4]


def read_coder(r: Reader, record: Record) -> Coder:
    if not r.flag():
        return Coder()
    grain = r.golomb(0) + 1
    levels = [r.bits(6) if r.flag() else 0 for _ in range(1 + len(smooth_fields(record)))]
    return Coder(grain, tuple(levels + [0] * (5 - len(levels))))


def _adapted(level: int, size: int) -> int:
    return (3 * level + min(63, 8 * size.bit_length())) // 4


def _size_of_change(field: Json, old: float, new: float) -> int:
    difference = nearest_step(field, new) - nearest_step(field, old)
    if field["type"] == "angle":
        half = 2 ** (field["bits"] - 1)
        difference = (difference + half) % (2 * half) - half
    return 2 * difference if difference >= 0 else -2 * difference - 1


def read_change(
    r: Reader, space: Space, record: Record, tick: int, track: Track, fields: Json, coder: Coder
) -> tuple[Track, Json, Coder]:
    usual = any(coder.levels) and r.flag()
    changed = 0 if usual else r.bits(2)
    if changed:
        if changed & 1:
            track, coder = space.read_changed_track(r, tick, track), Coder(coder.grain)
        return track, read_changed_record(r, record, fields) if changed & 2 else fields, coder

    levels = list(coder.levels)
    present = levels[0] >= 4 or r.flag()
    sizes = [r.rice(levels[0] // 8) if present else 0 for _ in track.origin]
    levels[0] = _adapted(levels[0], -(-sum(sizes) // len(sizes)))
    if any(sizes):
        track = track.corrected(tick, [unzigzag(size) for size in sizes], coder.grain)

    new = read_changed_record(r, record, fields) if not usual and r.flag() else dict(fields)
    for place, name in enumerate(smooth_fields(record), 1):
        field = record[name]
        if usual and levels[place] > 0:
            _, last, size = steps_of(field)
            step = nearest_step(field, fields[name]) + unzigzag(r.rice(levels[place] // 8))
            new[name] = (step % (last + 1) if field["type"] == "angle" else step) * size
        levels[place] = _adapted(levels[place], _size_of_change(field, fields[name], new[name]))
    return track, new, Coder(coder.grain, tuple(levels))


def changed_places(r: Reader, length: int) -> Iterator[int]:
    """The places in a view that have a change. The caller reads each change before it asks for the next place."""
    order = r.bits(3)
    at = 0 if order == 7 else r.rice(order)
    while at < length:
        if order < 7:
            yield at
            at += 1 + r.rice(order)
            continue
        end = at + r.rice(3)
        if end > length:
            raise ProtocolError("a run of changes is longer than the view")
        yield from range(at, end)
        at = end + 1
