"""Follows what the avatar watches. It does not resume, so it gets no roll call and no repeated event."""

from __future__ import annotations

from bits import Reader
from messages import decode_event, read_identity
from schema import Json, kinds_of, read_changed_record, read_name, read_record, with_audience

ENTER, CHANGE, LEAVE, EVENT, PART = range(5)


class Watches:
    def __init__(self, schema: Json) -> None:
        self._schema = schema
        self._shown: dict[int, Json] = {}
        self._parts: dict[int, bytes] = {}

    def apply(self, data: bytes) -> Json | None:
        """What has happened, if a whole message has come."""
        r = Reader(data[1:], 2)
        handle, operation = r.wide(), r.bits(3)
        if operation == ENTER:
            target, kind = read_identity(r, self._schema), read_name(r, kinds_of(self._schema))
            r.text()
            r.wide()
            self._shown[handle] = {"target": target, "kind": kind, "fields": read_record(r, self._watched(kind))}
            return self._shown[handle]
        if operation != PART and handle not in self._shown:
            self._parts.pop(handle, None)
            return None
        if operation == CHANGE:
            shown = self._shown[handle]
            shown["fields"] = read_changed_record(r, self._watched(shown["kind"]), shown["fields"])
            return shown
        if operation == LEAVE:
            reason = ("unwatched", "refused", "offline", "despawned")[r.bits(2)]
            self._parts.pop(handle, None)
            return {"target": self._shown.pop(handle)["target"], "leave": reason}
        if operation not in (EVENT, PART):
            return None
        number, rest = r.wide(), bytearray()
        r.align()
        while not r.at_end():
            rest.append(r.bits(8))
        if operation == EVENT:
            return {"target": self._shown[handle]["target"], "event": decode_event(self._schema, bytes(rest))}
        self._parts[handle] = self._parts.get(handle, b"") + rest
        return self.apply(self._parts.pop(handle)) if number == 0 else None

    def _watched(self, kind: str) -> Json:
        record = kinds_of(self._schema)[kind]
        return {**with_audience(record, None), **with_audience(record, "shared")}
