"""A Python forecaster's parameters, which note the names that it reads."""

from collections.abc import Iterator
from typing import Any


class WatchedParams(dict[str, Any]):
    """A dict that adds to `read` each name that is looked up. Taking it whole reads every name."""

    def __init__(self, params: Any = (), read: set[str] | None = None) -> None:
        super().__init__(params)
        self.read = set() if read is None else read

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)

    def __contains__(self, name: Any) -> bool:
        self.read.add(name)
        return super().__contains__(name)

    def get(self, name: str, default: Any = None) -> Any:
        self.read.add(name)
        return super().get(name, default)

    def pop(self, name: str, *default: Any) -> Any:
        self.read.add(name)
        return super().pop(name, *default)

    def setdefault(self, name: str, default: Any = None) -> Any:
        self.read.add(name)
        return super().setdefault(name, default)

    def __iter__(self) -> Iterator[str]:
        # With this overridden, `**`, `|`, `dict()` and `copy()` go through `__getitem__`.
        self._read_all()
        return super().__iter__()

    def items(self) -> Any:
        self._read_all()
        return super().items()

    def values(self) -> Any:
        self._read_all()
        return super().values()

    def __reduce__(self) -> tuple[Any, ...]:
        """A deep copy or a pickle is a plain dict."""
        return dict, (dict(self),)

    def _read_all(self) -> None:
        self.read.update(self.keys())
