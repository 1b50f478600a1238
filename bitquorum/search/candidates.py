"""The variations of a design that the search may try."""

from dataclasses import dataclass, field

from bitquorum.circuit.schema import Schema
from bitquorum.errors import InputError
from bitquorum.settings import design_file, limits
from bitquorum.settings.applicability import ONE_TICK
from bitquorum.settings.design import Design
from bitquorum.settings.goals import Goals
from bitquorum.train import plan
from bitquorum.train.kind import Changes
from bitquorum.train.shapes import LEAST_ROWS

VOTERS = 3
"""With this many members, an answer has an agreement or a band that follows the row."""
_FOR_ONE_KIND = "network.", "train.steps", "train.input_noise", "stream.length", "data.bits", "ensemble.bootstrap"
"""Under a goal, these settings of a design file are left open for another kind of neuron."""
_FEWEST_VOTING_TABLES, _MOST_TABLES, _MOST_VALUE_TABLES = 24, 5500, 1600
"""These count the tables of all the members. With fewer than the first, the voter would be most of the core."""
_ENOUGH_TABLES = 300
"""More tables than rows are tried only up to this many."""


def needs_search(design: Design, goals: Goals, fitting_rows: int) -> bool:
    """Say whether there are goals, or the design leaves the size of tables that could run for one tick open."""
    is_open = ONE_TICK.holds(design) and design.network.hidden is None and fitting_rows >= LEAST_ROWS
    return bool(goals.given) or is_open


@dataclass
class Candidates:
    """Makes variations, as changes to the design. Without goals, no setting that the design gives is changed."""

    design: Design
    schema: Schema
    rows: int
    goals: Goals
    refusals: list[InputError] = field(default_factory=list)
    """Why some variations could not be made."""

    @property
    def fixed(self) -> set[str]:
        """The settings that stay as they are."""
        return set(self.goals.fixed if self.goals.given else design_file.given(self.design))

    def allows(self, kind: str) -> bool:
        """Say whether the design may have this kind of neuron."""
        if self.design.network.neuron or kind == "lanes":
            return kind == self.design.neuron
        is_tied = any(key.startswith("network.") for key in self.fixed)
        return self.design.is_kind_open or (bool(self.goals.given) and not is_tied)

    @property
    def member_counts(self) -> list[int]:
        """The numbers of members to try, with the fewest first."""
        given = design_file.given(self.design).get("ensemble.members")
        if "ensemble.members" in self.fixed or not self.goals.are_for_cells:
            return [given or VOTERS]
        return [1, VOTERS]

    def variation(self, wanted: Changes, needed: Changes) -> Changes | None:
        """Return the changes that give a design the `needed` settings, and those `wanted` ones that are not fixed.

        A setting that would then have no effect is left open. There is no such variation if a fixed one is in the way.
        """
        given, fixed = design_file.given(self.design), self.fixed
        if any(key in fixed and given.get(key, value) != value for key, value in needed.items()):
            return None
        changes = {key: value for key, value in wanted.items() if key not in fixed} | needed
        if changes["network.neuron"] != self.design.neuron:
            changes = {key: None for key in given if key.startswith(_FOR_ONE_KIND) and key not in fixed} | changes
        try:
            changes |= {key: None for key in design_file.outdated(self.design, changes) if key not in fixed}
            plan.resolve(design_file.changed(self.design, changes), self.schema, self.rows)
        except InputError as refusal:
            self.refusals.append(refusal)
            return None
        return changes

    def tables(self, each: int, members: int, length: int, slants: int = 0) -> Changes | None:
        """Return one layer with so many tables for each output of each member."""
        wanted: Changes = {"network.hidden": [each * self.schema.outputs], "ensemble.members": members}
        if self.design.network.tree:
            return self.tree(each) if length == 1 and not slants else None
        if isinstance(self.design.network.fan_in, tuple) and len(self.design.network.fan_in) > 1:
            wanted["network.fan_in"] = None
        if length == 1 and members > 1 and self.schema.labels and self.design.ensemble.combine is None:
            wanted["ensemble.combine"] = "average"  # They are then trained for their sum.
        needed = {"network.neuron": "table", "stream.length": length}
        return self.variation(wanted, needed | ({"network.slants": slants} if slants else {}))

    def tree(self, leaves: int) -> Changes | None:
        """Return a decision tree with so many leaves, if there may be a lone member."""
        needed = {"network.neuron": "table", "stream.length": 1, "network.tree": True, "ensemble.members": 1}
        return self.variation({"network.hidden": [leaves]}, needed)

    def ladder(self, members: int) -> list[int]:
        """Return the tables for each output of each member that are worth trying. Each size doubles the last."""
        counts, per_class = self.schema.outputs * members, bool(self.schema.labels)
        most = _MOST_TABLES if per_class else _MOST_VALUE_TABLES * min(2, self.schema.outputs)
        most = min(most, max(_ENOUGH_TABLES, self.rows))
        most = min(most // counts, limits.TABLES // self.schema.outputs)
        fewest = 1 if self.goals.are_for_cells else _FEWEST_VOTING_TABLES // counts
        sizes = [1 << power for power in range(0 if per_class else 2, most.bit_length())]
        return [size for size in sizes if size >= fewest] or [1]

    def lanes(self, wanted: Changes) -> Changes | None:
        """Return a design of lanes."""
        return self.variation(wanted, {"network.neuron": "lanes"})

    def like(self, changes: Changes, wanted: Changes) -> Changes | None:
        """Return an earlier variation with some more changes, or None if those are all fixed."""
        more = {key: value for key, value in wanted.items() if key not in self.fixed and changes.get(key) != value}
        return self.variation(more, {key: changes[key] for key in changes if key not in more}) if more else None
