"""Playing and learning at the same time, with the same results on every run."""

import copy
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Generic, TypeVar

import numba
import torch

from warpzone.learners import networks

Network = TypeVar("Network", bound=networks.Network)


class Overlap(Generic[Network]):
    def __init__(self, network: Network) -> None:
        self._network: Network = network
        self._player: Network = copy.deepcopy(network).requires_grad_(False)
        cores = numba.get_num_threads()
        share = max(1, cores // 2)
        self._playing_share = cores if network.device.type == "cuda" else share
        self._pool: ThreadPoolExecutor | None = None
        if cores > 1:
            self._pool = ThreadPoolExecutor(2, "learner", _use_threads, (share,))

    @classmethod
    def if_wanted(cls, network: Network, wanted: bool | None) -> "Overlap[Network] | None":
        return (
            cls(network) if wanted or (wanted is None and network.device.type == "cuda") else None
        )

    def player(self) -> Network:
        """A copy of the network as it is now, which holds still while the network learns."""
        networks.copy_weights(self._network, self._player)
        return self._player

    def run(self, play: Callable[[], Any], *others: Callable[[], Any]) -> list[Any]:
        """The results of all the jobs, none of which may read what another writes.

        `play` runs in this thread, as some environments must.
        """
        if not self._pool:
            return [job() for job in (play, *others)]
        cores = numba.get_num_threads()
        futures: list[Future[Any]] = [self._pool.submit(job) for job in others]
        try:
            numba.set_num_threads(self._playing_share)
            return [play(), *(future.result() for future in futures)]
        finally:
            numba.set_num_threads(cores)
            wait(futures)


def _use_threads(count: int) -> None:
    """Both counts belong to the thread that sets them."""
    numba.set_num_threads(count)
    torch.set_num_threads(min(count, torch.get_num_threads()))
