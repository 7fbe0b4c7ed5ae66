"""Writing an agent as a model that other programs run."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from gymnasium.spaces import Box

from warpzone.common.paths import user_path
from warpzone.common.storage import check_new, replacing
from warpzone.errors import InputError
from warpzone.learners.loading import Player, load_agent

if TYPE_CHECKING:
    from torch import Tensor

    from warpzone.interop.onnx_model import Policy
    from warpzone.learners.agent import Agent


def export(
    agent: str | os.PathLike[str] | Player, out: str | os.PathLike[str], format: str = "onnx"
) -> Path:
    """Write `out`, a new file: plain ONNX, or the ONNX that Unity ML-Agents runs."""
    path = user_path(out)
    if format not in ("onnx", "mlagents"):
        raise InputError(f"the format must be onnx or mlagents, not {format!r}")
    check_new(path)
    from warpzone.interop import onnx_model
    from warpzone.interop.unity.model import unity_model
    from warpzone.learners.agent import Agent

    player = load_agent(agent) if isinstance(agent, str | os.PathLike) else agent
    if not isinstance(player, Agent):
        raise InputError(f"{player.source} has no network to export")
    model = onnx_model.plain_model(_policy(player)) if format == "onnx" else unity_model(player)
    model.metadata_props.add(key="env_id", value=player.env_id)
    model.metadata_props.add(key="env_settings", value=json.dumps(player.env_settings))
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())
    return path


def _policy(agent: "Agent") -> "Policy":
    import numpy as np

    from warpzone.interop.onnx_model import Policy, branch_sizes
    from warpzone.learners.actions import Gaussian
    from warpzone.learners.networks import ActorCritic
    from warpzone.learners.settings import PPOSettings

    network, shape, space = agent.network, agent.observation_space.shape, agent.action_space
    arranged = network.encoder.arrange(np.zeros((1, *shape), agent.observation_space.dtype)).shape
    decide = network.policy if isinstance(network, ActorCritic) else network

    def scores(obs: "Tensor") -> list["Tensor"]:
        # What `arrange` does to arrays, in steps that can be traced.
        if len(shape) == 3 and arranged[1:] == (shape[2], *shape[:2]) != shape:
            obs = obs.permute(0, 3, 1, 2)
        elif obs.shape[1:] != arranged[1:]:
            obs = obs.reshape(-1, *arranged[1:])
        outputs = decide(obs)
        if isinstance(space, Box):
            return [outputs]
        sizes = branch_sizes(space)
        widest = max(sizes)
        return [outputs[:, n * widest : n * widest + size] for n, size in enumerate(sizes)]

    noise = agent.settings.playing_temperature if isinstance(agent.settings, PPOSettings) else 0
    if noise and isinstance(network.actions, Gaussian):
        spread = noise * network.actions.log_spread.detach().exp()
        return Policy(agent.observation_space, space, network, scores, spread)
    return Policy(agent.observation_space, space, network, scores, noise)
