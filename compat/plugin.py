"""A pytest plugin that swaps nearkin's drop-ins into scikit-learn before its tests import them.

The tests that `expected.toml` lists must fail, all others must pass, and so must 85 % in all.
"""

import tomllib
from pathlib import Path

import pytest
from sklearn import impute, neighbors
from sklearn.utils import all_estimators

import nearkin
from nearkin.estimators.base import KNeighborsBase

LEAST_SHARE = 0.85
_EXPECTED = tomllib.loads(Path(__file__).with_name("expected.toml").read_text(encoding="utf-8"))


def pytest_configure() -> None:
    all_estimators()  # Imported first, Isomap and the like keep their own base classes.
    for package in neighbors, impute:
        for name in set(package.__all__) & set(nearkin.__all__):
            setattr(package, name, getattr(nearkin, name))
    neighbors._base.KNeighborsMixin = KNeighborsBase  # One test picks k or a radius by it.


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    unused = {name for group in _EXPECTED["failures"] for name in group["tests"]}
    for group in _EXPECTED["failures"]:
        for name in group["tests"]:
            test, _, case = name.partition(" ")
            for item in items:
                if item.originalname == test and case in item.name:
                    item.add_marker(pytest.mark.xfail(reason=group["reason"], strict=True))
                    unused.discard(name)
    if unused:
        raise pytest.UsageError(f"expected.toml lists tests that do not exist: {sorted(unused)}")


def pytest_sessionfinish(session: pytest.Session) -> None:
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    passed, listed, failed = (
        len(terminal.stats.get(outcome, [])) for outcome in ("passed", "xfailed", "failed")
    )
    share = passed / max(passed + listed + failed, 1)
    terminal.write_line(f"\n{passed} of {passed + listed + failed} tests pass: {share:.1%}.")
    if share < LEAST_SHARE:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
