"""Checks this client against the protocol's test vectors."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import messages
from bits import Reader, Writer
from schema import Json, read_changed_value, read_value, write_value
from snapshots import Views


class Mismatch(Exception):
    pass


@contextmanager
def checking(where: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        sys.exit(f"{where}: {type(error).__name__}: {error}")


def expect(path: str, got: Any, want: Any) -> None:
    if isinstance(got, dict) and isinstance(want, dict) and got.keys() == want.keys():
        for key in want:
            expect(f"{path}.{key}", got[key], want[key])
    elif isinstance(got, list) and isinstance(want, list) and len(got) == len(want):
        for i, pair in enumerate(zip(got, want)):
            expect(f"{path}[{i}]", *pair)
    else:
        numbers = {type(got), type(want)} <= {int, float}
        if not (abs(got - want) <= 1e-9 if numbers else type(got) is type(want) and got == want):
            raise Mismatch(f"{path} is {json.dumps(got)}, but should be {json.dumps(want)}")


def check_number(vector: Json) -> None:
    code = vector["code"]
    parameters = [] if vector["parameter"] is None else [vector["parameter"]]
    expect("value", getattr(Reader(bytes.fromhex(vector["bytes"])), code)(*parameters), vector["value"])
    w = Writer()
    getattr(w, code)(*parameters, vector["value"])
    expect("bytes", w.finish().hex(), vector["bytes"])


def check_field(vector: Json, protocol: int) -> None:
    r = Reader(bytes.fromhex(vector["bytes"]), protocol)
    if "old" in vector:
        expect("value", read_changed_value(r, vector["field"], vector["old"]), vector["value"])
        return
    expect("value", read_value(r, vector["field"]), vector["value"])
    if vector["field"]["type"] == "map":
        return  # No client writes one.
    w = Writer()
    write_value(w, vector["field"], vector["value"], "value")
    expect("bytes", w.finish().hex(), vector["bytes"])


class Session:
    """Replays one connection."""

    schema: Json
    views: Views
    avatar: int
    latest_input = 0

    def check(self, message: Json) -> None:
        kind, means, data = message["type"], message["means"], bytes.fromhex(message["bytes"])
        if message["from"] == "gateway":
            expect("type", messages.type_of(data), kind)
            expect("means", self._decode(kind, data), means)
        else:
            expect("bytes", self._encode(kind, means).hex(), data.hex())

    def _decode(self, kind: str, data: bytes) -> Any:
        if kind == "snapshot":
            return self._apply(data)
        if kind == "answer":
            return messages.decode_answer(self.schema, data)
        if kind == "event":
            return messages.decode_event(self.schema, data)
        if kind == "probe":
            self.views.note_probe(messages.decode_number(data))
        if kind in ("probe", "pong"):
            return messages.decode_number(data)
        message = messages.decode_json(data)
        if kind == "welcome":
            self.schema, self.avatar = message["schema"], message["self"]
            self.views = Views(self.schema, message.get("protocol", 1))
        elif kind == "space":
            self.views.change_space(message, self.avatar)
        return message

    def _apply(self, data: bytes) -> Json | None:
        view = self.views.apply(data, self.latest_input)
        if view is None:
            return None
        return {
            "tick": view.tick,
            "baselineTick": view.tick - view.age if view.age else None,
            "partial": view.partial,
            "inputAck": view.input_ack,
            "inputLead": view.input_lead,
            "owned": view.owned,
            "offset": view.offset,
            "despawned": view.despawned,
            "entities": self.views.describe(view),
            **({"leaps": self.views.leaps(view)} if any(self.views.leaps(view)) else {}),
        }

    def _encode(self, kind: str, means: Any) -> bytes:
        if kind == "hello":
            return messages.encode_hello(means)
        if kind == "ping":
            return messages.encode_ping(means)
        if kind == "command":
            return messages.encode_command(self.schema, means)
        expect("ticks", self.views.acks(), means["ticks"])
        expect("probed", self.views.probe, means["probed"])
        if means["inputs"]:
            self.latest_input = max(self.latest_input, means["inputs"][-1]["number"])
        return messages.encode_update(self.schema, means)


def check_file(path: Path) -> None:
    with checking(str(path)):
        vectors = json.loads(path.read_bytes())
        numbers, fields, sessions = vectors["numbers"], vectors["fields"], vectors["sessions"]
    for i, vector in enumerate(numbers):
        with checking(f"numbers[{i}] ({vector['code']})"):
            check_number(vector)
    for i, vector in enumerate(fields):
        with checking(f"fields[{i}] ({vector['field']['type']})"):
            check_field(vector, vectors["protocol"])
    for vector in sessions:
        session = Session()
        for i, message in enumerate(vector["messages"]):
            with checking(f"session \"{vector['name']}\", messages[{i}] ({message['type']})"):
                session.check(message)
    count = sum(len(vector["messages"]) for vector in sessions)
    print(f"{path.name}: ", end="")
    print(f"{len(numbers)} numbers, {len(fields)} fields and {count} messages in {len(sessions)} sessions match.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = sorted((Path(__file__).resolve().parent / "../../proto").glob("vectors*.json"))
    parser.add_argument("paths", metavar="PATH", nargs="*", type=Path, default=default)
    paths = parser.parse_args().paths
    if not paths:
        parser.error("there are no vectors in ../../proto, so name a file of them")
    for path in paths:
        check_file(path)


if __name__ == "__main__":
    main()
