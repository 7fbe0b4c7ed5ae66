"""The page in a browser. Loading it is slow, so all of these share one."""

import html
import re

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

from tests.browser import opened, requests, save, wait
from tests.report.fakes import KART, fake_run, judged, log, records
from warpzone.envs.registry import game_of
from warpzone.envs.report_part import Gallery
from warpzone.mario.report.endings import Ending
from warpzone.mario.report.level_maps import level_maps
from warpzone.report.page import write_page
from warpzone.report.sections import Clip, galleries_of, lay_out
from warpzone.report.variants import read_subject
from warpzone.viewer.video import write_video

HOSTILE = "<img src=x onerror=alert(1)> &amp; %{y} <!--<script>"
NAMES = ["<b>x</b>", HOSTILE, "=1+1"]
CURVE, LEVEL = "kart-cumulative-reward", "kart-level-1-1"
DRIVE = {
    **{"track": "strip", "left_edge": [(0, 5), (90, 5)], "right_edge": [(0, -5), (90, -5)]},
    **{"line": [(0, 0), (40, 1), (90, 0)], "speeds": [0, 9, 20], "seconds": 3.0},
    **{"drifts": [], "boosts": [1], "items": [0, 2], "wall_hits": []},
}


def write_example(folder):
    laps = dict.fromkeys(["on_pace_rate", "finish_rate", "lap_seconds", "wall_hits"], 1)
    for number, name in enumerate(NAMES):
        run = fake_run(folder / name, number + np.arange(10.0), env_id=KART, note=name)
        for steps in (100, 200):
            log(run, "validation", steps, steps, **laps)
        judged(run, traces=[DRIVE] * (not number), **laps)
    subject = read_subject([folder / name for name in NAMES])
    death = Ending(level="1-1", area=0, x=3000, y=100, kind="died")
    level = level_maps("1-1", {2: [death]}, {2: NAMES[2]}, {0: np.zeros((208, 3400, 3), np.uint8)})
    galleries = [*galleries_of(subject.variants, game_of(KART), None), Gallery("", "", {"": level})]
    write_video(folder / "clip.mp4", [np.zeros((32, 32, 3), np.uint8)] * 2, 10)
    clip = Clip((folder / "clip.mp4").read_bytes(), "")
    sections = [lay_out(subject.variants, game_of(KART), galleries, clip)]
    write_page(folder / "report.html", subject, sections)


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder, self.js = browser, folder, browser.execute_script

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def part(self, name, selector=""):
        return self.find(f"[data-name={name}] {selector}")[0]

    def box(self, element):
        return self.js("return arguments[0].getBoundingClientRect()", element)

    def press(self, selector):
        self.js("arguments[0].click()", self.find(selector)[0])

    def saved(self, name, kind):
        return save(self.browser, self.part(name), kind, self.folder)

    def saved_words(self, name):
        svg = self.saved(name, "svg").read_text()
        return [html.unescape(text) for text in re.findall(r">([^<>]+)<", svg)]

    def resize(self, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        fits = """return [...document.querySelectorAll('.drawn .plot')]
            .every(plot => Math.abs(plot._fullLayout?.width - plot.clientWidth) < 2)"""
        wait(self.browser, lambda: self.js("return innerWidth") == width and self.js(fits))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    write_example(folder)
    with opened(folder / "report.html", folder) as browser:
        page = Page(browser, folder)
        page.resize(1400)
        yield page
        assert browser.get_log("browser") == []
        assert requests(browser) == [(folder / "report.html").as_uri()]


def test_everything_is_drawn_and_names_stay_text(page):
    assert len(page.find(".chart:has(.scatterlayer .js-line)")) == 4 + 1
    assert page.part(LEVEL, ".imagelayer image")
    wait(page.browser, lambda: page.js("return document.querySelector('video').videoWidth"))
    assert [name.text for name in page.find(".controls .legend button")] == NAMES
    assert page.find("td")[0].text.splitlines() == [NAMES[0], "tied"]
    assert not page.find("b, img")
    assert set(NAMES) <= set(page.saved_words(CURVE))
    assert r"\textless{}b\textgreater{}x" in page.saved("kart-results", "tex").read_text()


def test_a_saved_chart_has_its_labels_and_equals_the_view(page):
    def ticks():
        return [
            tick.text for tick in page.part(CURVE).find_elements("css selector", ".xtick, .ytick")
        ]

    page.press("[data-axis=minutes]")
    area = page.part(CURVE, ".nsewdrag")
    page.js("arguments[0].scrollIntoView({block: 'center'})", area)
    whole = ticks()
    drag = ActionChains(page.browser, duration=0).move_to_element_with_offset(area, -90, -60)
    drag.click_and_hold().move_by_offset(90, 60).move_by_offset(90, 60).release().perform()
    wait(page.browser, lambda: ticks() != whole)
    zoomed = page.js("return arguments[0].layout.xaxis.range", page.part(CURVE, ".plot"))
    page.press("[data-variant='1']")  # which keeps the zoom
    wait(page.browser, lambda: len(page.find(f"[data-name={CURVE}] .js-line")) == 2)

    words = page.saved_words(CURVE)
    caption = page.part(CURVE, "small").text
    assert {"Cumulative reward", caption, "Time, minutes", "Reward an episode"} <= set(words)
    assert [name for name in NAMES if name in words] == [NAMES[0], NAMES[2]]
    numbers = [float(word) for word in words if re.fullmatch(r"[\d.]+", word)]
    on_screen = list(map(float, ticks()))
    # A larger picture has more ticks, but over the same ranges.
    assert min(numbers) == pytest.approx(zoomed[0], abs=0.06)
    assert max(numbers) == pytest.approx(max(on_screen), abs=1)
    assert max(on_screen) < 10 and zoomed[0] > 0.25
    rows = records(page.saved(CURVE, "csv").read_text())
    minutes = [n / 10 for n in range(1, 11) if zoomed[0] <= n / 10 <= zoomed[1]]
    assert [(row["variant"], float(row["minutes"])) for row in rows] == [
        (name, minute) for name in (NAMES[0], "'=1+1") for minute in minutes
    ]
    assert page.saved(CURVE, "png").read_bytes().startswith(b"\x89PNG")
    page.press("[data-variant='1']")
    page.press("[data-axis=steps]")


def test_a_saved_map_has_its_key(page):
    assert {"=1+1", "Died", "Ran out of time", "Warped"} <= set(page.saved_words(LEVEL))
    words = page.saved_words("kart-strip-b-x-b")
    assert {"Drift boost", "Item", "Start and direction", "km/h", "x, metres"} <= set(words)
    assert "Finished in 3.00 s. Drift boost: 1. Item: 2. Wall hit: 0." in words


def test_focus_never_hides_under_the_bar(page):
    bar, last = page.find(".controls")[0], page.part(CURVE, "[data-save=png]")
    page.js("arguments[0].focus(); arguments[0].scrollIntoView()", last)
    for _ in range(7):
        ActionChains(page.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).perform()
        assert page.box(page.browser.switch_to.active_element)["top"] >= page.box(bar)["bottom"]
    ActionChains(page.browser).key_up(Keys.SHIFT).perform()


def test_printing_cuts_nothing_off(page):
    # All in one go, since a browser lets no script run while it lays out for paper.
    on_paper = """
        const { media } = [...document.styleSheets].flatMap(sheet => [...sheet.cssRules])
            .find(rule => rule.media?.mediaText === "print");
        dispatchEvent(new Event("beforeprint"));
        [media.mediaText, document.body.style.width] = ["all", "700px"];
        const boxes = [...arguments].map(part => part.getBoundingClientRect());
        [media.mediaText, document.body.style.width] = ["print", ""];
        dispatchEvent(new Event("afterprint"));
        return boxes"""
    for name, inside in [(LEVEL, ".imagelayer image"), ("kart-results", "table")]:
        card, drawn = page.js(on_paper, page.part(name), page.part(name, inside))
        assert card["left"] < drawn["left"] < drawn["right"] < card["right"]
        assert 500 < drawn["width"] < 700


def test_a_phone_keeps_names_in_view_shows_levels_large_and_scrolls_over_charts(page):
    page.resize(390)
    assert page.js("return document.documentElement.scrollWidth") == 390
    assert page.box(page.part(LEVEL, ".imagelayer image"))["height"] > 2 * 120  # in two rows
    name = page.part("kart-results", "td")
    before = page.box(name)["left"]
    assert page.js("return arguments[0].scrollLeft = 200", page.part("kart-results", ".scroll"))
    assert page.box(name)["left"] == before > page.box(page.part("kart-results", "td + td"))["left"]

    plot = page.part(CURVE, ".plot")
    page.js("arguments[0].scrollIntoView({block: 'center'})", plot)
    state = "return [scrollY, arguments[0].layout.yaxis.range]"
    top, limits = page.js(state, plot)
    page.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for kind, y in [("Start", 450), ("Move", 400), ("Move", 340), ("End", None)]:
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": 200, "y": y}] if y else []}
        page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", touch)
    wait(page.browser, lambda: page.js(state, plot) != [top, limits])
    assert page.js(state, plot)[1] == limits
    page.resize(1400)
