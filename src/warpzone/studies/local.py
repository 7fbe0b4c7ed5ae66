"""Jobs in processes of this machine. Each has its own, so that one crash ends no other.

The study holds a lock for as long as they should go on. However it stops, the lock comes free, and
each worker then saves and ends. Windows has no signal for that, and a thread that waits there on
a pipe can deadlock with the loading of libraries.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from pathlib import Path

from filelock import FileLock

from warpzone.runs.folder import Run
from warpzone.runs.study import StudyFolder
from warpzone.studies.job import ONE_THREAD, Ended, Job, attempt

_POLL_SECONDS = 0.25


def work_locally(
    jobs: Sequence[Job], folder: StudyFolder, workers: int | None
) -> Generator[Ended, None, None]:
    """Yields often. Closing it stops the runs, which save first."""
    import numba

    workers = workers or numba.config.NUMBA_DEFAULT_NUM_THREADS  # the cores that we may use
    waiting, busy = deque(jobs), list[_Worker]()
    with tempfile.TemporaryDirectory(prefix="warpzone-", ignore_cleanup_errors=True) as scratch:
        lock_file = Path(scratch, "going-on.lock")
        try:
            with FileLock(lock_file):
                while waiting or busy:
                    while waiting and len(busy) < workers:
                        job = waiting.popleft()
                        busy.append(_Worker(job, folder.run(job.variant, job.seed), lock_file))
                    time.sleep(_POLL_SECONDS)
                    ended = [worker for worker in busy if worker.process.poll() is not None]
                    busy = [worker for worker in busy if worker not in ended]
                    yield [(worker.job, worker.finish()) for worker in ended]
        finally:
            for worker in busy:
                worker.finish()


class _Worker:
    def __init__(self, job: Job, run: Run, lock_file: Path) -> None:
        self.job = job
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        with tempfile.TemporaryFile() as orders:
            orders.write(json.dumps(job).encode())
            orders.seek(0)
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, run.path.resolve(), lock_file],
                stdin=orders,
                stdout=self._output,
                stderr=subprocess.STDOUT,
                env=os.environ | ONE_THREAD | {"PYTHONIOENCODING": "utf-8"},
                start_new_session=True,  # Ctrl-C is for the study, which passes it on
            )

    def finish(self) -> str | None:
        """Wait for its end, and return what went wrong."""
        status = self.process.wait()
        with self._output:
            self._output.seek(0)
            output = self._output.read().decode(errors="replace")
        if status < 0:
            return f"{output}\nits process was killed by {signal.Signals(-status).name}"
        return (output or f"its process ended with status {status}") if status else None


def _work(run_folder: str, lock_file: str) -> None:
    job = Job(*json.loads(sys.stdin.buffer.read()))
    threading.Thread(target=_stop_with_the_study, args=[lock_file], daemon=True).start()
    sys.exit(attempt(job, Run(Path(run_folder))))


def _stop_with_the_study(lock_file: str) -> None:
    with FileLock(lock_file).acquire(poll_interval=0.1):
        pass
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    _work(*sys.argv[1:])
