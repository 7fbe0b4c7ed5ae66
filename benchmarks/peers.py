"""The peers, each installed in a virtual environment of its own under `.peers`."""

import os
import site
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent / ".peers"
ENVIRONMENT = {**os.environ, "TQDM_DISABLE": "1"}
RETRO = ("stable-retro==1.0.1", "opencv-python-headless")
SB3 = "stable-baselines3==2.9.0"


class Peer(NamedTuple):
    title: str
    packages: tuple[str, ...]
    sees_warpzone: bool = False
    """It also sees this environment, and so uses the same torch and can play the kart."""
    unpinned: tuple[str, ...] = ()
    """Installed without their dependencies, whose pins would shut out today's Gymnasium."""
    needs_python_313: bool = False


PEERS = {
    "stable-retro": Peer("Stable Retro 1.0.1", RETRO),
    "gym-super-mario-bros": Peer(
        "gym-super-mario-bros 9.1", ("gym-super-mario-bros~=9.1.0",), needs_python_313=True
    ),
    "sb3": Peer("Stable-Baselines3 2.9", (SB3, *RETRO), sees_warpzone=True),
    "imitation": Peer(
        "imitation 1.0.1",
        (SB3, "datasets", "scikit-learn", "tqdm"),
        sees_warpzone=True,
        unpinned=("imitation==1.0.1",),
    ),
}
MLAGENTS = Peer("ML-Agents 1.1.0", ("mlagents==1.1.0",))
_MLAGENTS_BASE = ("python=3.10.12", "pytorch-cpu=2.8", "numpy=1.23.5", "pip", "setuptools<81")


def python_of(name: str, python_313: str) -> Path:
    """The peer's interpreter. It is installed on first use."""
    peer, folder = PEERS[name], FOLDER / name
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    receipt = folder / "installed.txt"
    if receipt.exists() and receipt.read_text() == repr(peer):
        return python
    print(f"Installing {peer.title} in {folder}", file=sys.stderr)
    base = python_313 if peer.needs_python_313 else sys.executable
    subprocess.run([base, "-m", "venv", folder], check=True)
    if peer.sees_warpzone:
        (packages,) = {path.resolve() for path in folder.glob("*/**/site-packages")}
        lines = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
        (packages / "warpzone.pth").write_text("".join(lines))
    install = [python, "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*install, *peer.packages], check=True)
    if peer.unpinned:
        subprocess.run([*install, "--no-deps", *peer.unpinned], check=True)
    receipt.write_text(repr(peer))
    return python


def mlagents_folder() -> Path:
    """Holds `python` and `mlagents-learn`. Unity's trainer runs on no Python after 3.10.12."""
    folder = FOLDER / "mlagents"
    receipt, scripts = folder / "installed.txt", folder / "bin"
    if receipt.exists() and receipt.read_text() == repr(MLAGENTS):
        return scripts
    print(f"Installing {MLAGENTS.title} in {folder}, with micromamba", file=sys.stderr)
    create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
    subprocess.run([*create, "--prefix", folder, *_MLAGENTS_BASE], check=True)
    install = [scripts / "python", "-m", "pip", "install", "--quiet"]
    subprocess.run([*install, *MLAGENTS.packages], check=True)
    # It would listen on every interface.
    server = folder / "lib/python3.10/site-packages/mlagents_envs/rpc_communicator.py"
    server.write_text(server.read_text().replace('"[::]:"', '"127.0.0.1:"'))
    receipt.write_text(repr(MLAGENTS))
    return scripts
