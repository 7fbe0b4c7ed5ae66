"""Jobs as tasks on a Ray cluster. Ray places them, and retries those whose worker dies.

Workers post their changed files to a depot on the caller's node. The caller collects them from
there, and a retried task takes its last checkpoint from there.
"""

import functools
import logging
import os
import re
import socket
import tempfile
import time
from collections import deque
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from warpzone.common.extras import needs_extra
from warpzone.errors import InputError, Stopped
from warpzone.runs.folder import Run
from warpzone.runs.study import StudyFolder
from warpzone.studies.bundles import (
    Bundle,
    Visit,
    files_in,
    input_paths,
    pack,
    pack_input,
    unpack,
)
from warpzone.studies.job import ONE_THREAD, Ended, Job, attempt

_RETRIES = 3
_POLL_SECONDS = 0.5
_SECONDS_TO_CONNECT, _SECONDS_TO_STOP = 10, 30
_WORK_PER_POST = 25  # times as long as the last one took


def check_address(address: str) -> None:
    # Given "local" or nothing, Ray would start a cluster of its own that listens to the network.
    if not re.fullmatch(r"auto|[^/\s]+:\d{1,5}", address):
        raise InputError(
            f"--ray takes HOST:PORT or auto, on a machine of a running cluster, not {address!r}"
        )
    if address != "auto":  # Ray itself would keep trying a wrong one for many minutes
        host, _, port = address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_CONNECT).close()
        except (OSError, UnicodeError) as error:
            raise InputError(f"no Ray cluster answers at {address}: {error}") from None


def work_on_ray(
    jobs: Sequence[Job], folder: StudyFolder, workers: int | None, address: str
) -> Generator[Ended, None, None]:
    """Yields often. Closing it stops the runs, which save first."""
    ray = _connect(address)
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    beside_us = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    depot = ray.remote(num_cpus=0, scheduling_strategy=beside_us)(_Depot).remote()
    task = ray.remote(num_cpus=1, max_retries=_RETRIES, retry_exceptions=[InterruptedError])(_work)
    share_input = functools.cache(lambda name: ray.put(pack_input(name)))
    runs = [folder.run(job.variant, job.seed) for job in jobs]
    waiting, busy = deque(range(len(jobs))), dict[Any, int]()

    def collect() -> None:
        for number, bundle in ray.get(depot.collect.remote()).items():
            _deliver(bundle, runs[number])

    try:
        has_gpus = bool(ray.cluster_resources().get("GPU"))
        gpus = [gpus_for(job, has_gpus) for job in jobs]
        while waiting or busy:
            while waiting and len(busy) < (workers or len(jobs)):
                number = waiting.popleft()
                inputs = {name: share_input(name) for name in input_paths(jobs[number])}
                so_far = pack(files_in(runs[number].path), runs[number].path)
                placed = task.options(num_gpus=gpus[number])
                busy[placed.remote(number, jobs[number], inputs, so_far, depot)] = number
            done = ray.wait(list(busy), num_returns=len(busy), timeout=_POLL_SECONDS)[0]
            collect()
            for reference in done:
                depot.forget.remote(busy[reference])
            yield [(jobs[busy.pop(reference)], _failure(reference)) for reference in done]
    except ray.exceptions.RayError as error:
        busy.clear()
        raise OSError(f"the Ray cluster failed: {' '.join(str(error).split()):.300}") from None
    finally:
        try:
            for reference in reversed(busy):
                ray.cancel(reference, recursive=False)
            if busy:
                ray.wait(list(busy), num_returns=len(busy), timeout=_SECONDS_TO_STOP)
                collect()
        finally:
            ray.shutdown()


def gpus_for(job: Job, has_gpus: bool) -> int:
    """Ray hides every GPU from a task that asks for none, and waits for ever for a missing one."""
    device = job.config["device"]
    if device == "cuda" and not has_gpus:
        raise InputError(f"{job.variant} has device cuda, but the Ray cluster has no GPU")
    return int(device != "cpu" and has_gpus)


def _connect(address: str) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if re.match(r"(localhost|127\.0\.0\.1|\[::1\]):", address):
        # Or Ray swaps it for the outward address, which it finds with a socket towards 8.8.8.8.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with needs_extra("ray"):
        import ray
    try:
        ray.init(
            address,
            runtime_env={"env_vars": ONE_THREAD},
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
    except (ConnectionError, RuntimeError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"cannot join the Ray cluster at {address}: {reason}") from None
    return ray


def _deliver(bundle: Bundle, run: Run) -> None:
    with run.locked():
        unpack(bundle, run.path)


def _failure(reference: Any) -> str | None:
    import ray

    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        return f"{error}\nRay gave it up with {type(error).__name__}"


class _Depot:
    def __init__(self) -> None:
        self._latest: dict[int, Bundle] = {}
        self._uncollected: dict[int, Bundle] = {}

    def post(self, number: int, bundle: Bundle) -> None:
        for shelf in (self._latest, self._uncollected):
            shelf.setdefault(number, {}).update(bundle)

    def latest(self, number: int) -> Bundle:
        return self._latest.get(number, {})

    def collect(self) -> dict[int, Bundle]:
        bundles, self._uncollected = self._uncollected, {}
        return bundles

    def forget(self, number: int) -> None:
        self._latest.pop(number, None)


def _work(number: int, job: Job, inputs: dict[str, Any], so_far: Bundle, depot: Any) -> str | None:
    import ray

    with tempfile.TemporaryDirectory(prefix="warpzone-") as scratch:
        visit = Visit(
            job,
            {name: ray.get(reference) for name, reference in inputs.items()},
            so_far | ray.get(depot.latest.remote(number)),
            Path(scratch).resolve(),
        )
        post_at = 0.0

        def post(report: object = None) -> None:
            nonlocal post_at
            began = time.monotonic()
            if report is None or began >= post_at:
                ray.get(depot.post.remote(number, visit.news()))
                post_at = began + max(_POLL_SECONDS, _WORK_PER_POST * (time.monotonic() - began))

        try:
            return attempt(visit.job, visit.run, post)
        except Stopped:  # Ray would take it for a cancellation, and not try another node
            raise InterruptedError("its worker was told to stop") from None
        finally:
            post()
