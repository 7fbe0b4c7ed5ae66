"""A real Ray cluster of two nodes, which listens on loopback and contacts nothing else.

Run as a script, it prints its address and lasts until its standard input closes.
"""

import ipaddress
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from unittest import mock

import psutil

_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray then takes 127.0.0.1 for its address, and does not find one with a socket towards 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@contextmanager
def cluster():
    """Yields the address, and the process that all of the cluster's descend from."""
    own_token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    # pytest's own folders have paths too long for Ray's sockets.
    with (
        mock.patch.dict(os.environ, own_token),
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=scratch,
            env=os.environ | _PRIVATE | {"RAY_TMPDIR": scratch, "TMPDIR": scratch},
        ) as starter,
    ):
        root = psutil.Process(starter.pid)
        try:
            yield starter.stdout.readline().strip(), root
        finally:
            for process in root.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def addresses(root):
    """The address of each end of every socket of a process and its descendants."""
    found = set()
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            for socket in process.net_connections():
                found |= {(end.ip, end.port) for end in (socket.laddr, socket.raddr) if end}
    return found


def is_loopback(ip):
    address = ipaddress.ip_address(ip)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _serve():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "include_log_monitor": False}
    nodes = Cluster()
    # Even with the dashboard and usage reports off, this server asks for cloud metadata and
    # reports that reports are off. No setting stops that, so it is not started.
    with mock.patch.object(Node, "start_api_server"):
        nodes.add_node(**node, include_dashboard=False, no_monitor=True)
    nodes.add_node(**node)
    print(nodes.address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _serve()
