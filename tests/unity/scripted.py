"""A player in a thread, that dials as the Editor does and sends whatever a test tells it to."""

import socket
import threading
from contextlib import contextmanager, suppress

import grpc
import numpy as np

from tests.unity.stand_in.player import EXCHANGE
from tests.unity.stand_in.scene import Behaviour, Record, describe, fill
from warpzone.interop.unity.game import Unity
from warpzone.interop.unity.messages import Message

WALK = Behaviour("Walk?team=0", branches=(4,))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def says(agent, sees, reward=0.0, behaviour=WALK, **others):
    return Record(behaviour, agent, [np.array([float(sees)])], reward, **others)


def message(*records):
    request = Message(header={"status": 200})
    for behaviour in dict.fromkeys(record.behaviour for record in records):
        describe(request.output.greeting.brains.add(), behaviour)
        infos = request.output.step.behaviours.add(name=behaviour.name).agents.values
        for record in records:
            if record.behaviour == behaviour:
                fill(infos.add(), record)
    return request


def dial(port, requests, answers, version="1.5.0"):
    greeting = Message(header={"status": 200}, output={"greeting": {"protocol_version": version}})
    options = {"enable_http_proxy": 0, "initial_reconnect_backoff_ms": 100}
    options = [(f"grpc.{name}", value) for name, value in options.items()]
    options.append(("grpc.use_local_subchannel_pool", 1))
    with grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel, suppress(grpc.RpcError):
        for number, request in enumerate([greeting, message(), *requests]):
            sent = request if isinstance(request, bytes) else request.SerializeToString()
            answer = channel.unary_unary(EXCHANGE)(sent, timeout=30, wait_for_ready=not number)
            answers.append(Message.FromString(answer))
            if answers[-1].header.status != 200:
                break


@contextmanager
def editor(*requests, version="1.5.0", **settings):
    """The game, its settings, and the answers that it has had. The first request is sent twice,
    since a game is looked at before it is played."""
    settings, answers = {"port": free_port()} | settings, []
    arguments = settings["port"], [*requests[:1], *requests], answers, version
    thread = threading.Thread(target=dial, args=arguments, daemon=True)
    thread.start()
    game = Unity.claim("unity", settings)
    try:
        yield game, settings, answers
    finally:
        game._launcher.close()
        thread.join()


def choices(answer):
    groups = answer.input.step.behaviours
    return {one.name: [action.discrete[0] for action in one.actions.values] for one in groups}
