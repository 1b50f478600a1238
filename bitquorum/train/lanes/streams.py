"""Choosing streams that are precise enough for some weights, where a design leaves them open, and their seeds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers, ClassAnswers, ValueAnswers
from bitquorum.circuit.clocks import least_lag
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.member import Member
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.vote.classes import Vote
from bitquorum.circuit.words import Codes
from bitquorum.data.encoding import Rows
from bitquorum.errors import InputError
from bitquorum.model.ensemble import Model
from bitquorum.model.kinds import model_of
from bitquorum.model.member import Runs
from bitquorum.settings.design import Design
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.front_end import member_codes
from bitquorum.train.kind import Changes, Learned, Lesson, Weights, still_open
from bitquorum.train.lanes.weights import LaneWeights, without_dropout
from bitquorum.train.objective import balance
from bitquorum.train.sources import reseeded
from bitquorum.train.split import draw_rows
from bitquorum.train.tasks.trainers import TASKS, ensemble_of
from bitquorum.train.tasks.units import believed_rows, by_target, score_spreads, scores_for

_SETTINGS = "stream.source", "stream.length", "network.state_bits"
_FINISHING_ROWS, _ERROR_ROWS = 4000, 2000
_WORTH_FINISHING = 2
"""Weights are trained further on the real bits if the gap is still this many times what is allowed."""
_SEED_ROWS, _RUNS_AT_ONCE = 128, 400


def _noise(
    ensemble: Ensemble, members: Sequence[Member], tried: Sequence[Member], codes: Codes, checks: list[int]
) -> NDArray[np.float64]:
    """Measure each tried member's mean squared distance from exact arithmetic. Each member has a group of them."""
    each, length, are_classes = len(tried) // len(members), ensemble.length, isinstance(ensemble.voter, Vote)
    drawn = Runs.of(tried, 1, length)
    runs = Runs(drawn.members // each, drawn.draws, drawn.passes)
    unmasked = model_of([member.replaced(dropout=None) for member in members])
    ideal = unmasked.exact_rates(codes).transpose(1, 2, 0).repeat(each, axis=0)
    noise = np.zeros(len(tried))
    for ticks, scores in zip(checks, unmasked.running_scores(codes, runs, checks), strict=True):
        error = scores / ticks - ideal
        # A shift that all classes share changes no answer.
        noise += (error.var(axis=1) if are_classes else np.square(error).mean(axis=1)).mean(axis=1)
    return noise.reshape(len(members), each)


def choose_seeds(ensemble: Ensemble, codes: Codes, tries: int, soonest: int, rng: np.random.Generator) -> Ensemble:
    """Give each member the seeds whose scores on `codes` are closest to exact arithmetic. No label is used.

    `soonest` is the fewest ticks that a pass may run. The scores are compared from there to the full length.
    """
    length = ensemble.length
    checks = sorted({min(length, soonest * 3**k // 2**k) for k in range(length.bit_length() * 2)})
    chosen, group = [], max(1, _RUNS_AT_ONCE // tries)
    for start in range(0, len(ensemble.members), group):
        members = ensemble.members[start : start + group]
        tried = [reseeded(member, length, ensemble.passes, rng) for member in members for _ in range(tries)]
        best = _noise(ensemble, members, tried, codes[:_SEED_ROWS], checks).argmin(axis=1)
        chosen += [tried[m * tries + k] for m, k in enumerate(best)]
    return ensemble.replaced(members=tuple(chosen))


class _ForClasses:
    """The streams to try for a classifier, and how their real bits are compared with exact arithmetic."""

    # Each gives the `_SETTINGS` in order. The first leaves the state bits at the fewest that suit the lanes.
    streams = ("lfsr", 256), ("lfsr", 256, 6), ("lfsr", 1024, 6), ("sobol", 1024, 6), ("sobol", 4096, 6)

    def probes(self, design: ResolvedDesign, codes: Codes) -> Codes:
        """Move fitting rows at random. Unmoved, they would lie further from the classes' borders than new rows do."""
        rng = np.random.default_rng([design.seed, 5])
        picked = codes[rng.integers(len(codes), size=min(1000, 10 * len(codes)))]
        spreads = (0.2 + design.train.input_noise) * picked.std(axis=0)
        return np.asarray(rng.normal(picked, spreads).round().clip(0, 2**design.data.bits - 1), np.uint16)

    def gap(self, real: Answers, exact: Answers, length: int) -> float:
        """Return the share of the probes whose class differs."""
        return float(np.mean(ClassAnswers.of(real).class_ != ClassAnswers.of(exact).class_))

    def allowed_gap(self, ensemble: Ensemble, learned: Learned, codes: Codes, targets: NDArray[Any]) -> float:
        """Let one class in a hundred change. Some of those changes are for the better."""
        return 0.01


class _ForValues:
    """The same for a regression."""

    streams = ("lfsr", 4096, 8), ("sobol", 4096, 6), ("sobol", 16_384, 6)

    def probes(self, design: ResolvedDesign, codes: Codes) -> Codes:
        """Take some of the fitting rows."""
        return codes[:200]

    def gap(self, real: Answers, exact: Answers, length: int) -> float:
        """Return the root mean square of the difference, in scores per tick."""
        return float(np.sqrt(np.mean(np.square(ValueAnswers.of(real).median - ValueAnswers.of(exact).median)))) / length

    def allowed_gap(self, ensemble: Ensemble, learned: Learned, codes: Codes, targets: NDArray[Any]) -> float:
        """Let the streams add a fifth of the regression's own error, which raises its RMSE by 2%."""
        units, rows = learned.weights.units, np.flatnonzero(believed_rows(targets))[:_ERROR_ROWS]
        medians = ValueAnswers.of(Model(ensemble).answer_exactly(codes[rows])).median / ensemble.length
        errors = by_target(medians).T - scores_for(units, targets[rows])
        on_seen = float(np.mean(np.square(errors) * balance(errors)))
        on_unseen = learned.unseen_loss * float(np.mean(np.square(score_spreads(units, targets[rows]))))
        return float(0.2 * np.sqrt(max(on_seen, on_unseen)))


def _seeded(design: ResolvedDesign, weights: Weights, codes: Codes) -> Ensemble:
    """Give the weights a voter, and the seeds that come closest to exact arithmetic on `codes`."""
    stream, rng = design.stream, np.random.default_rng([design.seed, 3])
    ensemble = ensemble_of(design, weights.members(design, rng))
    soonest = least_lag(ensemble) + 1 if stream.early_stop else stream.length
    return choose_seeds(ensemble, codes, stream.seeds, soonest, rng)


def _finishing_lesson(design: ResolvedDesign, schema: Schema, learned: Learned, rows: Rows) -> Lesson:
    weights = TASKS[schema.task].row_weights(design, schema, rows)
    picked = np.flatnonzero(weights)[:_FINISHING_ROWS]
    objective = replace(learned.objective, wanted=learned.objective.wanted[..., picked, :])
    return Lesson(
        schema,
        member_codes(design, schema, rows.words[picked]),
        objective,
        draw_rows(design, weights[picked]),
        rows.is_made[picked],
    )


def choose_streams(
    design: Design, schema: Schema, learned: Learned, rows: Rows, resolve: Callable[[Changes], ResolvedDesign]
) -> tuple[ResolvedDesign, Ensemble]:
    """Take the cheapest streams whose real bits stay close to exact arithmetic. `rows` are the fitting rows.

    If none do, as when the design gives short streams or small states, the weights are trained on the real bits.
    """
    task = _ForClasses() if schema.labels else _ForValues()
    codes = member_codes(design, schema, rows.words)
    probes = task.probes(resolve({}), codes)

    def gap_between(real: Ensemble, ideal: Ensemble) -> float:
        # Dropout masks differ from their mean at any length, so they are left out.
        answers = Model(without_dropout(real)).answer(probes)
        return task.gap(answers, Model(without_dropout(ideal)).answer_exactly(probes), real.length)

    for changes in still_open(design, (dict(zip(_SETTINGS, each, strict=False)) for each in task.streams)):
        try:
            resolved = resolve(changes)
        except InputError:  # Longer streams have wider scores, which can pass the limit on an answer. The first cannot.
            break
        ensemble = _seeded(resolved, learned.weights, probes)
        gap, allowed = gap_between(ensemble, ensemble), task.allowed_gap(ensemble, learned, codes, rows.targets)
        if gap <= allowed:
            break
    if gap > _WORTH_FINISHING * allowed:
        assert isinstance(learned.weights, LaneWeights)
        finished = learned.weights.finished(resolved, ensemble, _finishing_lesson(resolved, schema, learned, rows))
        if gap_between(finished, ensemble) < gap:
            return resolved, finished
    return resolved, ensemble
