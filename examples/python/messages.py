"""Every message but the snapshot, in the shapes that the vectors give them. View ticks are in ticks."""

from __future__ import annotations

import json
import math

from bits import Reader, Writer
from schema import Json, kinds_of, read_name, read_record, write_record

TYPES = {0: "welcome", 2: "goodbye", 4: "answer", 6: "event", 8: "probe", 10: "pong", 12: "redirect"}
TYPES.update({16: "answer", 18: "watch", 20: "space", 22: "schema"})


def type_of(data: bytes) -> str:
    first = Reader(data).bits(8)
    return "snapshot" if first % 2 or first >= 128 else TYPES.get(first, "unknown")


def decode_json(data: bytes) -> Json:
    """A welcome, a goodbye or a redirect."""
    message: Json = json.loads(data[1:])
    return message


def decode_number(data: bytes) -> int:
    """A probe or a pong."""
    return Reader(data[1:]).wide()


def decode_answer(schema: Json, data: bytes) -> Json:
    r = Reader(data[1:])
    answer: Json = {"number": r.wide(), "tick": r.wide()}
    failures = ("returned", "pending") if data[0] == 16 else ("rejected", "failed")
    answer["status"] = ("done", *failures, "unknown")[r.bits(2)]
    if answer["status"] != "done":
        answer["reason"] = r.text()
    elif r.flag():
        answer["name"] = read_name(r, schema["results"])
        answer["result"] = read_record(r, schema["results"][answer["name"]])
    return answer


def read_identity(r: Reader, schema: Json) -> int | Json:
    return r.wide() or {"kind": read_name(r, kinds_of(schema)), "key": json.loads(r.text())}


def decode_event(schema: Json, data: bytes) -> Json:
    r = Reader(data[1:])
    event: Json = {"number": r.wide(), "everyone": r.flag(), "from": read_identity(r, schema)}
    event["name"] = read_name(r, schema["events"])
    event["payload"] = read_record(r, schema["events"][event["name"]])
    r.align()
    if not r.at_end():
        event["tick"] = r.wide()
    return event


def _start(first_byte: int) -> Writer:
    w = Writer()
    w.bits(8, first_byte)
    return w


def _sixteenths(tick: float) -> int:
    return math.floor(tick * 16 + 0.5)


def encode_hello(hello: Json) -> bytes:
    return b"\0" + json.dumps(hello, separators=(",", ":")).encode()


def encode_ping(number: int) -> bytes:
    w = _start(6)
    w.wide(number)
    return w.finish()


def encode_update(schema: Json, update: Json) -> bytes:
    w = _start(2)
    ticks, inputs = update["ticks"], update["inputs"]
    w.golomb(1, len(ticks))
    if ticks:
        w.wide(ticks[0])
    for newer, older in zip(ticks, ticks[1:]):
        w.golomb(0, newer - older - 1)
    w.bits(8, min(update["heldMs"], 255))
    w.wide(update["probed"])
    w.flag(update["predicting"])
    w.golomb(1, len(inputs))
    if inputs:
        w.wide(inputs[0]["number"])
        w.wide(_sixteenths(inputs[0]["viewTick"]))
        write_record(w, schema["input"], inputs[0]["values"], "input")
    for before, this in zip(inputs, inputs[1:]):
        w.golomb(0, this["number"] - before["number"] - 1)
        w.signed(0, _sixteenths(this["viewTick"]) - _sixteenths(before["viewTick"]) - 16)
        same = this["values"] == before["values"]
        w.flag(same)
        if not same:
            write_record(w, schema["input"], this["values"], "input")
    if "lossless" in update:
        w.flag(update["lossless"])
        w.flag(update["quiet"])
    return w.finish()


def encode_command(schema: Json, command: Json) -> bytes:
    name, names = command["name"], list(schema["commands"])
    if name not in names:
        raise ValueError(f"there is no command {name!r}; the world has {names}")
    w = _start(4)
    w.wide(command["number"])
    w.golomb(0, command["number"] - command["oldest"])
    w.wide(command["afterInput"])
    w.wide(_sixteenths(command["viewTick"]))
    w.index(len(names), names.index(name))
    write_record(w, schema["commands"][name], command["payload"], name)
    return w.finish()
