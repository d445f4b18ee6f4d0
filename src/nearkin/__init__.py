"""Fast, exact k-nearest-neighbours classification and regression."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nearkin.errors import InputError as InputError
    from nearkin.tables.reading import read_table as read_table

__version__ = "0.1.0"

# Names load on first use, so that `import nearkin` costs nothing.
_HOMES = {
    "InputError": "nearkin.errors",
    "read_table": "nearkin.tables.reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
