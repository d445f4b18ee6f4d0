"""What a user can say about a table: how its file is written, and what its columns are for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from nearkin.errors import InputError

Kind: TypeAlias = Literal["number", "category", "date"]
Task: TypeAlias = Literal["classification", "regression"]
Notify: TypeAlias = Callable[[str], None]

_CHOICES = {"decimal": (".", ","), "dates": ("dmy", "mdy", "ymd"), "case": ("keep", "ignore")}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """How a file is written. Whatever is left as None is found from the file itself."""

    sheet: str | int | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: Sequence[str] = ()
    categories: Sequence[str] = ()
    case: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} must be {' or '.join(map(repr, choices))}.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError('The separator must be one character, "tab" or "space".')

    @property
    def delimiter(self) -> str | None:
        """The separator as a character."""
        return self.separator and _SEPARATOR_NAMES.get(self.separator, self.separator)


@dataclass(frozen=True)
class Roles:
    """Columns by name or 1-based number. Lists may hold commas, and ranges such as `2:5`."""

    target: str | None = None
    features: Sequence[str] = ()
    drop: Sequence[str] = ()
    id: str | None = None
    task: Task | None = None
