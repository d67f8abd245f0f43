"""Forecasts of made-up curves whose future is known."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit

import made_up
from alharness import Results, UsageError
from alharness.analysis.extrapolation import Extrapolation
from alharness.cli import alharness as command

COSTS = np.arange(100, 700, 100.0)


@pytest.fixture(autouse=True)
def _six_budgets(monkeypatch):
    monkeypatch.setattr(made_up, "BUDGETS", tuple(map(int, COSTS)))


def law(costs, limit=2.5, exponent=-0.4):
    return expit(limit - 2 * (np.asarray(costs) / 100) ** exponent)


def noisy(seeds=5, seed=0, noise=0.002, **shape):
    rng = np.random.default_rng(seed)
    return law(COSTS, **shape) + rng.normal(0, noise, (seeds, 1)) + rng.normal(0, noise, (seeds, 6))


def answer(curves, **question):
    return made_up.results({"random": curves}).forecast(**question).frame().iloc[0]


def said(curves, **question):
    return " ".join(str(made_up.results({"random": curves}).forecast(**question)).split())


@pytest.mark.parametrize("exponent", [-0.1, -0.4, -1.5])
def test_a_curve_that_follows_the_law_is_extended_by_it(exponent):
    found = answer(noisy(noise=1e-5, exponent=exponent), at=2400)
    assert found["mean"] == pytest.approx(law(2400, exponent=exponent), abs=0.001)
    assert found.status == "forecast"


def test_the_interval_holds_the_truth_for_noisy_seeds():
    later, hits = np.array([2400.0]), []
    for seed in range(200):
        _, low, high = Extrapolation(COSTS, noisy(seed=seed, noise=0.02)).band(later)
        hits.append(low[0] <= law(2400) <= high[0])
    assert np.mean(hits) >= 0.93


def test_doubt_grows_with_distance_and_outlasts_any_number_of_seeds():
    results = made_up.results({"random": noisy(noise=1e-5)})
    found = results.forecast(at=[700, 1200, 4800]).frame()
    widths = (found.high - found.low).tolist()
    assert widths == sorted(widths)
    assert widths[-1] > 0.04


def test_a_target_is_the_inverse_of_a_forecast():
    found = answer(noisy(), target=answer(noisy(), at=900)["mean"])
    assert found["mean"] == pytest.approx(900, rel=0.01)
    assert 600 < found.low < 900 < found.high


def test_what_was_measured_is_not_forecast():
    curves = np.tile([0.5, 0.6, 0.7, 0.72, 0.73, 0.74], (2, 1))
    assert answer(curves, at=150)[["mean", "status"]].tolist() == [pytest.approx(0.55), "measured"]
    assert answer(curves, target=0.65)[["mean", "status"]].tolist() == [
        pytest.approx(250),
        "measured",
    ]


@pytest.mark.parametrize(
    ("curves", "question", "words"),
    [
        (noisy(), {"at": 10_000}, "Too far to tell: forecasts end at 9,600 labels"),
        (noisy(), {"target": 0.915}, "Too far to tell"),
        (noisy(limit=1, exponent=-1.5), {"target": 0.95}, "Out of reach: the curve levels off"),
        (noisy(), {"at": 50}, "No forecast: the curve starts at 100 labels"),
        ([[0.335, 0.335, 0.335, 0.6, 0.7, 0.72]] * 2, {"at": 900}, "last predicted one class"),
    ],
)
def test_it_says_when_it_cannot_tell(curves, question, words):
    assert words in said(curves, **question)
    assert np.isnan(answer(curves, **question)["mean"])


def test_a_collapsed_start_is_left_out():
    curves = noisy(noise=1e-5)
    curves[:, 0] = 0.335
    assert answer(curves, at=2400)["mean"] == pytest.approx(law(2400), abs=0.002)


def test_one_seed_gets_no_interval():
    found = answer(noisy(seeds=1), at=1200)
    assert found["mean"] == pytest.approx(law(1200), abs=0.02)
    assert np.isnan(found.low)
    assert "No interval: it takes two seeds" in said(noisy(seeds=1), target=0.84)


def test_a_falling_or_perfect_curve_stays_in_range():
    for curve in (np.linspace(0.8, 0.7, 6), np.ones(6)):
        found = answer(np.tile(curve, (3, 1)), at=5000)
        assert curve.min() - 0.1 < found.low <= found["mean"] <= found.high <= 1


@pytest.mark.parametrize(
    "question", [{}, {"at": 9, "target": 0.5}, {"at": -1}, {"at": np.nan}, {"target": 85}]
)
def test_a_wrong_question_is_refused(question):
    with pytest.raises(UsageError, match=r"--at|--target"):
        Results([made_up.runs(made_up.arm(), noisy())]).forecast(**question)


def test_the_command_writes_csv_and_draws(tmp_path):
    made_up.store(tmp_path, [(made_up.arm(), noisy())])
    picture = tmp_path / "forecast.svg"
    arguments = ["forecast", str(tmp_path), "--at", "2400", "--format", "csv", "--plot", picture]
    [row] = pd.read_csv(io.StringIO(CliRunner().invoke(command, arguments).stdout)).itertuples()
    assert row.low < law(2400) < row.high
    assert row.mean == pytest.approx(law(2400), abs=0.01)
    assert "dotted: forecast" in picture.read_text()
