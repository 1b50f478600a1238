"""New weights for a circuit that stays as it is."""

from dataclasses import replace

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.table.member import TableMember
from bitquorum.circuit.trained import Trained
from bitquorum.circuit.weights import most_stop_lead
from bitquorum.data.encoding import Rows
from bitquorum.errors import InputError
from bitquorum.settings import design_file
from bitquorum.settings.design import Design
from bitquorum.train import plan
from bitquorum.train.fit import Fitted, fit, lesson_from
from bitquorum.train.kind import Learned
from bitquorum.train.kinds import KINDS
from bitquorum.train.split import Split


def refuse_fixed(trained: Trained) -> None:
    """Refuse a design whose weights are logic."""
    if not trained.ensemble.changes_in_the_field:
        raise InputError(
            "this build's weights are logic, so new ones need a new circuit. "
            'Train one with network.neuron = "table" and network.reloadable = true'
        )


def _in_circuit_of(old: Ensemble, new: Ensemble) -> Ensemble:
    """Fit the new ensemble to the old one's circuit, which fixes its registers, its voter and any early stop."""
    if not old.is_reloadable:  # A core that learns has its neurons' names in logic, so it is a new circuit.
        return new
    voter = old.voter.replaced(**{name: value for name, value in new.voter if name not in ("kind", "pace")})
    members = tuple(member.with_pace(TableMember.of(old.shape).pace) for member in new.members)
    # Too few rows calibrate no early stop. The circuit still has one, so it gets a lead that no row can reach.
    never = old.early_stop and old.early_stop.replaced(lead=most_stop_lead(old))
    return old.replaced(members=members, voter=voter, head_starts=new.head_starts, early_stop=new.early_stop or never)


def refit(old: Trained, design: Design, rows: Rows) -> Fitted:
    """Train and calibrate an ensemble that the circuit of `old` can hold. `rows` have its codes and labels."""
    if old.ensemble.early_stop is None:
        design = design_file.changed(design, {"stream.early_stop": 0})

    def learn(design: Design, schema: Schema, parts: Split) -> Learned:
        resolved = plan.resolve(design, schema, len(parts))
        lesson = lesson_from(resolved, schema, parts.fitting)
        weights = KINDS[resolved.neuron].relearn(resolved, lesson, old.ensemble.members)
        return Learned(weights, lesson.objective, {}, 0)

    fitted = fit(design, old.encoding, rows, learn)
    new = fitted.trained
    return replace(
        fitted, trained=Trained.named(new.design, new.encoding, _in_circuit_of(old.ensemble, new.ensemble), new.task)
    )
