"""Reads and writes the fields and records that a schema describes."""

from __future__ import annotations

import math
from typing import Any

from bits import Reader, Writer

Json = dict[str, Any]
Field = dict[str, Any]
Record = dict[str, Field]

STEPPED = ("int", "float", "angle")


def with_audience(record: Record, audience: str | None) -> Record:
    return {name: field for name, field in record.items() if field.get("audience") == audience}


class Map(list):  # type: ignore[type-arg]
    """Pairs of key and value, in order of key. An incomplete one is a step towards a large map, and is not for the game."""

    incomplete = False


def kinds_of(schema: Json) -> Json:
    return {**schema["entities"], **schema.get("keyed", {})}


def read_name(r: Reader, names: Json) -> str:
    return list(names)[r.index(len(names))]


def steps_of(field: Field) -> tuple[int, int, float]:
    """The first step, the last, and the size of one."""
    if field["type"] == "int":
        return field["min"], field["max"], 1
    if field["type"] == "angle":
        return 0, 2 ** field["bits"] - 1, math.tau / 2 ** field["bits"]
    scale = 1 / field["step"]
    return math.ceil(field["min"] * scale - 1e-6), math.floor(field["max"] * scale + 1e-6), field["step"]


def nearest_step(field: Field, value: float) -> int:
    if field["type"] == "int":
        return int(value)
    _, last, size = steps_of(field)
    step = math.floor(value / size + 0.5)
    return step % (last + 1) if field["type"] == "angle" else step


def read_value(r: Reader, field: Field) -> Any:
    kind = field["type"]
    if kind in STEPPED:
        first, last, size = steps_of(field)
        if last - first >= 2**53:
            return (-1 if r.flag() else 1) * r.bits(53) * size
        return (first + r.bits((last - first).bit_length())) * size
    if kind == "bool":
        return r.flag()
    if kind == "enum":
        return field["choices"][r.index(len(field["choices"]))]
    if kind == "string":
        return r.text()
    if kind == "entity":
        return r.wide() or None
    if kind == "list":
        return [read_value(r, field["item"]) for _ in range(r.bits(field["maxLength"].bit_length()))]
    if kind == "map":
        return _read_map_edits(r, field, [])
    return read_record(r, field["fields"])


def read_changed_value(r: Reader, field: Field, old: Any) -> Any:
    if field["type"] in STEPPED:
        first, last, size = steps_of(field)
        width = (last - first).bit_length()
        if width >= 8 and r.flag():
            change = r.bits(width - 3) - 2 ** (width - 4) if width <= 12 else r.signed(3)
            return (nearest_step(field, old) + change) * size
    if field["type"] == "map":
        return _read_map_edits(r, field, old if r.flag() else [])
    if r.protocol > 1 and field["type"] == "struct":
        return read_changed_record(r, field["fields"], old)
    if r.protocol > 1 and field["type"] == "list" and r.flag():
        return _read_list_edits(r, field["item"], old)
    return read_value(r, field)


def _read_map_edits(r: Reader, field: Field, old: list[Any]) -> Map:
    entries, key, incomplete = dict(old), None, r.flag()
    while r.flag():
        key = read_value(r, field["key"]) if key is None else read_changed_value(r, field["key"], key)
        if key not in entries:
            entries[key] = read_value(r, field["value"])
        elif r.flag():
            entries[key] = read_changed_value(r, field["value"], entries[key])
        else:
            del entries[key]
    new = Map(list(pair) for pair in sorted(entries.items()))
    new.incomplete = incomplete
    return new


def _read_list_edits(r: Reader, item: Field, old: list[Any]) -> list[Any]:
    new, at = [], 0
    for _ in range(r.golomb(1)):
        kept, action = r.golomb(2), r.bits(2)
        new += old[at : at + kept]
        at += kept
        if action & 2:
            new.append(read_changed_value(r, item, old[at]) if action & 1 else read_value(r, item))
        at += action & 1
    return new + old[at:]


def read_record(r: Reader, record: Record) -> Json:
    return {name: read_value(r, field) for name, field in record.items()}


def read_changed_record(r: Reader, record: Record, old: Json) -> Json:
    names, new = list(record), dict(old)
    if r.protocol > 1:
        i = r.golomb(0)
        while i < len(names):
            new[names[i]] = read_changed_value(r, record[names[i]], old[names[i]])
            i = i + 1 + r.golomb(0) if i + 1 < len(names) and r.flag() else len(names)
    elif len(names) <= 6:
        for name in names:
            if r.flag():
                new[name] = read_changed_value(r, record[name], old[name])
    else:
        i = -1
        while gap := r.golomb(1):
            i += gap
            new[names[i]] = read_changed_value(r, record[names[i]], old[names[i]])
    return new


def write_value(w: Writer, field: Field, value: Any, path: str) -> None:
    """Raises a ValueError that names `path` if the value does not fit the field."""

    def require(fits: bool) -> None:
        if not fits:
            raise ValueError(f"{path} is {value!r}, which does not fit {field}")

    kind = field["type"]
    if kind in STEPPED:
        require(type(value) is int or (type(value) is float and kind != "int" and math.isfinite(value)))
        first, last, _ = steps_of(field)
        step = nearest_step(field, value)
        require(first <= step <= last)
        if last - first >= 2**53:
            w.flag(step < 0)
            w.bits(53, abs(step))
        else:
            w.bits((last - first).bit_length(), step - first)
    elif kind == "bool":
        require(isinstance(value, bool))
        w.flag(value)
    elif kind == "enum":
        require(value in field["choices"])
        w.index(len(field["choices"]), field["choices"].index(value))
    elif kind == "string":
        require(isinstance(value, str) and len(value.encode()) <= field["maxBytes"])
        w.text(value)
    elif kind == "entity":
        require(value is None or (type(value) is int and 0 < value < 2**53))
        w.wide(value or 0)
    elif kind == "list":
        require(isinstance(value, list) and len(value) <= field["maxLength"])
        w.bits(field["maxLength"].bit_length(), len(value))
        for i, item in enumerate(value):
            write_value(w, field["item"], item, f"{path}[{i}]")
    else:
        write_record(w, field["fields"], value, path)


def write_record(w: Writer, record: Record, values: Json, path: str) -> None:
    if not isinstance(values, dict) or values.keys() != record.keys():
        raise ValueError(f"{path} is {values!r}, but must be an object with the keys {list(record)}")
    for name, field in record.items():
        write_value(w, field, values[name], f"{path}.{name}")


def at_rest(record: Record) -> Json:
    """For each field, the value that is nearest to zero, false or empty."""

    def rest(field: Field) -> Any:
        kind = field["type"]
        if kind in STEPPED:
            first, last, size = steps_of(field)
            return min(max(0, first), last) * size
        if kind == "enum":
            return field["choices"][0]
        if kind == "struct":
            return at_rest(field["fields"])
        return {"bool": False, "string": "", "entity": None, "list": []}[kind]

    return {name: rest(field) for name, field in record.items()}
