import pytest

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="package")
def cluster():
    """Two worker processes on loopback, shared by all tests."""
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client
