import numpy as np
import pytest

import warpzone as api
from tests.browser import opened, requests, save, wait
from tests.command import needs_rom, warpzone
from tests.report.fakes import fake_run
from warpzone.envs.games import KART, MARIO
from warpzone.mario.report.level_pictures import level_pictures
from warpzone.mario.rom import read_rom
from warpzone.mario.starts import machine_for
from warpzone.report import clips
from warpzone.report.judge import judge

SKY = (92, 148, 252)


@needs_rom
def test_the_page_draws_in_a_browser_with_no_request_and_names_stay_text(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "SECONDS", {MARIO: 1, KART: 0.2})
    hostile = "<img src=x onerror=alert(1)> &amp; %{y} <!--<script>"
    runs = [
        fake_run(tmp_path / "<b>x</b>", agent="mario"),
        fake_run(tmp_path / "kart", agent="kart"),
        fake_run(tmp_path / hostile, note="</script><b>y</b>"),
        fake_run(tmp_path / "=1+1", [3, 2]),
    ]
    page = tmp_path / "report.html"
    assert (
        warpzone("report", *(run.path for run in runs), "--out", page, "--episodes", 2).status == 0
    )

    with opened(page, tmp_path) as browser:

        def find(selector):
            return browser.find_elements("css selector", selector)

        def card(name):
            return find(f"[data-name={name}]")[0]

        wait(browser, lambda: len(find(".js-plotly-plot")) == len(find(".chart")) == 3 + 1 + 7)
        assert len(find(".chart:has(.scatterlayer .js-line)")) == 3 + 7
        assert find("[data-name=mario-level-1-1] .imagelayer image")
        ready = "return [...document.querySelectorAll('video')].map(video => video.videoWidth > 0)"
        wait(browser, lambda: browser.execute_script(ready) == [True, True])

        assert [name.text for name in find(".legend button")] == [
            "<b>x</b>",
            "kart",
            hostile,
            "=1+1",
        ]
        assert find("td")[0].text == "<b>x</b>"
        assert not find("b, img")
        svg = save(browser, card("mario-cumulative-reward"), "svg", tmp_path).read_text()
        assert ">&#60;b&#62;x&#60;/b&#62;<" in svg or ">&lt;b&gt;x&lt;/b&gt;<" in svg
        png = save(browser, card("mario-level-1-1"), "png", tmp_path)
        assert png.read_bytes().startswith(b"\x89PNG")

        for button in (find("[data-axis=minutes]")[2], find("[data-variant]")[2]):
            browser.execute_script("arguments[0].click()", button)
        chart = card("'cartpole-v1-cumulative-reward'")
        assert len(chart.find_elements("css selector", ".js-line")) == 1
        assert "Minutes" in chart.text
        assert "'=1+1,0.2,2,,,1" in save(browser, chart, "csv", tmp_path).read_text()

        assert browser.get_log("browser") == []
        assert requests(browser) == [page.as_uri()]


@needs_rom
def test_deaths_come_from_the_episodes_that_eval_measures(tmp_path):
    run = fake_run(tmp_path / "run", agent="mario")
    asked = {"levels": "1-3,1-4", "episodes": 3}
    verdict = judge(run, {"": asked}).verdicts[""]
    measured = api.evaluate(run, **asked)["levels"]
    for level in ("1-3", "1-4"):
        middles = [ending.x for ending in verdict.endings if ending.level == level]
        assert len(middles) == 3
        assert np.mean(middles) - 8 == pytest.approx(measured[level]["x_pos"], abs=20)  # a step
    assert verdict.overall["episodes"] == 6


@needs_rom
def test_a_levels_picture_is_whole_and_in_place():
    machine = machine_for(read_rom())
    pictures = level_pictures(machine, "1-2", [37])
    underground, outside = pictures.values()
    assert tuple(underground[40, 400]) == (0, 0, 0)
    # 1-2 ends on the map of 1-1, whose pits are at these tiles.
    ground = outside[-4, 8::16]
    assert np.flatnonzero((ground == SKY).all(1)).tolist() == [69, 70, 86, 87, 88, 153, 154]
    assert outside.shape[1] > 198 * 16  # the flag


def test_a_karts_line_stays_on_its_road_and_counts_its_boosts(tmp_path):
    run = fake_run(tmp_path / "run", agent="kart")
    verdict = judge(run, {"": {"tracks": ["meadow"], "episodes": 1}}).verdicts[""]
    (drive,), figures = verdict.drives, verdict.overall
    assert drive.seconds == pytest.approx(figures["lap_seconds"])
    assert len(drive.line) == pytest.approx(drive.seconds * 10, abs=1)
    assert len(drive.boosts) == pytest.approx(
        figures["drift_boosts"] + figures["items_used"], abs=2
    )
    left, right, line = map(np.array, (drive.left_edge, drive.right_edge, drive.line))
    from_centre = np.linalg.norm(line[:, None] - (left + right) / 2, axis=2).min(1)
    assert from_centre.max() < np.linalg.norm(left - right, axis=1).max() / 2 + 1


def test_another_librarys_environment_is_judged_by_its_reward(tmp_path):
    run = api.train("kart", env="CartPole-v1", out=tmp_path / "a", steps=128, set={"num_envs": 2})
    assert warpzone("report", run.path, "--out", tmp_path / "r.html", "--episodes", 3).status == 0
    reward = api.evaluate(run, episodes=3)["reward"]
    assert f">{reward:.2f}<small>" in (tmp_path / "r.html").read_text()
    assert not run.result_file.exists()


def test_what_cannot_be_played_still_gets_curves_and_a_note(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPZONE_ROM", str(tmp_path / "absent.nes"))
    mario = fake_run(tmp_path / "mario", agent="mario")
    damaged, new = fake_run(tmp_path / "damaged"), fake_run(tmp_path / "new", [], gamma=1)
    damaged.agent_file.write_text("junk")
    result = warpzone("report", mario.path, damaged.path, new.path, "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert result.status == 0
    assert 'data-name="mario-cumulative-reward"' in page
    for note in ("Mario was not played", "damaged could not be played", "saved yet by new"):
        assert note in page


def test_bad_input_gets_one_line_and_overwrites_nothing(tmp_path):
    run, out = fake_run(tmp_path / "run"), tmp_path / "mine.html"
    assert "is not a run folder" in warpzone("report", tmp_path, "--out", out).err
    assert "ends in .html" in warpzone("report", run.path, "--out", run.config_file).err
    assert [warpzone("report", run.path, "--out", out).status for _ in "ab"] == [0, 0]
    out.write_text("<p>My own page")
    assert "is not a report" in warpzone("report", run.path, "--out", out).err
    assert out.read_text() == "<p>My own page"
    run.metrics_file.write_text('{"event": "training", "steps": 1, "seconds": 1}\n\0\0\n')
    result = warpzone("report", run.path, "--out", tmp_path / "other.html")
    assert result.err == f"Error: {run.metrics_file} is damaged at line 2"
