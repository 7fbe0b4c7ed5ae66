"""Press a report's save buttons in headless Chromium, to get its open charts as files.

python -m benchmarks.save_charts runs/kart-ablation/report.html charts
"""

import argparse
from pathlib import Path

from tests.browser import opened, save

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("report", type=Path)
parser.add_argument("out", type=Path)
parser.add_argument("--format", choices=["png", "svg", "csv"], default="png")
parser.add_argument("--axis", choices=["steps", "minutes"], default="steps")
options = parser.parse_args()

options.out.mkdir(parents=True, exist_ok=True)
with opened(options.report, options.out) as browser:
    for button in browser.find_elements("css selector", f"[data-axis={options.axis}]"):
        browser.execute_script("arguments[0].click()", button)
    for card in browser.find_elements("css selector", ".chart:not(details:not([open]) *)"):
        print(save(browser, card, options.format, options.out))
