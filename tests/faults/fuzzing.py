"""Running a reader on harmed copies of good files."""

import faulthandler
import shutil
import sys
from contextlib import suppress

import numpy as np
import pytest

from tests.faults.mutations import pick
from tests.training.test_resume import Killed
from warpzone.errors import InputError
from warpzone.learners.optimiser import Diverged

SECONDS_THAT_MEAN_A_HANG = 60


def check_reader(good, harms_by_name, use, cases):
    """`use` gets fresh copies of the folder `good`: one whole, and then ones with a harmed file.

    It must take the first, and refuse some of the others. To be `Killed` at work is to take one.
    """

    def fresh_copy():
        shutil.rmtree(good.with_name("copy"), ignore_errors=True)
        return shutil.copytree(good, good.with_name("copy"))

    with suppress(Killed):
        use(fresh_copy())

    faults, refusals = {}, 0
    for seed in range(cases):
        rng, copy = np.random.default_rng(seed), fresh_copy()
        name, harms = pick(rng, list(harms_by_name.items()))
        pick(rng, harms)(next(copy.glob(name)), rng)
        faulthandler.dump_traceback_later(SECONDS_THAT_MEAN_A_HANG, exit=True, file=sys.__stderr__)
        try:
            use(copy)
        except InputError:
            refusals += 1
        except (Killed, Diverged, OSError):
            pass  # it got to work, or to a path that a harmed setting named
        except Exception as error:
            place = pytest.ExceptionInfo.from_current().traceback[-1]
            faults.setdefault(f"{place.path}:{place.lineno + 1}", f"seed {seed}: {error!r:.200}")
    faulthandler.cancel_dump_traceback_later()
    assert not faults, "\n".join(f"{place} {what}" for place, what in faults.items())
    assert refusals, "it refused nothing"
