"""The options for reading a table, as the readers get them."""

from types import SimpleNamespace
from typing import Self


class Reading(SimpleNamespace):
    """The checked value of each option in `harness.options`, as an attribute.

    An option that was not given is None, False or an empty list.
    """

    def changed(self, **values: object) -> Self:
        """A copy with other values for some options."""
        return type(self)(**(vars(self) | values))
