import csv
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import numpy as np
import pytest

from nearkin.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture(scope="session")
def nearkin():
    """Runs the command line in this process."""

    def run(*arguments):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        out.seek(0)
        return Run(ended.value.code, out.read(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Sixty orders. The kind follows from the size alone, and the price from size and region."""
    rng = np.random.default_rng(0)
    lines = ["code,size,region,day,price,kind"]
    for n in range(60):
        size = rng.uniform(0, 4) + 6 * (n % 2)
        region, kind = ("NA", "EU", "APAC")[n % 3], ("small", "large")[n % 2]
        price = 10 * size + 5 * (n % 3)
        lines.append(f"{n:03},{size:.2f},{region},2024-03-{n % 28 + 1:02},{price:.1f},{kind}")
    path = tmp_path_factory.mktemp("shop") / "shop.csv"
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture(scope="session")
def kinds(nearkin, shop):
    path = shop.with_name("kinds.nearkin")
    assert nearkin("fit", shop, "--id", "code", "--drop", "price", "-o", path).status == 0
    return path


@pytest.fixture(scope="session")
def prices(nearkin, shop):
    path = shop.with_name("prices.nearkin")
    assert nearkin("fit", shop, "--target", "PRICE", "--features", "2:3", "-o", path).status == 0
    return path


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
