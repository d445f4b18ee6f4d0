import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if "NEARKIN_DATA" not in os.environ:
        pytest.skip("set NEARKIN_DATA to the folder of public data sets")
    return Path(os.environ["NEARKIN_DATA"]).resolve()
