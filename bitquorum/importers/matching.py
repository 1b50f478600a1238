"""Matching trained models to a table makes a teacher of each model, and a data set of the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.circuit.schema import Schema
from bitquorum.data.columns.roles import find_targets
from bitquorum.data.columns.target import decide_task
from bitquorum.data.dataset import Dataset, make_dataset
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.data.files.reader import read_table
from bitquorum.data.matching import match_columns, read_column
from bitquorum.data.numbers import Numbers
from bitquorum.data.table import Table
from bitquorum.data.wording import counted
from bitquorum.errors import InputError
from bitquorum.importers import preprocessing
from bitquorum.importers import teacher as teaching
from bitquorum.importers.checks import check_rows
from bitquorum.importers.preprocessing import Preprocessor, affine, with_needed_fills
from bitquorum.importers.source import Outputs, Source
from bitquorum.importers.teacher import Answers, ClassTeacher, Floats, Teacher, Teachers, ValueTeacher
from bitquorum.settings import limits
from bitquorum.settings.data import DataSettings, Task

_SAMPLE_ROWS = 2000
_MOST_ERRORS_LEFT = 0.7
"""Another threshold is taken only if it leaves less than this share of the wrong answers."""


@dataclass(frozen=True, eq=False)
class MatchedModels:
    """The teachers, and the rows that they are asked about."""

    teachers: Teachers
    dataset: Dataset
    """Its `frames` hold the models' columns as the user has them."""
    labelled: bool
    """If this is false, the data set's targets are the teachers' own answers."""
    outputs: dict[str, str]
    """The class or the target that each output of the first model stands for."""

    def answers(self, frame: pd.DataFrame) -> Answers:
        """Return the teachers' answers to rows such as those of the data set's `frames`."""
        return self.teachers.answers(frame, self.dataset.schema)


def _task(table: Table, targets: list[int], settings: DataSettings, source: Source, outputs: Outputs) -> Task:
    if settings.task:
        return settings.task
    if settings.classes or source.labels or any(map(teaching.are_probabilities, outputs.heads)):
        return "classify"
    by_target = decide_task(Numbers(table, targets[0], settings.missing))[0] if len(targets) == 1 else "regress"
    if outputs.picked is None or (outputs.heads and targets):
        return by_target
    # Whole numbers are labels, unless they are too many, or the targets show them to be a quantity.
    values = [Numbers(table, index, settings.missing).present for index in targets]
    is_a_quantity = any(np.any(each % 1) or len(np.unique(each)) > limits.CLASSES for each in values)
    return "regress" if is_a_quantity or len(np.unique(outputs.picked)) > limits.CLASSES else "classify"


def _picking_teacher(
    source: Source, preprocess: Preprocessor, picked: NDArray[Any], labels: list[str], settings: DataSettings
) -> ClassTeacher:
    picks, own = teaching.own_classes(source, picked, settings.classes, labels)
    if len(picks) < 2:
        raise InputError(f'{source.name} answers "{picks[0]}" for every row. Add rows that it answers otherwise')
    names = teaching.class_names(source, len(picks), own, settings.classes, labels)
    return ClassTeacher(source, preprocess, names, 0, picks, picked[:1] if tuple(names) == own else None)


def _scoring_teacher(
    source: Source, preprocess: Preprocessor, outputs: Outputs, labels: list[str], settings: DataSettings
) -> ClassTeacher:
    raw = teaching.class_scores(source, outputs, len(settings.classes or source.labels or labels) or None)
    names = teaching.class_names(source, max(2, raw.shape[1]), source.labels, settings.classes, labels)
    usual = 0.5 if raw.min() >= 0 and raw.max() <= 1 else 0
    return ClassTeacher(source, preprocess, names, usual if settings.threshold is None else settings.threshold)


def _with_better_threshold(teacher: ClassTeacher, raw: Floats, targets: NDArray[Any], schema: Schema) -> ClassTeacher:
    """A lone output is a logit, to be cut at 0, or was trained towards 0 and 1, to be cut at 0.5. The labels decide."""
    is_second = targets == teaching.label_indices(schema.labels, teacher.names)[1]

    def accuracy(threshold: float) -> float:
        agreement = float(np.mean((raw[:, 0] > threshold) == is_second))
        return max(agreement, 1 - agreement)  # The classes may be the wrong way round, which `check_rows` reports.

    other = 0.5 if teacher.threshold == 0 else 0
    to_beat = 1 - _MOST_ERRORS_LEFT * (1 - accuracy(teacher.threshold))
    return replace(teacher, threshold=other) if accuracy(other) > to_beat else teacher


def _value_teacher(
    source: Source, preprocess: Preprocessor, output: int | None, targets: Floats, settings: DataSettings
) -> ValueTeacher:
    is_log = settings.output_scale == "log"
    if isinstance(settings.output_scale, str) and not is_log and not len(targets):
        raise InputError(f'data.output_scale = "{settings.output_scale}" needs the targets. Give it as numbers')
    scale, offset = affine(1 if is_log else settings.output_scale, settings.output_offset, targets, "data.output_scale")
    if isinstance(settings.output_scale, str):
        scale, offset = 1 / scale, -offset / scale
    return ValueTeacher(source, preprocess, output, scale, offset, is_log)


def _teacher(
    source: Source, table: Table, settings: DataSettings, columns: pd.DataFrame, output: int | None
) -> Teacher:
    """Run the model on a few rows, and see what its outputs can mean."""
    preprocess = with_needed_fills(Preprocessor.of(columns, settings.scale, settings.offset), source, columns, columns)
    outputs = source.run(preprocess(columns.iloc[:: len(columns) // _SAMPLE_ROWS + 1]))
    if outputs.picked is not None and not source.labels and len(columns) >= _SAMPLE_ROWS:
        outputs = source.run(preprocess(columns))  # Only its answers show its classes, and one of them may be rare.
    if not all(np.isfinite(head).all() for head in outputs.heads):
        raise InputError(f"{source.name} gives numbers that are not finite for these rows. Check data.scale")
    targets = [] if settings.target is False else find_targets(table, settings)
    if _task(table, targets, settings, source, outputs) == "classify":
        if output is not None:
            raise InputError('--output picks one output of a regressor. For that, set data.task = "regress"')
        known = pd.Categorical(read_column(table, targets[0], True, settings.missing) if targets else [])
        if outputs.picked is not None and teaching.picks_a_label(source, outputs.picked, outputs.heads):
            return _picking_teacher(source, preprocess, outputs.picked, list(known.categories), settings)
        return _scoring_teacher(source, preprocess, outputs, list(known.categories), settings)
    count = teaching.picked_values(source, outputs, output).shape[1]
    if targets and len(targets) != count:
        raise InputError(
            f"{source.name} has {counted(count, 'output')}, and there is {counted(len(targets), 'target')}. "
            f"Pick one with --output, from 0 to {count - 1}, or give a --target for each"
        )
    values = pd.DataFrame({k: read_column(table, k, False, settings.missing) for k in targets}).dropna()
    return _value_teacher(source, preprocess, output, values.to_numpy(np.float64).reshape(-1, count), settings)


def _with_answers(table: Table, teacher: Teacher, columns: pd.DataFrame) -> Table:
    """Give a table that has no labels the teacher's answers, as its last columns."""
    raw = teacher.raw_for(columns)
    if isinstance(teacher, ClassTeacher):
        answers = np.array(teacher.names)[teacher.scores(raw).argmax(axis=1)]
    else:
        answers = teacher.in_units(raw)
    added = table_from_arrays(pd.DataFrame(0, [0] * len(columns), list(table.columns)), answers)
    count = added.given_targets
    cells = (each.set_axis(columns.index) for each in added.cells[-count:])
    return replace(
        table, columns=table.columns + added.columns[-count:], cells=(*table.cells, *cells), given_targets=count
    )


def _meanings(teacher: Teacher, schema: Schema, has_one_output: bool) -> dict[str, str]:
    if isinstance(teacher, ValueTeacher):
        return {f"output {k}": name for k, name in enumerate(schema.targets, teacher.output or 0)}
    names = [schema.labels[number] for number in teaching.label_indices(schema.labels, teacher.names)]
    if teacher.picks and not teacher.source.labels:
        return {f"label {pick}": name for pick, name in zip(teacher.picks, names, strict=True)}
    if has_one_output:
        return {f"an output up to {teacher.threshold:g}": names[0], "one above it": names[1]}
    return {f"output {k}": name for k, name in enumerate(names)}


def _refuse_other_purpose(teacher: ClassTeacher, raw: Floats, targets: NDArray[Any], schema: Schema) -> None:
    """Refuse a model that has more outputs than the rows have classes, unless it beats guessing the commonest one."""
    answers = teaching.label_indices(schema.labels, teacher.names)[teacher.scores(raw).argmax(axis=1)]
    present, accuracy = len(np.unique(targets)), np.mean(answers == targets)
    if present < len(teacher.names) and accuracy <= np.bincount(targets).max() / len(targets):
        raise InputError(
            f"{teacher.source.name} does not seem to be a classifier for these rows: it has {len(teacher.names)} "
            f"outputs for their {present} classes, and its accuracy is {accuracy:.1%}. Check --target. To imitate its "
            "outputs as numbers, set data.target = false and name the labels in data.ignore"
        )


def _checked(teacher: Teacher, dataset: Dataset, settings: DataSettings, columns: pd.DataFrame) -> tuple[Teacher, bool]:
    """Settle an open threshold, and check the training rows. Also say whether the model has a lone output."""
    sample = slice(None, None, len(dataset.train) // _SAMPLE_ROWS + 1)
    rows, targets = dataset.frames[0].iloc[sample], dataset.train.targets[sample]
    raw, is_labelled = teacher.raw_for(rows), settings.target is not False
    if is_labelled and isinstance(teacher, ClassTeacher) and raw.shape[1] == 1 and settings.threshold is None:
        teacher = _with_better_threshold(teacher, raw, targets, dataset.schema)
    if is_labelled and settings.check:
        check_rows(teacher, settings, dataset.schema, columns, rows, targets)
        if isinstance(teacher, ClassTeacher) and not (settings.classes or teacher.source.labels):
            _refuse_other_purpose(teacher, raw, targets, dataset.schema)
    return teacher, raw.shape[1] == 1


def match_models(
    sources: Sequence[Source], table: Table, settings: DataSettings, seed: int, output: int | None, **options: Any
) -> MatchedModels:
    """Match each model to the table, and make its data set. `options` are for `make_dataset`."""
    settings = preprocessing.with_targets(table, settings, sources[0])
    sources = [source.for_rows(table.row_shape) for source in sources]
    names = [preprocessing.input_names(table, settings, source) for source in sources]
    places = {name: table.columns.index(name) for own in names for name in own}
    texts = frozenset(own[k] for source, own in zip(sources, names, strict=True) for k in source.text_columns(len(own)))
    table = preprocessing.with_exact_text(table, [places[name] for name in texts])
    rows = preprocessing.own_rows(table, places, settings.missing)
    columns = [rows[own] for own in names]
    teachers = [_teacher(source, table, settings, own, output) for source, own in zip(sources, columns, strict=True)]
    first, is_labelled = teachers[0], settings.target is not False
    if any(type(each) is not type(first) for each in teachers):
        raise InputError("some of these models classify, and others regress. Import one kind at a time")

    targets = [table.columns[index] for index in find_targets(table, settings)] if is_labelled else []
    taken = {*targets, settings.group, *places}
    reading = settings.replaced(
        target=settings.target if is_labelled else None,
        task="classify" if isinstance(first, ClassTeacher) else "regress",
        ignore=tuple(name for name in table.columns if name not in taken),
    )
    table = table if is_labelled else _with_answers(table, first, columns[0])
    dataset = make_dataset(
        table,
        reading,
        seed,
        plain=True,
        keeps_columns=True,
        more_labels=[name for each in teachers if isinstance(each, ClassTeacher) for name in each.names],
        labelled_test=is_labelled,
        **options,
    )
    schema, (train, test) = dataset.schema, dataset.frames
    in_schema = {table.columns[found[0]]: name for name, found in match_columns(table, schema).items()}
    together = Teachers(teachers, {name: in_schema.get(name, name) for name in places}, texts)
    if settings.test is not None and len(test):
        held_out = together.rows_of(read_table(Path(settings.test), settings, schema), schema).loc[test.index]
        together = together.with_gaps_filled(held_out, rows)
    else:
        held_out = rows.loc[test.index]
    dataset = replace(dataset, frames=(rows.loc[train.index], held_out))

    checked = [_checked(each, dataset, settings, own) for each, own in zip(together.each, columns, strict=True)]
    together = replace(together, each=[teacher for teacher, _ in checked])
    first, has_one_output = checked[0]
    matched = MatchedModels(together, dataset, is_labelled, _meanings(first, schema, has_one_output))
    if is_labelled or not len(dataset.test):
        return matched
    answered = replace(dataset.test, targets=matched.answers(held_out).together)
    return replace(matched, dataset=replace(dataset, test=answered))
