"""The search for a signal's core: first its front end, by quick trials of one member, and then its size."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, log

from bitquorum.search.choice import Rule
from bitquorum.signals.recipes import (
    USUAL_MEMBERS,
    USUAL_NOISE,
    Recipe,
    frames_for,
    front_ends,
    given_tables,
    least_loss_factor,
)
from bitquorum.signals.trials import Trial, Trials
from bitquorum.threads import side_by_side

_CELLS_EXPONENT = 0.75
"""Twice the cells must lower the loss by 41%, which is one less 2 to the minus this."""
_EXPONENT_IN_BUDGET = 0.1
"""Within a budget, the cells only settle a near tie."""
_FILTERS_EXPONENT, _FILTERS_FLOOR = 0.25, 0.2
"""Filters decide how a core bears conditions that it has not seen. So among them, cells count for less, and a far
smaller loss still counts."""
_NARROW = 1.3
"""A resonator's narrow band moves with a machine's speed, which the validation windows may not show. Its loss counts
for this many times as much."""
_COARSER, _LEAST_TABLES, _MOST_TABLES, _AT_ONCE = 2, 2, 96, 2
_MOST_GROWTH = 2.25
"""With no goal, a core has at most this many times the usual tables. That keeps it small, and its training short."""
_CELLS_PER_TABLE, _LEAST_SHARED = 16, 3
"""Under a budget, the search starts from a table for so many cells. It tries several members if each gets so many."""
_MORE_NOISE = 0.15
_SMALLER, _MOST_BUDGETS = 0.7, 6


class Search:
    """Tries what the design leaves open. `tried` has the full trials, any of which can be built as it is."""

    def __init__(self, trials: Trials, rule: Rule) -> None:
        self._trials, self._rule, self._design, self._aim = trials, rule, trials.design, trials.aim
        self.tried: list[Trial] = []
        self.count = 0

    def _run(self, title: str, recipes: Sequence[Recipe], budget: int | None, is_quick: bool) -> list[Trial]:
        self.count += len(recipes)
        steps = self._trials.sweeps_of(is_quick)
        found = side_by_side(
            lambda k, advance: self._trials.run(recipes[k], budget, is_quick, advance),
            len(recipes),
            steps,
            title,
            _AT_ONCE,
        )
        self.tried += [] if is_quick else found
        return found

    def _cost(self, trial: Trial, exponent: float = _CELLS_EXPONENT, floor_share: float = 1) -> tuple[float, float]:
        """Order trials by how far they are from the goals for their size, and then by their loss and cells together."""
        floor = floor_share * self._aim.least_loss * least_loss_factor(trial.recipe.noise)
        loss = trial.loss * (_NARROW if trial.recipe.filters == "resonators" else 1) + floor
        rule = replace(self._rule, most_cells=trial.budget or self._rule.most_cells)
        exponent = _EXPONENT_IN_BUDGET if trial.budget else exponent
        return rule.shortfall(trial.size, inf), log(loss) + exponent * log(trial.estimate.cells)

    def _tables(self, budget: int | None) -> int:
        """Return the tables of each output to start from, for one member."""
        outputs, usual = self._trials.schema.outputs, 3 * self._aim.usual_tables // 2
        return max(_LEAST_TABLES, min(2 * usual, budget // (_CELLS_PER_TABLE * outputs))) if budget else usual

    def _filters(self, budget: int | None) -> Trial | Recipe:
        """Return the trial of the best filters or, if only one kind is allowed, its recipe."""
        signal, noise = self._design.signal, self._design.train.input_noise
        rest = signal.coarser or 0, USUAL_NOISE if noise is None else noise, 1, self._tables(budget)
        recipes = [Recipe(filters, frame, *rest) for filters, frame in front_ends(self._design)]
        if len(recipes) == 1:
            return recipes[0]
        found = self._run("Trying filters", recipes, budget, True)
        return min(found, key=lambda each: self._cost(each, _FILTERS_EXPONENT, _FILTERS_FLOOR))

    def _variations(self, recipe: Recipe) -> list[Recipe]:
        """List recipes that differ from this one in a single open setting."""
        varied = [replace(recipe, coarser=_COARSER)] if self._design.signal.coarser is None else []
        frames = frames_for(self._design) if recipe.frame > 1 else []
        shorter = [each for each in frames if recipe.frame / 4 <= each <= recipe.frame / 1.5]
        longer = [each for each in frames if 1.5 * recipe.frame <= each <= 4 * recipe.frame]
        varied += [replace(recipe, frame=frame) for frame in shorter[:1] + longer[:1]]
        return varied + ([replace(recipe, noise=0)] if self._design.train.input_noise is None else [])

    def _noise(self, disturbed: Trial, undisturbed: Trial) -> float:
        """Disturbed windows generalise better than the validation windows can show, unless they spoil the targets."""
        floor = self._aim.least_loss
        if 2 * (undisturbed.validation_loss + floor) < disturbed.validation_loss + floor:
            return 0
        # Where the disturbance costs next to nothing, more of it is a cheap margin for another load or mounting.
        return _MORE_NOISE if self._aim.are_classes and disturbed.loss < floor else USUAL_NOISE

    def _front_end(self, budget: int | None) -> Recipe:
        first = self._filters(budget)
        recipe, tried = (first.recipe, [first]) if isinstance(first, Trial) else (first, [])
        if not (varied := self._variations(recipe)):
            return recipe
        tried += self._run("Trying precisions and frames", varied if tried else [recipe, *varied], budget, True)
        alike = [each for each in tried if each.recipe.noise == recipe.noise]
        coarser = min((each for each in alike if each.recipe.frame == recipe.frame), key=self._cost).recipe.coarser
        frame = min((each for each in alike if each.recipe.coarser == recipe.coarser), key=self._cost).recipe.frame
        noise = self._noise(tried[0], tried[-1]) if self._design.train.input_noise is None else recipe.noise
        return replace(recipe, coarser=coarser, frame=frame, noise=noise)

    def _first_sizes(self, recipe: Recipe, budget: int | None) -> list[Recipe]:
        design, tables = self._design, given_tables(self._design, self._trials.schema)
        given = design.ensemble.members if "members" in design.ensemble.model_fields_set else None
        if not self._rule.goals.given or given:
            members, usual = given or USUAL_MEMBERS, self._aim.usual_tables // (2 if recipe.noise > USUAL_NOISE else 1)
            usual = max(_LEAST_TABLES, self._tables(budget) // members) if budget else usual
            return [
                replace(recipe, members=members, tables=each)
                for each in ([tables] if tables else [3 * usual // 2, usual])
            ]
        alone = tables or self._tables(budget)
        sizes = [(1, alone), *([] if tables else [(1, 3 * alone // 2)])]
        sizes += [(USUAL_MEMBERS, tables or alone // 2)] * (alone // 2 >= 2 * _LEAST_SHARED)
        return [replace(recipe, members=members, tables=each) for members, each in sizes]

    def _size(self, recipe: Recipe, budget: int | None) -> Trial:
        """Add or take away tables for as long as the best size is at an end of those that were tried."""
        found = self._run("Training", self._first_sizes(recipe, budget), budget, False)
        most = _MOST_TABLES if self._rule.goals.given else _MOST_GROWTH * self._aim.usual_tables
        while not given_tables(self._design, self._trials.schema):
            best = min(found, key=self._cost).recipe
            sizes = [each.recipe.tables for each in found if each.recipe.members == best.members]
            tables = (
                3 * best.tables // 2
                if best.tables == max(sizes)
                else 2 * best.tables // 3
                if best.tables == min(sizes)
                else 0
            )
            if not _LEAST_TABLES <= tables <= most:
                break
            found += self._run(
                f"Training {tables} tables for each output", [replace(best, tables=tables)], budget, False
            )
        return min(found, key=self._cost)

    def best(self) -> Trial:
        """Return the trial to build. With a score to reach, that is the smallest that reaches it."""
        goals, rule = self._rule.goals, self._rule
        recipe = self._front_end(goals.max_luts)
        best = smaller = self._size(recipe, goals.max_luts)
        if goals.least_score is None:
            return best
        for _ in range(_MOST_BUDGETS):
            budget = int(_SMALLER * smaller.estimate.cells)
            if not rule.is_reached(smaller.score) or smaller.estimate.cells > (smaller.budget or inf):
                break
            smaller = self._size(recipe, budget)
        meeting = [each for each in self.tried if not rule.shortfall(each.size, each.score)]
        if meeting:
            return min(meeting, key=lambda each: each.estimate.cells)
        return min(self.tried, key=lambda each: rule.shortfall(each.size, each.score))
