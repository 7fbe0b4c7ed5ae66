"""Jobs in processes of this machine. Each has its own, so that one crash ends no other."""

import contextlib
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
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                job = waiting.popleft()
                busy.append(_Worker(job, folder.run(job.variant, job.seed)))
            time.sleep(_POLL_SECONDS)
            ended = [worker for worker in busy if worker.process.poll() is not None]
            busy = [worker for worker in busy if worker not in ended]
            yield [(worker.job, worker.finish()) for worker in ended]
    finally:
        for worker in busy:
            worker.process.terminate()
        for worker in busy:
            worker.finish()


class _Worker:
    def __init__(self, job: Job, run: Run) -> None:
        self.job = job
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(run.path.resolve())],
            stdin=subprocess.PIPE,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            env=os.environ | ONE_THREAD,
            start_new_session=True,  # Ctrl-C is for the study, which passes it on
        )
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # `finish` says why it has gone
            self.process.stdin.write(json.dumps(job).encode() + b"\n")
            self.process.stdin.flush()

    def finish(self) -> str | None:
        """Wait for its end, and return what went wrong."""
        status = self.process.wait()
        self.process.communicate()
        with self._output:
            self._output.seek(0)
            output = self._output.read().decode(errors="replace")
        if status < 0:
            return f"{output}\nits process was killed by {signal.Signals(-status).name}"
        return (output or f"its process ended with status {status}") if status else None


def _work() -> None:
    job = Job(*json.loads(sys.stdin.buffer.readline()))
    threading.Thread(target=_stop_with_the_study, daemon=True).start()
    sys.exit(attempt(job, Run(Path(sys.argv[1]))))


def _stop_with_the_study() -> None:
    """However the study's process ends, its end of the pipe closes."""
    os.read(0, 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    _work()
