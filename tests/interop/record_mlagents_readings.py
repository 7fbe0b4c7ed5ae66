"""Records how Unity's own parser reads configurations, so that tests need not install it.

With the Python of an environment that has mlagents 1.1.0, in the repository's root:

    python tests/interop/record_mlagents_readings.py ../shared/data/mlagents-more/config
"""

import hashlib
import json
import sys
from pathlib import Path

import yaml

READINGS = Path(__file__).with_name("mlagents_readings.json")
CASES = yaml.safe_load(Path(__file__).with_name("mlagents_cases.yaml").read_text())
SECTIONS = ("env_settings", "engine_settings", "environment_parameters")


def digest(settings):
    """Of every key and value, but blind to their order, to nulls, and to 1 against 1.0."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(own) for key, own in value.items() if own is not None}
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return value if isinstance(value, str) else float(value)

    text = json.dumps(plain(settings or {}), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def needs(behaviour):
    """What warpzone lacks, by the words that must name it."""
    if behaviour["trainer_type"] != "ppo":
        return [behaviour["trainer_type"]]
    network = behaviour["network_settings"]
    found = {
        "self_play": behaviour["self_play"],
        "memory": network["memory"],
        "match3": network["vis_encode_type"] == "match3",
        "curiosity": "curiosity" in behaviour["reward_signals"],
        "rnd": "rnd" in behaviour["reward_signals"],
    }
    return [name for name, is_needed in found.items() if is_needed]


def main(folder):
    from mlagents.plugins.trainer_type import register_trainer_plugins
    from mlagents.trainers.settings import RunOptions, TrainerSettings

    register_trainer_plugins()
    files = {
        file.relative_to(folder).as_posix(): yaml.safe_load(file.read_text())
        for file in sorted(folder.rglob("*.yaml"))
    }
    lines = []
    for name, values in (files | CASES).items():
        TrainerSettings.default_override = None  # it would outlast the file that set it
        options = RunOptions.from_dict(values).as_dict()
        behaviours = {key: needs(own) or digest(own) for key, own in options["behaviors"].items()}
        reading = {
            "behaviors": behaviours,
            "game": digest([options[key] or {} for key in SECTIONS]),
        }
        lines.append(f"{json.dumps(name)}: {json.dumps(reading)}")
    READINGS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
