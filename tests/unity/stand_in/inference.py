"""Plays a scene with an exported model, as Unity does once training is over."""

import itertools

import numpy as np
import onnxruntime

from tests.unity.stand_in.player import make_scene
from tests.unity.stand_in.scene import Action


def model_rewards(model, game, episodes, seed):
    """The rewards of the first episodes to begin."""
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_seed(seed)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session, scene = onnxruntime.InferenceSession(model, options), make_scene(game, None, seed)
    numbers, playing, rewards = itertools.count(), {}, {}
    while len(rewards) < episodes:
        records = scene.records()
        for record in records:
            if record.id not in playing:
                playing[record.id] = [next(numbers), 0.0]
            playing[record.id][1] += record.reward
            if record.done:
                number, reward = playing.pop(record.id)
                if number < episodes:
                    rewards[number] = reward
        deciding = [record for record in records if not record.done]
        scene.step(_decide(session, deciding) if deciding else {})
    return list(rewards.values())


def _decide(session, records):
    behaviour, inputs = records[0].behaviour, {}
    for number, sensed in enumerate(zip(*(record.sensed for record in records), strict=True)):
        scale = 255 if sensed[0].dtype == np.uint8 else 1
        inputs[f"obs_{number}"] = (np.array(sensed) / scale).astype(np.float32)
    if behaviour.branches:
        forbidden = [record.forbidden or [False] * sum(behaviour.branches) for record in records]
        inputs["action_masks"] = 1 - np.array(forbidden, np.float32)
    names = [output.name for output in session.get_outputs()]
    outputs = dict(zip(names, session.run(None, inputs), strict=True))
    nothing = np.empty((len(records), 0))
    parts = (outputs.get(f"{kind}_actions", nothing).tolist() for kind in Action._fields)
    return {record.id: Action(*own) for record, *own in zip(records, *parts, strict=True)}
