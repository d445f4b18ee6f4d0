import matplotlib.pyplot as plt
import pytest

from nearkin import read_table

plt.switch_backend("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def iris():
    table = read_table("example:iris")
    return table[:, :4], table[:, 4]
