"""Turns snapshots into views of the world, and knows what to ACK."""

from __future__ import annotations

from dataclasses import dataclass

from bits import ProtocolError, Reader
from schema import Json, read_changed_record, read_name, read_record, with_audience
from tracks import Space, Track


@dataclass(frozen=True)
class Entity:
    id: int
    kind: str
    track: Track
    fields: Json


@dataclass(frozen=True)
class View:
    """What the client knows at a tick, with the header of the snapshot that brought it."""

    tick: int
    age: int
    partial: bool
    input_ack: int
    input_lead: int
    owned: Json
    offset: list[int] | None
    despawned: list[int]
    entities: list[Entity]


class Views:
    def __init__(self, schema: Json) -> None:
        self._space = Space(schema["world"])
        self.latest_tick = 0
        self.probe = 0
        self._public = {kind: with_audience(record, None) for kind, record in schema["entities"].items()}
        self._owned = with_audience(schema["entities"][schema["avatar"]], "owner")
        self._views: dict[int, View] = {}
        self._newest_baseline = 0

    def note_probe(self, tick: int) -> None:
        self.probe = max(self.probe, tick)

    def acks(self) -> list[int]:
        ticks: list[int] = []
        for view in reversed(self._views.values()):
            if view.tick <= self._newest_baseline:
                break
            ticks.append(view.tick)
            if not view.partial:
                break
        return ticks

    def describe(self, view: View) -> list[Json]:
        """The view's entities as the game sees them: id, kind, position and public fields."""
        return [
            {"id": e.id, "kind": e.kind, **self._space.position(e.track, view.tick), **e.fields} for e in view.entities
        ]

    def apply(self, data: bytes, latest_input: int) -> View | None:
        """Returns the new view, or None if the snapshot must be dropped."""
        r = Reader(data)
        r.bits(1)
        partial = r.flag()
        age = r.bits(5)
        if age > 0:
            tick = r.unwrap(14, self.latest_tick + 8192)
        else:
            tick, age = r.wide(), r.wide()
        input_ack = r.unwrap(8, latest_input + 32)
        input_lead = r.bits(3)
        if tick <= max(self.latest_tick, self.probe) or (age > 0 and tick - age not in self._views):
            return None

        if age == 0:
            baseline, owned = [], read_record(r, self._owned)
        else:
            baseline, owned = self._views[tick - age].entities, self._views[tick - age].owned
            if r.flag():
                owned = read_changed_record(r, self._owned, owned)
        offset = self._space.read_vector(r, 7) if r.flag() else None
        edits, despawned = self._read_edits(r, tick, baseline)
        gone = 0
        for _ in range(r.golomb(0)):
            gone += r.wide()
            despawned.append(gone)
        if age >= 64 and not r.at_end() and r.flag():
            input_ack = r.wide()

        start = self._views[self.latest_tick].entities if partial and self._views else baseline
        merged = {**{entity.id: entity for entity in start}, **edits}
        entities = [entity for _, entity in sorted(merged.items()) if entity]
        view = View(tick, age, partial, input_ack, input_lead, owned, offset, despawned, entities)

        if age > 0:
            self._newest_baseline = max(self._newest_baseline, tick - age)
            self._views = {t: kept for t, kept in self._views.items() if t >= self._newest_baseline}
        self._views[tick] = view
        self.latest_tick = tick
        return view

    def _read_edits(self, r: Reader, tick: int, baseline: list[Entity]) -> tuple[dict[int, Entity | None], list[int]]:
        """Returns each edited id's new state, which is None if it leaves, and the ids that despawned."""
        edits: dict[int, Entity | None] = {}
        despawned = []
        count = r.golomb(3)
        order = max(0, (len(baseline) // max(count, 1)).bit_length() - 1)
        at = entered = 0
        for _ in range(count):
            at += r.golomb(order)
            changed = r.bits(2)
            action = None if changed else r.bits(2)
            if action == 3 or at > len(baseline) or (at == len(baseline) and action != 0):
                raise ProtocolError(f"the snapshot of tick {tick} has an edit that fits no entity")
            if action == 0:
                entered = max(entered, baseline[at - 1].id if at > 0 else 0) + r.wide() + 1
                kind = read_name(r, self._public)
                track = self._space.read_track(r, tick)
                edits[entered] = Entity(entered, kind, track, read_record(r, self._public[kind]))
                continue
            old = baseline[at]
            at += 1
            if changed:
                track = self._space.read_changed_track(r, tick, old.track) if changed & 1 else old.track
                fields = read_changed_record(r, self._public[old.kind], old.fields) if changed & 2 else old.fields
                edits[old.id] = Entity(old.id, old.kind, track, fields)
            else:
                edits[old.id] = None
                if action == 2:
                    despawned.append(old.id)
        return edits, despawned
