"""Each rule of a race. `eight` is 13 m wide and straight for 150 m, with boxes at 92 m."""

import numpy as np
import pytest

from warpzone.kart.env import KartEnv
from warpzone.kart.physics import KART_RADIUS
from warpzone.kart.racing import contact, items, observation
from warpzone.kart.racing.env import KartRaceEnv, KartRaceVectorEnv
from warpzone.kart.racing.state import BOOST, ITEMS, OIL, ROCKET, SHIELD
from warpzone.kart.road import shape_at
from warpzone.kart.scripted import ScriptedDriver

GO, USE, STOP = [1, 0, 0, 0], [1, 0, 0, 1], [0, 0, 0, 0]


class Staged:
    """One race whose karts a test places and drives."""

    def __init__(self, *karts, **settings):
        count = len(karts)
        settings = {"track": "eight", "karts": count, "learners": count} | settings
        self.env = KartRaceVectorEnv(count, **settings)
        self.env.reset(seed=0)
        self.race, self.road = self.env.states[0], self.env.simulation.tracks[0].nodes
        self.karts = self.race["karts"][:count]
        for kart, fields in zip(self.karts, karts, strict=True):
            course = shape_at(self.road, float(fields["distance"]))[0] + fields.pop("angle", 0)
            usual = {"offset": 0, "speed": 25, "course": course, "has_item": "item" in fields}
            for name, value in (usual | {"last_boxes": 1e6} | fields).items():
                kart[name] = value

    def play(self, steps, *actions):
        """Returns each kart's reward."""
        total = 0
        for _ in range(steps):
            outcome = self.env.step(np.array(actions or [GO] * len(self.karts)))
            self.obs, rewards, self.terminated, _, self.info = outcome
            total += rewards
        return total

    @property
    def hazards(self):
        return self.race["hazards"][self.race["hazards"]["ticks"] > 0]


def at(distance, **fields):
    return {"distance": distance, **fields}


def test_a_kart_alone_drives_exactly_as_in_the_time_trial():
    race, trial = KartRaceEnv(track="meadow", karts=1, laps=1), KartEnv(track="meadow")
    race.reset(seed=0), trial.reset(seed=0)
    trial.simulation.states["offset"] = race.simulation.states["karts"]["offset"][0, 0]
    obs, has_ended, driver = trial.simulation.current_observation()[0], False, ScriptedDriver()
    while not has_ended:
        action = driver.predict(obs)[0]
        obs, reward, has_ended, _, info = trial.step(action)
        racers_obs, racers_reward, *_, racers_info = race.step(action)
        assert (racers_obs[: len(obs)] == obs).all() and racers_reward == pytest.approx(reward)
    assert racers_info["seconds"] == info["seconds"] and racers_info["won"] and info["items_used"]


def test_the_grid_is_staggered_and_each_place_comes_equally_often():
    env = KartRaceVectorEnv(16, track="harbour", race_seconds=0.1)
    first = env.reset(seed=3)[1]["grid_place"]
    karts = env.states["karts"][0]
    karts = karts[karts["grid_place"].argsort()]
    assert karts["distance"].tolist() == list(range(0, -32, -4))
    assert (karts["offset"][1:] * karts["offset"][:-1] < 0).all()
    assert np.bincount(first).tolist() == [0] + [2] * 8
    assert (env.step(np.array([GO] * 16))[-1]["grid_place"] == first % 8 + 1).all()


def test_running_into_a_kart_pushes_it_on_and_ends_the_rammers_boost():
    race = Staged(at(10, speed=31, boost_ticks=100), at(12.5, speed=10))
    race.play(1)
    rammer, rammed = race.karts
    assert rammed["distance"] - rammer["distance"] >= contact.TOUCHING_METRES
    assert rammed["speed"] > 22 > rammer["speed"] and rammer["boost_ticks"] == 0
    assert race.karts["contacts"].tolist() == [1, 1]


def test_a_bump_from_the_side_pushes_sideways_and_costs_both_the_same():
    def rewards(penalty):
        race = Staged(at(10, offset=-1.1, angle=0.3), at(10, offset=1.1), contact_penalty=penalty)
        return race.play(3), race.karts["offset"][1]

    (free, pushed_to), (fined, _) = rewards(0), rewards(2)
    assert pushed_to > 2 and free - fined == pytest.approx([2, 2])


def test_karts_that_meet_head_on_do_not_pass_through():
    race = Staged(at(10, speed=31), at(20, speed=31, angle=np.pi))
    race.play(5)
    assert race.karts["distance"][0] < race.karts["distance"][1]


def test_a_lapped_kart_is_solid():
    race = Staged(at(1640 + 10), at(14, speed=0))
    race.play(3, GO, STOP)
    assert race.karts["contacts"].tolist() == [1, 1] and race.karts["place"].tolist() == [1, 2]


def test_roads_that_cross_do_not_meet():
    centre = Staged(at(0), at(10)).env.simulation.tracks[0].centre
    apart = np.abs(np.subtract.outer(centre, centre)) + 1e3 * np.tri(len(centre), k=50)
    apart[:50, -50:] = 1e3
    first, second = np.unravel_index(apart.argmin(), apart.shape)
    race = Staged(at(2.0 * first, speed=0), at(2.0 * second, speed=0))
    race.play(1, STOP, STOP)
    assert np.hypot(*(np.ptp(race.karts[axis]) for axis in "xy")) < contact.TOUCHING_METRES
    assert not race.karts["contacts"].any()


@pytest.mark.parametrize(
    ("follower", "settings", "boosts"),
    [
        (at(15), {}, 1),
        (at(15, offset=2), {}, 0),
        (at(5), {}, 0),
        (at(15), {"switched_off": "slipstream"}, 0),
    ],
)
def test_a_second_close_behind_a_kart_gives_a_boost(follower, settings, boosts):
    race = Staged(dict(follower), at(30), **settings)
    race.play(11)
    assert race.karts["slipstreams"].tolist() == [boosts, 0]
    assert (race.karts["speed"][0] > 25) == boosts


def test_the_odds_of_a_boost_grow_towards_the_back():
    race = Staged(at(0), at(10)).race
    for place, odds in ((1, items.LEADERS_ODDS), (8, items.LAST_ODDS)):
        drawn = [items.draw_item(race, place, 8) for _ in range(2000)]
        assert np.bincount(drawn, minlength=4) / 2000 == pytest.approx(odds, abs=0.03)
    assert items.LAST_ODDS[BOOST] > 4 * items.LEADERS_ODDS[BOOST]


def test_each_kart_gets_an_item_from_the_same_boxes():
    side = float(Staged(at(0), at(10)).road["box_offset"][0])
    race = Staged(*(at(distance, offset=side, last_boxes=0) for distance in (80, 86)))
    race.play(6)
    assert race.obs[:, observation.ITEM : observation.SHIELD].astype(bool).sum(1).tolist() == [1, 1]


@pytest.mark.parametrize(("offset", "spins"), [(1, 1), (2, 0)])
def test_oil_stays_behind_and_spins_the_first_kart_that_crosses_it(offset, spins):
    race = Staged(at(40, item=OIL), at(15, offset=offset, boost_ticks=99), at(1, offset=offset))
    race.play(1, USE, GO, GO)
    assert race.hazards["distance"].tolist() == [37.5] and race.obs[1, observation.OILS] > 0
    race.play(12)
    assert (race.karts["speed"][1] < 9) == spins and len(race.hazards) == 1 - spins
    race.play(5)
    assert race.karts["spins"].tolist() == [0, spins, 0] and race.karts["hits"][0] == spins


@pytest.mark.parametrize(
    ("target", "spins"),
    [(at(30), 1), (at(30, offset=2.5), 1), (at(30, offset=5), 0), (at(60), 0), (at(0), 0)],
)
def test_a_rocket_edges_towards_a_kart_ahead_within_its_range(target, spins):
    race = Staged(at(10, item=ROCKET), dict(target), switched_off="slipstream")
    race.play(21, USE, GO)
    assert race.karts["spins"].tolist() == [0, spins] and not len(race.hazards)


@pytest.mark.parametrize("defence", [OIL, SHIELD])
def test_oil_or_a_shield_stops_a_rocket(defence):
    race = Staged(at(5, item=ROCKET), at(30, item=defence))
    race.play(2, USE, GO)
    assert race.obs[:, observation.ROCKET_BEHIND].astype(bool).tolist() == [False, True]
    race.play(15, GO, USE)
    assert not race.karts["spins"].any() and not len(race.hazards)


def test_a_shield_runs_out_and_a_spinning_kart_is_not_hit_again():
    race = Staged(at(10, shield_ticks=25), at(140, offset=5))
    for slot, distance in enumerate((18, 30, 36)):
        race.race["hazards"][slot] = distance, 0, OIL, 1, 999
    race.play(5)
    assert race.karts["spins"][0] == 0
    race.play(15)
    assert race.karts["spins"][0] == 1 and not len(race.hazards)


def test_new_oil_replaces_the_oldest_when_the_road_is_full():
    race = Staged(at(10, item=OIL), at(140))
    hazards = race.race["hazards"]
    hazards["kind"], hazards["distance"], hazards["ticks"] = OIL, 500, 999
    hazards["ticks"][7] = 500
    race.play(1, USE, GO)
    assert np.flatnonzero(hazards["distance"] != 500).tolist() == [7]


@pytest.mark.parametrize("item", range(len(ITEMS)))
def test_an_item_that_is_switched_off_is_spent_for_nothing(item):
    def has_effect(**settings):
        race = Staged(at(10, item=item), at(100), **settings)
        race.play(1, USE, GO)
        kart = race.karts[0]
        assert not kart["has_item"]
        return bool(kart["boost_ticks"] or kart["shield_ticks"] or len(race.hazards))

    assert has_effect() and not has_effect(switched_off=ITEMS[item])


def test_a_pass_pays_as_much_as_being_passed_costs():
    def rewards(pass_reward):
        race = Staged(at(10, offset=3), at(30, speed=0), pass_reward=pass_reward)
        race.play(1, GO, STOP)
        return race.play(20, GO, STOP)

    passer, passed = rewards(1) - rewards(0)
    assert passer == pytest.approx(-passed) and 0.7 < passer < 1


def test_places_go_by_finishing_time_and_a_finisher_earns_no_more():
    race = Staged(at(1600), at(1637, offset=3), at(1638), laps=1)
    race.play(2)
    assert race.karts["place"].tolist() == [3, 2, 1] and not race.terminated.any()
    assert race.play(5)[1:].tolist() == [0, 0]
    while not race.terminated.any():
        race.play(1)
    last = race.info["final_info"]
    assert race.terminated.all() and last["won"].tolist() == [False, False, True]
    assert not last["contacts"].any()


def test_the_nearest_karts_are_seen_first_with_those_ahead_and_behind_apart():
    race = Staged(at(60), at(90, offset=3), at(70, offset=-3), at(40), at(130))
    race.play(1)
    seen = race.obs[0, observation.KARTS : observation.OILS].reshape(-1, observation.KART_SIZE)
    assert seen[:, observation.NEARNESS] == pytest.approx([1.6, 0.8, 0, 1.2, 0], abs=0.01)
    assert seen[:, observation.SIDE] == pytest.approx([-1, 1, 0, 0, 0], abs=0.01)


@pytest.mark.parametrize("steps", [50_000, pytest.param(50_000_000, marks=pytest.mark.endurance)])
def test_random_karts_stay_apart_and_on_the_road(steps, tmp_path):
    """Steps are of one kart. The ring is as narrow and tight as a track may be."""
    ring = 17 * np.exp(2j * np.pi * np.arange(30) / 30)
    (tmp_path / "ring.csv").write_text("".join(f"{at.real},{at.imag},2.1,2.1\n" for at in ring))
    rows = 64 if steps < 10**6 else 1024
    tracks = ["generated", "eight", "switchback", *[tmp_path / "ring.csv"] * (rows // 16)]
    env = KartRaceVectorEnv(rows, learners=8, track=tracks, generated_tracks=rows // 8)
    env.reset(seed=0)
    roads, rng = [track.nodes for track in env.simulation.tracks], np.random.default_rng(0)
    counts = np.array([len(road) for road in roads])
    starts, half_widths = counts.cumsum() - counts, np.concatenate(roads)["half_width"]
    karts, (first, second), most_contacts = env.states["karts"], np.triu_indices(8, 1), 0
    for _ in range(steps // rows):
        actions = rng.integers([10, 3, 2, 2], size=(rows, 4)).clip(0, [1, 2, 1, 1])
        obs, rewards, *_ = env.step(actions)
        assert np.abs(obs).max() <= 5 and np.isfinite(rewards).all()
        count, start = counts[karts["track"]], starts[karts["track"]]
        node, share = np.divmod(karts["distance"] / 2, 1)
        behind, ahead = (half_widths[start + (node.astype(int) + n) % count] for n in (0, 1))
        room = behind + share * (ahead - behind) - KART_RADIUS
        is_solid = ~(karts["finished"] | karts["out_of_time"])
        assert (np.abs(karts["offset"]) <= room + 1e-5)[is_solid].all()

        places, lap = karts["x"] + 1j * karts["y"], 2 * count[:, :1]
        along = (karts["distance"][:, first] - karts["distance"][:, second] + lap / 2) % lap
        can_meet = (np.abs(along - lap / 2) < 40) & is_solid[:, first] & is_solid[:, second]
        apart = np.abs(places[:, first] - places[:, second])[can_meet]
        assert (apart >= contact.TOUCHING_METRES - 1e-9).all()
        most_contacts = max(most_contacts, karts["contacts"].max())
    assert most_contacts > 5
