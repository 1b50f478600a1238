"""What a loader gives the rest of a core."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from amaranth import Value

Fixed = TypeVar("Fixed")


@dataclass(frozen=True)
class Loaded:
    """The registers and RAM ports that a load writes. A core that is not reloadable has none."""

    registers: Mapping[str, Any] = field(default_factory=dict)
    """These have the names and shapes of the fields of `WeightsLayout.constants`."""
    writes: Sequence[Value] = ()
    """Each of these drives one member's port `write`."""

    def constant(self, name: str, fixed: Fixed) -> Any:
        """Return the register of this name, or the `fixed` value if there is none."""
        return self.registers.get(name, fixed)


NOTHING = Loaded()
