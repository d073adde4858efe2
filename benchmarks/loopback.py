"""A real Ray cluster on this machine, with its authentication on. It asks no other address."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch


def node(store_mib: int) -> dict[str, Any]:
    return {
        "num_cpus": 1,
        "num_gpus": 0,
        "node_ip_address": "127.0.0.1",
        "object_store_memory": store_mib << 20,
    }


@contextmanager
def cluster(store_mib: int, count: int = 2) -> Iterator[Any]:
    """Ray must not have been imported yet, since it reads these settings once."""
    settings = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Binds to loopback, on Linux too.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    # That server asks cloud metadata addresses where it runs, even with reporting off.
    with patch.dict(os.environ, settings), patch("ray._private.node.Node.start_api_server"):
        from ray.cluster_utils import Cluster

        nodes = Cluster(initialize_head=True, head_node_args=node(store_mib) | {"include_dashboard": False})
        try:
            for _ in range(count - 1):
                nodes.add_node(**node(store_mib))
            yield nodes
        finally:
            nodes.shutdown()
