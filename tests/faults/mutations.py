"""Random harm to a file: to its bytes, or to the values that it holds."""

import copy
import json

import numpy as np
import safetensors
import safetensors.numpy
import yaml

from warpzone.common.storage import Archive
from warpzone.runs.checkpoints import CHECKPOINT

ODD_VALUES = [
    *(None, True, False, 0, 1, 2, 3, -1, 10**12, 2**63, -(2**63), 10**400),
    *(0.5, -0.5, 1e-300, 1e300, float("nan"), float("inf")),
    *(
        "",
        " ",
        "x",
        "1-1",
        "1e3",
        "a\nb",
        "\0",
        "\ud800",
        "~nobody/x",
        "x" * 300,
        "../..",
        "os:x-v0",
    ),
    *([], [0], [-1, 2], ["x"], [[]], [[1, 1, 1]], [None], {}, {"x": 1}, {"start": 1}),
]
ODD_TEXT = [
    *(
        b"\0",
        b"\xff",
        b"\n",
        b"\r",
        b"\t",
        b" ",
        b",",
        b";",
        b":",
        b"|",
        b'"',
        b"-",
        b"#",
        b"[",
        b"{",
    ),
    *(
        b"nan",
        b"1e999",
        b"9" * 5000,
        b"&a ",
        b"*a ",
        b"<<: ",
        b"!!bool ",
        b"!!int ",
        b"!!timestamp ",
    ),
    b"!!python/name:os.system ",
]
_TYPES = [np.uint8, np.int8, np.uint32, np.int64, np.uint64, np.float16, np.float64, np.bool_]


def pick(rng, options):
    return copy.deepcopy(options[rng.integers(len(options))])


def harm_bytes(file, rng):
    data = bytearray(file.read_bytes())
    for _ in range(rng.integers(1, 4)):
        # Headers are at the start, and a zip file's is at the end.
        at = int(len(data) * rng.random() ** pick(rng, [0.2, 1, 5]))
        size = pick(rng, [1, 1, 4, 30, 3000])
        data[at : at + size] = pick(
            rng, [b"", rng.bytes(size), pick(rng, ODD_TEXT), data[at : at + size] * 2]
        )
    file.write_bytes(data)


def harm_yaml(file, rng):
    file.write_text(yaml.safe_dump(_harmed(yaml.safe_load(file.read_bytes()), rng)))


def harm_json(file, rng):
    file.write_text(json.dumps(_harmed(json.loads(file.read_bytes()), rng)))


def harm_json_lines(file, rng):
    lines = _harmed([json.loads(line) for line in file.read_bytes().splitlines()], rng)
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))


def harm_archive(file, rng):
    """As a forger would, with a checksum that fits."""
    with safetensors.safe_open(file, "np") as stored:
        header = json.loads(stored.metadata()["warpzone"])
    archive = Archive(header["kind"], header["version"])
    archive.save(file, _harmed(archive.load(file), rng))


def harm_ring(file, rng):
    """What a checkpoint says of the replay that lies beside it."""
    state = CHECKPOINT.load(file)
    _harmed(state["learner"]["replay"]["frames"], rng)
    CHECKPOINT.save(file, state)


def _harmed(tree, rng):
    branch = tree
    while True:
        key = pick(rng, list(branch) if isinstance(branch, dict) else range(len(branch)))
        if not (isinstance(branch[key], dict | list) and branch[key] and rng.random() < 0.9):
            break
        branch = branch[key]
    if rng.random() < 0.1:
        del branch[key]
    elif isinstance(branch[key], np.ndarray) and rng.random() < 0.9:
        branch[key] = _harmed_array(branch[key], rng)
    else:
        branch[key] = pick(rng, ODD_VALUES)
    return tree


def _harmed_array(array, rng):
    raw = np.frombuffer(bytearray(array.tobytes()), np.uint8)
    chosen = rng.random(len(raw)) < pick(rng, [0.002, 0.05, 1])
    raw[chosen] = pick(rng, [rng.integers(256, size=chosen.sum()), 0, 0x7F, 0xFF])
    noisy, rows = raw.view(array.dtype).reshape(array.shape), np.atleast_1d(array)
    with np.errstate(all="ignore"):
        others = [
            array.astype(pick(rng, _TYPES)),
            rows[:0],
            rows[:1],
            rows[:-1],
            rows.T,
            rows[None],
        ]
    return noisy if rng.random() < 0.6 else pick(rng, [*others, np.concatenate([rows, rows])])
