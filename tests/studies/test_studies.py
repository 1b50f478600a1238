import io
import json

import numpy as np
import pandas as pd
import pytest

from bitquorum.model.ensemble import Faults, Model
from bitquorum.studies.faults import faults, flipping
from bitquorum.studies.noise import noise
from tests.conftest import SMALL_ARGUMENTS, trained_build


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    return trained_build(
        "digits", tmp_path_factory.mktemp("five"), {"ensemble.members": 5, "stream.length": 32, "train.steps": 800}
    )


def test_members_and_passes_divide_the_variance_and_shared_ideal_inputs_do_so_less(five):
    study = noise(five.trained, five.held_out.codes[:8])
    ideal, lfsr, _ = study.ratios
    assert 4 < study.variance_ratio == lfsr.members < 6.5
    assert min(ideal.passes, lfsr.passes) > 3.5
    assert ideal.shared_inputs < ideal.members
    assert study.input_noise_alone[0].shared_inputs < 0.8 * study.input_noise_alone[0].own_inputs
    four, one = study.same_ticks
    assert abs(four.variance - one.variance) < 3 * np.hypot(four.standard_error, one.standard_error)


def test_the_study_reseeds_sources_as_the_build_shares_them(five):
    first = five.trained.ensemble.members[0]

    def ratio(sources):
        members = tuple(first.with_sources(each) for each in sources)
        trained = five.trained.model_copy(
            update={"ensemble": five.trained.ensemble.model_copy(update={"members": members})}
        )
        return noise(trained, five.held_out.codes[:4]).variance_ratio

    own = [member.sources for member in five.trained.ensemble.members]
    assert ratio([first.sources] * 5) == pytest.approx(1)
    assert ratio(own) > 4


def test_with_no_faults_the_study_is_the_model_and_two_stuck_members_are_outvoted(five):
    study = faults(five.trained, five.held_out.codes, five.held_out.targets, [0.2])
    assert study.flipped_bits[0].ensemble == study.stuck[0].ensemble == five.report.accuracy.test
    assert study.flipped_bits[0].member == pytest.approx(np.mean(five.report.accuracy.members))
    assert study.flipped_bits[1].member < study.flipped_bits[1].ensemble < five.report.accuracy.test
    assert [(each.stuck_members, each.kept == 1) for each in study.stuck] == [
        (0, True),
        (1, True),
        (2, True),
        (3, False),
    ]


def test_a_stuck_member_always_votes_for_its_class(five):
    answers = Model(five.trained.ensemble, Faults(stuck={1: 7})).answer(five.held_out.codes[:50])
    assert set(answers.choice[:, 0, 1]) == {7}


def test_bits_flip_at_the_rate_asked():
    assert flipping(0.1, np.random.default_rng(0))(np.zeros((10, 100, 100), np.int8)).mean() == pytest.approx(
        0.1, abs=0.005
    )


def test_confidence_finds_wrong_answers_and_its_threshold_works_in_the_core(five, cli):
    study = json.loads(cli("study", "confidence", five.path, "--json")[1])
    assert study["auroc"] > 0.85
    assert all(signal["unseen_classes"] > 0.7 for signal in study["signals"] if signal["signal"] == "sureness")
    assert study["rules"][0]["flagged"] == five.report.accuracy.review
    changes = {"ensemble.review_range": study["suggested_review_range"], "ensemble.review_below": 0}
    again = trained_build(five.path / "design.toml", five.path.parent / "ranged", changes)
    assert 0.02 < again.report.accuracy.review < 0.09


@pytest.mark.parametrize(
    ("kind", "key"), [("noise", "variance_ratio"), ("confidence", "auroc"), ("faults", "stuck"), ("dropout", "missed")]
)
def test_a_study_works_on_a_moved_build_and_gives_a_table_a_plot_and_json(kind, key, cli, build):
    status, out, _ = cli("study", kind, build.path)
    assert status == 0
    assert "──" in out
    assert (build.path / f"study-{kind}.png").read_bytes().startswith(b"\x89PNG")
    assert key in json.loads(cli("study", kind, build.path, "--json")[1])


def test_length_spends_the_same_ticks_three_ways(cli, wine_csv):
    points = pd.DataFrame(json.loads(cli("study", "length", wine_csv, *SMALL_ARGUMENTS, "--json")[1])["points"])
    assert set(points.members * points.passes * points.length) == {32}
    assert ((points.low <= points.quality) & (points.quality <= points.high)).all()
    one, members, passes = (points[points.way == way].iloc[-1] for way in ("one run", "members", "passes"))
    assert members.latency < one.latency < passes.latency
    assert passes.estimated_luts < members.estimated_luts


def test_least_sure_lists_rows_by_number_from_the_least_agreement_up(cli, build, wine_csv):
    everything, least = (
        pd.read_csv(io.StringIO(cli("predict", build.path, wine_csv, *more)[1])) for more in ([], ["--least-sure", 30])
    )
    assert len(least) == 30
    assert least.drop(columns="row").equals(everything.iloc[least.row - 1].reset_index(drop=True))
    assert least.agreement.tolist() == sorted(everything.agreement)[:30]
