"""Logs in to a Shardless world and prints what the avatar sees."""

from __future__ import annotations

import argparse
import json
import os
import secrets
import sys
import time
from collections import deque
from contextlib import closing, suppress

import messages
from bits import ProtocolError
from schema import Json, at_rest
from snapshots import View, Views
from watches import Watches
from websocket import WebSocket

PATIENCE = 15


def receive(socket: WebSocket, deadline: float) -> bytes | None:
    data = socket.receive(deadline)
    if data is not None and messages.type_of(data) == "goodbye":
        goodbye = messages.decode_json(data)
        reason = f" ({goodbye['reason']})" if goodbye.get("reason") else ""
        raise ConnectionError(f"the gateway said goodbye: {goodbye['cause']}{reason}")
    return data


def log_in(socket: WebSocket, token: str | None) -> Json:
    identity = {"guest": secrets.token_hex(16)} if token is None else {"token": token}
    socket.send(messages.encode_hello({"protocol": 1, "upTo": 2, "lossless": True, **identity}))
    deadline = time.monotonic() + PATIENCE
    while (data := receive(socket, deadline)) is not None:
        if messages.type_of(data) == "welcome":
            return messages.decode_json(data)
    raise TimeoutError(f"the gateway sent no welcome in {PATIENCE} s")


class Follower:
    def __init__(self, socket: WebSocket, welcome: Json, args: argparse.Namespace) -> None:
        self.socket, self.args = socket, args
        self.schema, self.avatar = welcome["schema"], welcome["self"]
        self.protocol = welcome.get("protocol", 1)
        self.views = Views(self.schema, self.protocol)
        self.watches = Watches(self.schema)
        self.view: View | None = None
        self.applied = 0
        self.applied_at = time.monotonic()
        self.held = None if args.input is None else {**at_rest(self.schema["input"]), **args.input}
        self.inputs: deque[Json] = deque(maxlen=8)
        self.latest_input = 0
        self.awaiting_answer = args.command is not None

    def run(self) -> None:
        heard = next_update = next_ping = time.monotonic()
        while self.applied < self.args.snapshots or self.awaiting_answer:
            data = receive(self.socket, min(next_update, next_ping))
            now = time.monotonic()
            if data is not None:
                heard = now
                self.handle(data)
            elif now - heard > PATIENCE:
                raise TimeoutError(f"the gateway sent nothing for {PATIENCE} s")
            # A send fails once the gateway has closed, and the next receive says why.
            with suppress(ConnectionError):
                if now >= next_update:
                    self.add_input()
                    self.send_update()
                    next_update = max(now, next_update + self.period())
                if now >= next_ping:
                    self.socket.send(messages.encode_ping(int(now * 1000)))
                    next_ping = now + 1

    def period(self) -> float:
        """Seconds until the next input: a tick, nudged to keep `inputLead` at 1 or 2."""
        lead = self.view.input_lead if self.view and self.held is not None else 1
        return (0.95 if lead == 0 else 1.05 if lead > 2 else 1) / float(self.schema["world"]["tickRate"])

    def take_patch(self, change: Json) -> None:
        """Goes on in the world's new schema, with no view and no input of the old."""
        self.socket.send(bytes([12]))
        self.schema = change["schema"]
        self.views, self.watches, self.view = Views(self.schema, self.protocol), Watches(self.schema), None
        self.views.note_probe(change["after"])
        self.inputs.clear()
        if self.held is not None:
            self.held = {name: self.held.get(name, value) for name, value in at_rest(self.schema["input"]).items()}
        if self.awaiting_answer and self.applied > 0:
            self.send_command(*self.args.command)

    def handle(self, data: bytes) -> None:
        kind = messages.type_of(data)
        if kind == "snapshot":
            view = self.views.apply(data, self.latest_input)
            if view:
                self.view, self.applied_at = view, time.monotonic()
                self.applied += 1
                if self.applied <= self.args.snapshots:
                    self.print_view(view)
                if self.applied == 1 and self.args.command:
                    self.send_command(*self.args.command)
        elif kind == "probe":
            self.views.note_probe(messages.decode_number(data))
            self.send_update()
        elif kind == "answer" and self.awaiting_answer:
            answer = messages.decode_answer(self.schema, data)
            self.awaiting_answer = answer["status"] == "pending"
            if not self.awaiting_answer:
                self.print_message(kind, answer)
        elif kind == "watch" and (news := self.watches.apply(data)):
            self.print_message(kind, news)
        elif kind == "schema":
            self.take_patch(messages.decode_json(data))
        elif kind == "space":
            space = messages.decode_json(data)
            self.views.change_space(space, self.avatar)
            self.print_message(kind, space)
        elif kind == "event":
            self.print_message(kind, messages.decode_event(self.schema, data))

    def add_input(self) -> None:
        if self.view and self.held is not None:
            self.latest_input += 1
            self.inputs.append({"number": self.latest_input, "viewTick": self.view.tick, "values": self.held})

    def send_update(self) -> None:
        acked = self.view.input_ack if self.view and self.view.input_lead > 0 else 0
        update = {
            "ticks": self.views.acks(),
            "heldMs": int((time.monotonic() - self.applied_at) * 1000),
            "probed": self.views.probe,
            "predicting": False,
            "inputs": [item for item in self.inputs if item["number"] > acked],
        }
        if self.protocol > 1:
            # A WebSocket loses nothing. This client is simple, and sends an update in every tick.
            update.update(lossless=True, quiet=False)
        self.socket.send(messages.encode_update(self.schema, update))

    def send_command(self, name: str, payload: Json) -> None:
        command = {"number": 1, "oldest": 1, "afterInput": self.latest_input, "viewTick": self.views.latest_tick}
        self.socket.send(messages.encode_command(self.schema, {**command, "name": name, "payload": payload}))

    def print_view(self, view: View) -> None:
        entities = self.views.describe(view)
        if self.args.json:
            header = {"tick": view.tick, "full": view.age == 0, "partial": view.partial, "self": self.avatar}
            print(json.dumps({**header, "owned": view.owned, "entities": entities}), flush=True)
            return
        place = next((f", avatar at {e['x']:.2f}, {e['y']:.2f}" for e in entities if e["id"] == self.avatar), "")
        notes = (" (full)" if view.age == 0 else "") + (" (partial)" if view.partial else "")
        print(f"tick {view.tick}: {len(entities)} in view{place}{notes}", flush=True)

    def print_message(self, kind: str, message: Json) -> None:
        print(json.dumps({kind: message}) if self.args.json else f"{kind}: {json.dumps(message)}", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", metavar="URL", help="a gateway's ws:// or wss:// address")
    parser.add_argument("--token", metavar="JWT", help="log in with this token, and not as a new guest")
    parser.add_argument("--snapshots", metavar="N", type=int, default=sys.maxsize, help="exit after this many")
    parser.add_argument("--input", metavar="JSON", help="hold this input; fields left out are at rest")
    parser.add_argument("--command", metavar=("NAME", "JSON"), nargs=2, help="send this once, and wait for its answer")
    parser.add_argument("--json", action="store_true", help="print a JSON object a line")
    args = parser.parse_args()

    def json_object(option: str, text: str) -> Json:
        with suppress(ValueError):
            if isinstance(value := json.loads(text), dict):
                return value
        parser.error(f"{option} needs a JSON object, not {text!r}")

    if args.snapshots < 1:
        parser.error("--snapshots must be 1 or more")
    if args.input is not None:
        args.input = json_object("--input", args.input)
    if args.command:
        args.command[1] = json_object("--command", args.command[1])
    return args


def main() -> None:
    args = parse_arguments()
    try:
        with closing(WebSocket(args.url)) as socket:
            Follower(socket, log_in(socket, args.token), args).run()
    except KeyboardInterrupt:
        sys.exit(130)
    except (OSError, ProtocolError, ValueError) as error:
        # If stdout is a closed pipe, the flush at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"{args.url}: {error}")


if __name__ == "__main__":
    main()
