"""The step that makes a build from trained networks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bitquorum import progress
from bitquorum.data import Dataset, load_dataset
from bitquorum.errors import InputError
from bitquorum.flow import train
from bitquorum.flow.build import Build
from bitquorum.spec import design_file, limits
from bitquorum.spec.report import Conversion, Report, Stage
from bitquorum.spec.settings import Design
from bitquorum.spec.trained import Trained
from bitquorum.train import fit, plan
from bitquorum.train.importing import convert
from bitquorum.train.importing.mlp import Mlp

_DROPOUT_PASSES, _MOST_STEPS = 8, 8000


def with_networks(design: Design, networks: Sequence[Mlp], given: set[str]) -> Design:
    """The design with what the networks decide. `given` names the settings that the user chose."""
    if clash := given & {"network.hidden", "network.wiring"}:
        raise InputError(f"{min(clash)} comes from the imported network, so it cannot be set")
    if "ensemble.members" in given and design.ensemble.members < len(networks):
        raise InputError(f"{len(networks)} networks need ensemble.members of {len(networks)} or more")
    for network in networks:
        if len(network.layers) > limits.LAYERS + 1 or any(
            len(layer.biases) > limits.NEURONS for layer in network.layers
        ):
            raise InputError(
                f"{network.name} is past the limit of {limits.LAYERS} hidden layers of {limits.NEURONS} neurons"
            )
    dropout = design.network.dropout if "network.dropout" in given else max(each.dropout for each in networks)
    decided = {
        "network.dropout": dropout,
        "ensemble.passes": _DROPOUT_PASSES if dropout else 1,
        "ensemble.members": len(networks) if len(networks) > 1 else design.ensemble.members,
        "data.task": "classify" if any(each.tail or each.labels for each in networks) else design.data.task,
    }
    return design_file.changed(design, {key: value for key, value in decided.items() if key not in given})


def _resolve(design: Design, dataset: Dataset, imported: Sequence[convert.Imported]) -> Design:
    hidden = np.max([[len(layer.biases) for layer in each.on_streams.layers[:-1]] for each in imported], axis=0)
    resolved = plan.resolve(
        design_file.changed(design, {"network.hidden": hidden.tolist()}), dataset.schema, len(dataset.train)
    )
    assert resolved.train.steps and resolved.train.input_noise is not None
    # The sources have done most of the learning, and their outputs are for the rows as they are.
    gentler = {
        "train.steps": min(_MOST_STEPS, resolved.train.steps),
        "train.input_noise": min(0.2, resolved.train.input_noise),
    }
    return design_file.changed(
        resolved, gentler | {key: value for key, value in design_file.values(design).items() if key in gentler}
    )


def _conversion(
    report: Report, dataset: Dataset, imported: Sequence[convert.Imported], weights: fit.Weights
) -> Conversion | None:
    if not len(dataset.test):
        return None
    assert dataset.numbers
    source = convert.score([each.on_table.logits(dataset.numbers[1].to_numpy()) for each in imported], dataset.test)
    layers = convert.layer_scores(imported, weights.layers, dataset.test, dataset.schema.bits)
    if report.accuracy:
        ideal, exact, losses = report.accuracy.ideal, report.accuracy.test, [source - each for each in layers]
    else:
        assert report.error
        ideal, exact, losses = report.error.ideal, report.error.rmse, [each - source for each in layers]
    scores = {"source": source, "quantised and pruned": ideal, "bit-exact": exact}
    stages = tuple(Stage(name=name, score=score) for name, score in scores.items())
    return Conversion(stages=stages, layer_losses=tuple(losses), worst_layer=1 + int(np.argmax(losses)))


def _notes(
    networks: Sequence[Mlp], imported: Sequence[convert.Imported], dataset: Dataset, design: Design
) -> list[str]:
    assert dataset.numbers and dataset.train.targets is not None
    rows, targets, notes = dataset.train, dataset.train.targets, []
    for each in imported:
        score = convert.score([each.on_table.logits(dataset.numbers[0].to_numpy())], rows)
        guessing = np.bincount(targets).max() / len(rows) if dataset.schema.labels else 0
        if score < guessing + 0.1 * (1 - guessing) if dataset.schema.labels else score > targets.std():
            notes.append(
                f"{each.on_table.name} is no better than guessing on this data. Check data.scale and the column order"
            )
    if design.network.dropout and any(each.dropout for each in networks):
        notes.append(
            f"Every hidden layer has dropout, in {design.ensemble.passes} passes. network.dropout = 0 turns it off"
        )
    return notes


def converted(
    name: str, design: Design, dataset: Dataset, networks: Sequence[Mlp], output: int | None, inputs: str
) -> tuple[Trained, Report]:
    """Convert networks on a dataset that was read with `plain`."""
    if words := [each.column for each in dataset.schema.inputs if each.category]:
        raise InputError(
            f'column "{words[0]}" holds text, and a network takes numbers. Encode it as its training did, or ignore it'
        )
    assert dataset.numbers
    imported = convert.prepare(networks, design, dataset.schema, dataset.numbers[0], output)
    resolved = _resolve(design, dataset, imported)
    rows = fit.split(resolved, dataset.train)
    weights = convert.fine_tune(resolved, dataset.schema, imported, rows.fitting, dataset.numbers[0].iloc[rows.fitted])
    trained, notes = fit.assemble(resolved, dataset.schema, weights, rows)
    notes += plan.notes(design, resolved) + _notes(networks, imported, dataset, resolved)
    report = train.training_report(name, trained, dataset, rows, inputs, notes)
    return trained, report.model_copy(update={"conversion": _conversion(report, dataset, imported, weights)})


def import_networks(name: str, design: Design, networks: Sequence[Mlp], output: int | None, out: Path) -> Build:
    """Convert `networks` into the folder `out`, unless that already holds the result."""
    train.claim(out)
    with progress.task("Reading the data"):
        dataset = load_dataset(design.data, design.seed, plain=True)
    layers = [
        (each.weights.tobytes(), each.biases.tobytes(), each.ceiling) for network in networks for each in network.layers
    ]
    inputs = train.training_inputs(
        design, dataset, output, [(each.tail, each.labels) for each in networks], *sum(layers, ())
    )
    if build := train.up_to_date(out, inputs, design):
        progress.say("Training: up to date")
        return build
    trained, report = converted(name, design, dataset, networks, output, inputs)
    return train.save(out, trained, train.held_out(dataset), report)
