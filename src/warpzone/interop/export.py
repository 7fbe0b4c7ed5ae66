"""Writing an agent as a model that other programs run."""

import json
import os
from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.common.storage import check_new, replacing
from warpzone.envs.player import Player
from warpzone.envs.user_code import Encoder
from warpzone.errors import InputError
from warpzone.learners.loading import as_player


def export(
    agent: str | os.PathLike[str] | Player,
    out: str | os.PathLike[str],
    format: str = "onnx",
    encoder: Encoder | None = None,
) -> Path:
    """Write an agent as an ONNX model, and return its path.

    Args:
        agent: A run folder, an agent file, a shipped agent's name, or a loaded agent.
        out: A new file. Nothing is overwritten.
        format: "onnx" for a model from observations to the actions of
            `predict(deterministic=True)`, or "mlagents" for one that Unity ML-Agents runs.
        encoder: What `train` was given, if a stored agent has its own network.
    """
    path = user_path(out)
    if format not in ("onnx", "mlagents"):
        raise InputError(f"the format must be onnx or mlagents, not {format!r}")
    check_new(path)
    agent = as_player(agent, encoder=encoder)
    from warpzone.interop import onnx_model
    from warpzone.interop.unity.model import unity_model
    from warpzone.learners.agent import Agent

    if not isinstance(agent, Agent):
        raise InputError(f"{agent.source} has no network to export")
    if agent.needs.encoder:
        onnx_model.check_traceable(agent)
    model = onnx_model.plain_model(agent) if format == "onnx" else unity_model(agent)
    model.metadata_props.add(key="env_id", value=agent.env_id)
    model.metadata_props.add(key="env_settings", value=json.dumps(agent.env_settings))
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())
    return path
