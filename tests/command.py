"""Running the `warpzone` command in this process."""

import contextlib
import io
import sys
from typing import NamedTuple
from unittest import mock

import pytest

from warpzone.cli.main import main

needs_rom = pytest.mark.needs_rom


class Result(NamedTuple):
    status: int
    out: str
    err: str


def warpzone(*words):
    out, err = io.StringIO(), io.StringIO()
    arguments = mock.patch.object(sys, "argv", ["warpzone", *map(str, words)])
    with arguments, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main()
        except SystemExit as ending:
            status = ending.code or 0
    if isinstance(status, str):
        return Result(1, out.getvalue(), err.getvalue() + status)
    return Result(status, out.getvalue(), err.getvalue())
