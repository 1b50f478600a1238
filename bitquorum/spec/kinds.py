"""The kinds of neuron that a build can hold. Each has a folder of its name in `spec`, `model`, `hdl` and `train`."""

from typing import Annotated

from pydantic import Field

from bitquorum.spec.lanes.member import LaneMember
from bitquorum.spec.lanes.settings import LaneNetwork
from bitquorum.spec.table.member import TableMember

AnyMember = Annotated[LaneMember | TableMember, Field(discriminator="kind")]
"""A trained member of any kind."""

AnyNetwork = LaneNetwork
"""The resolved `[network]` settings of any kind."""
