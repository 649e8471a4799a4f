"""Turns snapshots into views of the world, and knows what to ACK."""

from __future__ import annotations

from dataclasses import dataclass, replace

from bits import ProtocolError, Reader
from increments import Coder, changed_places, read_change, read_coder
from schema import Json, kinds_of, read_changed_record, read_name, read_record, with_audience
from tracks import Space, Track


@dataclass(frozen=True)
class Entity:
    id: int
    kind: str
    track: Track
    fields: Json
    coder: Coder = Coder()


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
    def __init__(self, schema: Json, protocol: int) -> None:
        self._protocol = protocol
        self._window = max(32, int(3 * schema["world"]["tickRate"]))
        # What `inputAck` gains in a tick. None unless an increment can follow the latest view.
        self._stride: int | None = None
        self._space = Space(schema)
        self.latest_tick = 0
        self.probe = 0
        self._public = {kind: with_audience(record, None) for kind, record in kinds_of(schema).items()}
        avatar = schema["entities"][schema["avatar"]]
        self._owned = {**with_audience(avatar, "owner"), **with_audience(avatar, "shared")}
        self._views: dict[int, View] = {}
        self._newest_baseline = 0

    def note_probe(self, tick: int) -> None:
        self.probe = max(self.probe, tick)

    def change_space(self, message: Json, avatar: int) -> None:
        self._space.name = message["name"]
        self.note_probe(message["after"])
        for tick, view in self._views.items():
            self._views[tick] = replace(view, entities=[e for e in view.entities if e.id == avatar])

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

    def leaps(self, view: View) -> list[int]:
        return [e.track.leaps for e in view.entities]

    def apply(self, data: bytes, latest_input: int) -> View | None:
        """Returns the new view, or None if the snapshot must be dropped."""
        r = Reader(data, self._protocol)
        view = self._read_delta(r, latest_input) if r.flag() else self._read_increment(r)
        if view is None:
            return None
        if view.age > 0:
            self._newest_baseline = max(self._newest_baseline, view.tick - view.age)
        self._views[view.tick] = view
        self.latest_tick = view.tick
        # A gateway that learns of a gap goes back to the view that was last ACKed.
        for old in list(self._views)[: -self._window - 1]:
            if old < self._newest_baseline:
                del self._views[old]
        return view

    def _read_increment(self, r: Reader) -> View | None:
        stride, self._stride = self._stride, None
        if stride is None:
            return None
        last = self._views[self.latest_tick]
        width = max(6, self._window.bit_length())
        low = r.bits(7) % 64 + 64 * r.bits(width - 6)
        unusual = r.flag()
        age = 1 + (r.golomb(0) if unusual else 0)
        tick = last.tick + age
        if tick % 2**width != low or tick <= self.probe:
            return None

        input_ack, lead, owned = last.input_ack + stride * age, last.input_lead, last.owned
        has_offset = last.offset is not None
        if unusual:
            if r.flag():
                input_ack, stride = r.wide(), r.bits(1)
            lead, has_offset = r.bits(3), r.flag()
            if r.flag():
                owned = read_changed_record(r, self._owned, owned)
        offset = self._space.read_vector(r, 7) if has_offset else None

        entities, despawned = list(last.entities), []
        for _ in range(r.golomb(0)):
            gone = entities.pop(r.index(len(entities)))
            if r.flag():
                despawned.append(gone.id)
        for _ in range(r.golomb(0)):
            at = r.index(len(entities) + 1)
            below = entities[at - 1].id if at > 0 else 0
            beyond = r.index(entities[at].id - below - 1) if at < len(entities) else r.wide()
            entity = self._read_whole(r, below + 1 + beyond, tick)
            entities.insert(at, replace(entity, coder=read_coder(r, self._public[entity.kind])))
        for at in changed_places(r, len(entities)):
            e = entities[at]
            change = read_change(r, self._space, self._public[e.kind], tick, e.track, e.fields, e.coder)
            entities[at] = Entity(e.id, e.kind, *change)
        self._stride = stride
        return View(tick, age, False, input_ack, lead, owned, offset, sorted(despawned), entities)

    def _read_delta(self, r: Reader, latest_input: int) -> View | None:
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
        self._stride = None
        if self._protocol > 1 and not partial and not r.at_end() and r.flag():
            self._stride = 0
            entities = [replace(entity, coder=Coder()) for entity in entities]
            at = r.golomb(0)
            while at < len(entities):
                entities[at] = replace(entities[at], coder=read_coder(r, self._public[entities[at].kind]))
                at += 1 + r.golomb(0)
        return View(tick, age, partial, input_ack, input_lead, owned, offset, sorted(despawned), entities)

    def _read_whole(self, r: Reader, entity_id: int, tick: int) -> Entity:
        kind = read_name(r, self._public)
        track = self._space.read_track(r, tick)
        return Entity(entity_id, kind, track, read_record(r, self._public[kind]))

    def _read_edits(self, r: Reader, tick: int, baseline: list[Entity]) -> tuple[dict[int, Entity | None], list[int]]:
        """Returns each edited id's new state, which is None if it leaves, and the ids that despawned."""
        edits: dict[int, Entity | None] = {}
        despawned = []
        count = r.golomb(3)
        order = max(0, (len(baseline) // max(count, 1)).bit_length() - 1)
        at = entered = 0
        for _ in range(count):
            at += r.rice(order) if self._protocol > 1 else r.golomb(order)
            changed = r.bits(2)
            action = None if changed else r.bits(2) if self._protocol == 1 else r.flag() and 1 + r.bits(1)
            if action == 3 or at > len(baseline) or (at == len(baseline) and action != 0):
                raise ProtocolError(f"the snapshot of tick {tick} has an edit that fits no entity")
            if action == 0:
                below = max(entered, baseline[at - 1].id if at > 0 else 0)
                bounded = self._protocol > 1 and at < len(baseline)
                entered = below + 1 + (r.index(baseline[at].id - below - 1) if bounded else r.wide())
                edits[entered] = self._read_whole(r, entered, tick)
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
