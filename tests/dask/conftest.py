import os
from unittest.mock import patch

import pytest
from distributed import Client

from nearkin.dask.connecting import local_cluster


@pytest.fixture(scope="package")
def cluster():
    """Two worker processes on loopback, shared by all tests."""
    # Dask sets OMP_NUM_THREADS in this process too.
    with patch.dict(os.environ), local_cluster(2) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2, timeout=60)
        yield client
