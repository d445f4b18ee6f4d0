import errno
import os

import pytest

from nearkin import InputError
from nearkin.tables.atomic import atomic_write, check_output


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.csv"
    path.write_bytes(b"old")
    return path


def write(path, failure=None):
    with atomic_write(path) as file:
        file.write(b"new")
        if failure:
            raise failure


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (RuntimeError(), RuntimeError),
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), InputError),
    ],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(old, failure, raised):
    with pytest.raises(raised):
        write(old, failure)
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_permissions_and_links_survive(old):
    old.chmod(0o600)
    link = old.with_name("link.csv")
    link.symlink_to(old)
    write(link)
    assert link.is_symlink()
    assert old.read_bytes() == b"new"
    assert old.stat().st_mode & 0o777 == 0o600


def test_an_input_is_refused_under_any_name(old):
    link = old.with_name("link.csv")
    link.symlink_to(old)
    with pytest.raises(InputError, match="would replace the input"):
        check_output(link, ["-", old])


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        check_output(tmp_path / "nowhere" / "out.csv", [])
