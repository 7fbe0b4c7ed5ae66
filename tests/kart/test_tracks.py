import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warpzone.kart.generator import generate_track, overlaps
from warpzone.kart.layouts import built_in_tracks


def whole_turns(track):
    return round(track.nodes["curvature"].sum() * 2 / (2 * np.pi))


def test_only_the_figure_of_eight_crosses_itself():
    tracks = built_in_tracks()
    assert len(tracks) >= 6
    assert [name for name, track in tracks.items() if overlaps(track)] == ["eight"]
    assert {whole_turns(track) for track in tracks.values()} == {-1, 0, 1}


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**63), st.integers(0, 4095), st.sampled_from([0, 0.7, 1]))
def test_generated_tracks_are_valid(seed, index, compound_share):
    track = generate_track(seed, index, compound_share)
    assert np.abs(np.roll(track.centre, 1) - track.centre) == pytest.approx(2, abs=0.05)
    assert whole_turns(track) == (-1 if index % 2 else 1)
    assert track.nodes["half_width"].min() >= 3
    assert (track.nodes["half_width"] * np.abs(track.nodes["curvature"])).max() < 0.86
    assert not overlaps(track)


def test_a_seed_always_generates_the_same_track():
    fresh = generate_track.__wrapped__
    assert fresh(3, 1).nodes.tobytes() == fresh(3, 1).nodes.tobytes() != fresh(4, 1).nodes.tobytes()


def test_the_default_pool_spans_real_circuits():
    nodes = np.concatenate([generate_track(0, index).nodes for index in range(256)])
    assert 2 * nodes["half_width"].min() < 7.4
    assert 2 * nodes["half_width"].max() > 27
    assert 1 / np.abs(nodes["curvature"]).max() < 6.5
    longest_straight = 2 * np.diff(np.flatnonzero(np.abs(nodes["curvature"]) > 1e-3)).max()
    assert longest_straight > 600
