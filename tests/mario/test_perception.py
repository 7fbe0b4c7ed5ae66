"""The perception network, on maps whose sketch is known."""

import copy

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete

from tests.toys import Echo, trained
from warpzone.errors import InputError
from warpzone.learners.networks import ActorCritic
from warpzone.learners.settings import PPOSettings
from warpzone.mario import sketch
from warpzone.mario.perception.encoders import encoder_for
from warpzone.mario.perception.readout import Readout, _scroll_misfits, margin_for
from warpzone.mario.perception.training import take_over

PICTURES, SKETCHES = Box(0, 255, (6, 32, 32), np.uint8), Box(-9, 9, (sketch.SIZE,))
SEEING = {"eyes": True, "convolutions": [[16, 4, 2], [16, 4, 2]], "hidden": [32]}


def test_the_margin_makes_features_cover_the_picture():
    assert margin_for([(16, 4, 2), (48, 4, 2), (48, 3, 1)]) == 7  # 98, 48, 23, then 21 = 84 / 4
    assert margin_for([(16, 4, 4)]) == 0


def plain_readout():
    """With a feature for each tile of the screen, and no learned corrections."""
    readout = Readout((6, 60, 64), channels=1, sides=(15, 16)).requires_grad_(False)
    for layer in (readout.maps, readout.offset, readout.numbers):
        layer.weight[:] = 0
    return readout


def test_a_mark_on_the_maps_lands_in_the_cells_round_the_player_that_it_covers():
    readout, features, pictures = plain_readout(), torch.zeros(1, 15, 16), torch.zeros(1, 6, 60, 64)
    readout.maps.weight[18:27] = 1  # all of the third layer
    features[0, 9, 8] = 1  # the tile from (128, 144)
    pictures[0, 4, 36:40, 27:31] = 255  # in the newer frame, a player's tile from (108, 144)
    drawn = readout(readout.draw_maps(features), pictures).sketch[0].numpy()
    wide, near = np.zeros((4, 14, 14)), np.zeros((4, 8, 8))
    wide[2, 6, 6:8] = 0.75, 0.25
    near[2, 4:6, 4:7] = 0.5, 1, 0.5
    wanted = np.r_[wide.flat, near.flat, 108 / 256, 144 / 240]
    assert drawn[: len(wanted)] == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("pixels", [0, 1, 4])
def test_the_true_scroll_fits_best(pixels):
    scene = torch.rand(12, 50, generator=torch.Generator().manual_seed(0)) * 255
    greys = torch.stack([scene[:, :40], scene[:, pixels : 40 + pixels]])
    assert _scroll_misfits(greys[None]).argmin() == pixels + 1


def test_compiled_convolutions_see_as_torchs_do():
    ours = network(PICTURES, **SEEING)
    pictures = ours.tensors(np.random.default_rng(0).integers(256, size=(5, 6, 32, 32), dtype="B"))
    ours.calibrate(pictures)
    plain = copy.deepcopy(ours)
    found, wanted = ours.encode(pictures), plain.encode(pictures.float())
    for features in (found, wanted):
        features.sum().backward()
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-3)
    first = (one.custom_encoder.backbone.convolutions[0].weight.grad for one in (ours, plain))
    torch.testing.assert_close(*first, atol=1e-4, rtol=1e-3)


def network(space, **settings):
    parsed = PPOSettings.parse({"network": settings, "shared_critic": True})
    return ActorCritic(space, Discrete(3), parsed, encoder_for)


def test_a_student_acts_as_its_teacher_would_on_what_it_perceives():
    teacher, student = network(SKETCHES, hidden=[32]), network(PICTURES, **SEEING)
    take_over(teacher, student)
    pictures = torch.randint(256, (4, *PICTURES.shape), dtype=torch.uint8)
    torch.testing.assert_close(student(pictures), teacher(student.encode(pictures)))


def test_a_teacher_whose_layers_would_not_follow_it_is_refused():
    student, scaled = network(PICTURES, **SEEING), network(SKETCHES, hidden=[32])
    scaled.calibrate(torch.rand(9, sketch.SIZE))
    for teacher in (scaled, network(Box(0, 1, (7,)), hidden=[32])):
        with pytest.raises(InputError, match="a teacher with the sketch observation"):
            take_over(teacher, student)
    for other in ({"hidden": [48]}, {"hidden": [32], "activation": "tanh"}):
        with pytest.raises(InputError, match="its teacher's dense layers"):
            take_over(network(SKETCHES, **other), student)
    with pytest.raises(InputError, match="eyes needs pictures"):
        network(SKETCHES, **SEEING)
    with pytest.raises(InputError, match="eyes needs two tinted frames"):
        network(Box(0, 255, (4, 84, 84), np.uint8), **SEEING)


class EchoPlace(Echo):
    """The cue is where the player stands."""

    observation_space = PICTURES

    def show(self, cue):
        picture = np.zeros(PICTURES.shape, np.uint8)
        picture[1::3, 10 * cue : 10 * cue + 8, 10 * cue : 10 * cue + 8] = 255
        return picture


def test_ppo_learns_through_a_frozen_encoder_and_leaves_it_as_it_was():
    held = {"network": SEEING, "shared_critic": True, "hold_eyes": True, "rollout_steps": 8}
    settings = PPOSettings.parse(held | {"optimiser": {"rate": 0.003}, "batch_size": 32})
    before, after = (trained(EchoPlace, settings, steps)[0] for steps in (0, 1500))
    pictures = np.stack([EchoPlace().show(cue) for cue in range(3)])
    assert after.predict(pictures, deterministic=True)[0].tolist() == [-1, 0, 1]
    drawn = (one.network.encode(torch.tensor(pictures)) for one in (before, after))
    assert torch.equal(*drawn)
    with pytest.raises(InputError, match="hold_eyes needs"):
        PPOSettings.parse({"hold_eyes": True})
