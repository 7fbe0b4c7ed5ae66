"""A stand-in for a Unity player: a process that dials a trainer and speaks ML-Agents' protocol.

Its log has a line of JSON for each thing that it is told.
"""

import argparse
import io
import json
import os
import random
import struct
import sys
import time
import uuid
from collections import defaultdict
from pathlib import Path

import grpc

from tests.unity.stand_in.games import GAMES
from tests.unity.stand_in.scene import Action, describe, fill
from warpzone.interop.unity.messages import Message

EXCHANGE = "/communicator_objects.UnityToExternalProto/Exchange"
ENGINE = uuid.UUID("e951342c-4f7e-11ea-b238-784f4387d1f7")
PARAMETERS = uuid.UUID("534c891e-810f-11ea-a9d0-822485860400")
STATISTICS = uuid.UUID("a1d8f7b7-cec8-50f9-b78b-d3e165a78520")


def make_scene(game, count, seed):
    if game == "kart":
        from tests.unity.stand_in.karts import Karts

        return Karts(count, seed)
    return GAMES[game](count, seed)


class Player:
    def __init__(self, options):
        self.options, self.announced = options, set()
        self.log_file = Path(options.logFile or os.devnull).open("w", buffering=1)  # noqa: SIM115
        address = f"127.0.0.1:{options.mlagents_port}"
        self.channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self.call = self.channel.unary_unary(EXCHANGE)
        self.exchanges = self.decisions = 0
        self.clock = []
        """For each exchange: when it was answered, the decisions so far, and seconds of waiting."""

    def log(self, **facts):
        print(json.dumps(facts), file=self.log_file)

    def exchange(self, request):
        sent = request.SerializeToString()
        began = time.perf_counter()
        answer = Message.FromString(
            self.call(sent, wait_for_ready=self.options.editor and not self.clock)
        )
        now = time.perf_counter()
        self.clock.append((now, self.decisions, now - began))
        if answer.header.status != 200:
            sys.exit()
        assert answer.input.ListFields(), "Unity would lose track of who waits for an action"
        return answer.input

    def play(self):
        self.log(process=os.getpid(), arguments=sys.argv[1:])
        self.misbehave()
        request = Message(header={"status": 200})
        greeting = request.output.greeting
        greeting.name, greeting.package_version = "AcademySingleton", "3.0.0"
        greeting.protocol_version = "1.5.0"
        for field in greeting.capabilities.DESCRIPTOR.fields:
            setattr(greeting.capabilities, field.name, field.name != "analytics")
        welcome = self.exchange(request).welcome
        self.log(seed=welcome.seed, areas=welcome.areas, analytics=welcome.capabilities.analytics)
        self.scene = make_scene(self.options.game, self.options.agents, welcome.seed)
        self.obey(self.exchange(Message(header={"status": 200})).step, [])
        while True:
            if records := self.scene.records():
                self.exchanges += 1
                self.misbehave()
                self.obey(self.exchange(self.report(records)).step, records)
            else:
                self.scene.step({})

    def report(self, records):
        request, groups = Message(header={"status": 200}), defaultdict(list)
        for record in records:
            groups[record.behaviour].append(record)
        for behaviour, own in groups.items():
            if behaviour not in self.announced:
                self.announced.add(behaviour)
                describe(request.output.greeting.brains.add(), behaviour)
            infos = request.output.step.behaviours.add(name=behaviour.name).agents.values
            for record in own:
                fill(infos.add(), record)
        for name, value, kind in self.scene.statistics:
            body = struct.pack(f"<i{len(name)}sfi", len(name), name.encode(), value, kind)
            frame = STATISTICS.bytes_le + struct.pack("<i", len(body)) + body
            request.output.step.side_channels += frame
        self.scene.statistics.clear()
        if self.options.record:
            with Path(self.options.record).open("a") as file:
                print(request.SerializeToString().hex(), file=file)
        return request

    def obey(self, step, records):
        frames = io.BytesIO(step.side_channels)
        while channel := frames.read(16):
            self.hear(uuid.UUID(bytes_le=channel), io.BytesIO(frames.read(*read(frames, "i"))))
        if step.command == 1:
            self.log(reset=True)
            self.scene.reset()
            return
        # Actions have no ids. They go, in order, to the agents that are not done.
        actions = {}
        for sent in step.behaviours:
            waiting = [one for one in records if one.behaviour.name == sent.name and not one.done]
            for record, action in zip(waiting, sent.actions.values, strict=True):
                actions[record.id] = Action(action.continuous[:], action.discrete[:])
        self.decisions += len(actions)
        self.scene.step(actions)

    def hear(self, channel, body):
        if channel == ENGINE:
            (kind,) = read(body, "i")
            self.log(engine=[kind, *read(body, {0: "ii", 2: "f"}.get(kind, "i"))])
        elif channel == PARAMETERS:
            name = body.read(*read(body, "i")).decode()
            self.scene.parameters[name] = self.sampler(name, body)
        else:
            self.log(unknown_channel=str(channel))

    def sampler(self, name, body):
        if read(body, "i") == (0,):
            (value,) = read(body, "f")
            self.log(parameter=[name, value])
            return lambda: value
        seed, kind = read(body, "ii")
        numbers = read(body, f"{read(body, 'i')[0]}f" if kind == 2 else "ff")
        self.log(parameter=[name, kind, *numbers], sampler_seed=seed)
        rng = random.Random(seed)
        if kind == 1:
            return lambda: rng.gauss(*numbers)
        ranges = list(zip(numbers[::2], numbers[1::2], strict=True))
        return lambda: rng.uniform(*rng.choice(ranges))

    def misbehave(self):
        fault = self.options.fault if self.exchanges == self.options.after else None
        if fault == "crash":
            os._exit(3)
        if fault == "hang":
            self.log(hanging=True)
            time.sleep(600)


def read(stream, layout):
    return struct.unpack(f"<{layout}", stream.read(struct.calcsize(f"<{layout}")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=[*GAMES, "kart"])
    parser.add_argument("--mlagents-port", type=int, required=True)
    parser.add_argument("-logFile")
    parser.add_argument("-nographics", action="store_true")
    parser.add_argument("-batchmode", action="store_true")
    parser.add_argument("--editor", action="store_true", help="wait until a trainer listens")
    parser.add_argument("--agents", type=int)
    parser.add_argument("--fault", choices=("crash", "hang"))
    parser.add_argument("--after", type=int, default=0, help="exchanges before the fault")
    parser.add_argument("--record", help="a file for the messages that it sends")
    parser.add_argument("--clock", help="a file for the times of its exchanges")
    player = Player(options := parser.parse_args())
    try:
        player.play()
    except grpc.RpcError:  # as Unity does when its trainer has gone
        player.log(disconnected=True)
    finally:
        if options.clock:
            Path(options.clock).write_text(json.dumps(player.clock))


if __name__ == "__main__":
    main()
