import csv
import io

import pytest

from warpzone.report.differences import differences
from warpzone.report.table import Name, Number, Table


def test_a_section_that_is_off_is_one_difference():
    ramp = {"start": 0, "end": 0.1, "steps": 5000}
    trees = [
        {"same": 1, "gail": {"rate": 1, "strength": ramp}},
        {"same": 1, "gail": {"rate": 1, "strength": 0.5}},
        {"same": 1, "gail": None},
    ]
    assert list(differences(trees)) == [
        ("gail", ["on", "on", "off"]),
        ("gail.strength", ["0 to 0.1 over 5,000 steps", "0.5", ""]),
    ]


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_text_never_becomes_a_formula(name):
    text = Table("", [name, "x"], [[name, Number(-1.5, interval=(-2.0, -1.0))]]).csv()
    header, row = csv.reader(io.StringIO(text, newline=""))
    assert header[0][0] == row[0][0] == "'"
    assert row[1:] == ["-1.5", "-2", "-1"]


def test_names_stay_text_in_markdown():
    assert Table("", ["<b>x</b> | *y*"], []).markdown().startswith(r"| \<b\>x\</b\> \| \*y\* |")


def test_names_stay_text_in_latex():
    text = Table("50%", ["a"], [[Name("[\\input{x}] $_&#^~--\n\n<|", "best", True)]]).latex()
    assert r"\caption{50\%.}" in text
    assert (
        r"\textbf{{[}\textbackslash{}input\{x\}{]} \$\_\&\#\textasciicircum{}\textasciitilde{}"
        r"-{}- \textless{}\textbar{}} \\ {\scriptsize best}"
    ) in text


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        (Number(-0.0012, ",.2f", (-0.0013, -0.0011)), "-0.0012 (-0.0013 to -0.0011)"),
        (Number(-0.0, ",.2f", (-0.001, 0.001)), "0.00 (0.00 to 0.00)"),
        (Number(0.0003, ".1%", (0.0, 0.002)), "0.03% (0% to 0.2%)"),
        (Number(-1234.5, ",.2f"), "-1,234.50"),
    ],
)
def test_a_small_number_keeps_its_digits_and_zero_has_no_sign(number, shown):
    assert f"| {shown} |" in Table("", ["x"], [[number]]).markdown()
