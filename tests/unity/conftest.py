import json
import tempfile

import psutil
import pytest

from tests.unity.stand_in.build import write_build
from warpzone.interop.unity.game import Unity


@pytest.fixture(autouse=True)
def nothing_is_left_running(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = set(psutil.Process().children(recursive=True))
    yield
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.fixture
def open_game(tmp_path):
    """Makes the vector environment of a stand-in's build, and closes it afterwards."""
    made = []

    def open_game(game, *options, arguments="", **settings):
        build = write_build(tmp_path, game, *options)
        made.append(Unity.claim(f"{build} {arguments}".strip(), settings).make_vector(1, settings))
        return made[-1]

    yield open_game
    for env in made:
        env.close()


@pytest.fixture
def logs(tmp_path):
    """Gives, for each player that is running, what its log holds under a key."""

    def logs(key):
        files = tmp_path.glob("warpzone-unity-*/Player.log")
        rows = [list(map(json.loads, file.read_text().splitlines())) for file in files]
        return [[row[key] for row in own if key in row] for own in rows]

    return logs
