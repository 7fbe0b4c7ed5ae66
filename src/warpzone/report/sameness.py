"""When two runs are one experiment, and two results one test. Files count by their contents."""

import json
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from warpzone.envs.user_code import CodeNames
from warpzone.runs.result import Verdict

HOW_TO_PLAY = ("episodes", "seed", "actions")
"""What a test can ask for besides the game's flags."""
_BESIDE_THE_POINT = {"seed", "description", "notes", "checkpoint_seconds", "rom", "inputs"}


def inputs_of(config: Mapping[str, Any]) -> dict[str, str]:
    """By the dotted name of each setting that names files, a digest of them."""
    inputs = config.get("inputs")
    pairs = inputs.items() if isinstance(inputs, Mapping) else ()
    return {str(k): str(v) for k, v in pairs if str(k).split(".")[-1] not in _BESIDE_THE_POINT}


def described(paths: object, digest: str) -> str:
    # A Windows path splits at either kind of slash.
    names = [PureWindowsPath(str(p)).name for p in (paths if isinstance(paths, list) else [paths])]
    return f"{', '.join(names)} (contents {digest})"


def telling_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Those that make one variant differ from another."""
    inputs = inputs_of(config)

    def telling(tree: Any, name: str) -> Any:
        if name in inputs:
            return described(tree, inputs[name])
        if not isinstance(tree, Mapping):
            return tree
        keys = (key for key in tree if key not in _BESIDE_THE_POINT)
        return {str(key): telling(tree[key], f"{name}.{key}".lstrip(".")) for key in keys}

    # Runs from before there was such a section had no code of the user's.
    return telling({"code": CodeNames().model_dump(), **config}, "")


def question(asked: Mapping[str, Any], inputs: Mapping[str, str]) -> str:
    """All that a test asks of an agent. `inputs` has a digest for each path."""

    def known(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(known, value))
        return described(value, inputs[value]) if str(value) in inputs else value

    settings = {key: known(value) for key, value in asked.items()}
    return json.dumps([settings, sorted(inputs.values())], sort_keys=True, default=str)


def ground(verdict: Verdict) -> str:
    """Where it was played. Results on one ground can be compared."""
    flags = {key: value for key, value in verdict.asked.items() if key not in HOW_TO_PLAY}
    return json.dumps([sorted(verdict.places), question(flags, verdict.inputs)])


def same_test(verdict: Verdict) -> str:
    """Results that agree in this can be pooled."""
    asked = question(verdict.asked, verdict.inputs)
    return json.dumps([sorted(verdict.places), asked, verdict.actions])
