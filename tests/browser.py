"""Headless Chromium that downloads nothing, reports nothing and can look up no host."""

import json
import os
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from tests.outside import program

_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--window-size=1366,900"),
]


@contextmanager
def opened(page, downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in _FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Given the driver's path, Selenium never starts its manager, which downloads and reports.
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        saving = {"behavior": "allow", "downloadPath": str(downloads.resolve())}
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
        browser.get(page.resolve().as_uri())
        yield browser


def wait(browser, is_ready):
    WebDriverWait(browser, 120, 0.1).until(lambda _: is_ready())


def save(browser, card, kind, downloads):
    """Press one of a chart's or a table's buttons, and return the file."""
    file = downloads / f"{card.get_attribute('data-name')}.{kind}"
    file.unlink(missing_ok=True)
    button = card.find_element("css selector", f"[data-save={kind}]")
    browser.execute_script("arguments[0].click()", button)
    wait(browser, lambda: file.exists() and file.stat().st_size)
    return file


def requests(browser):
    """Every address asked for, other than data inside the page."""
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    urls = [one["request"]["url"] for one in sent if one["documentURL"].startswith("file:")]
    return [url for url in urls if not url.startswith(("data:", "blob:"))]
