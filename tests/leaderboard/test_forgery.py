"""Records that are altered just within the limits for one score or one batch."""

from pathlib import Path

import numpy as np
import pytest

import alharness
from alharness.leaderboard.verifying.near_ties import NearTies
from alharness.loop.simulation import Simulation
from alharness.records import Receipt, Record
from alharness.store.folder import Store
from alharness.testing import make_query
from leaderboard.board import falsify, files_of, outcomes, said, submitted, verified
from support import first_run, plan, sampler_file, toy_frame, write

pytestmark = pytest.mark.usefixtures("benched")

MODELS = """
from pathlib import Path

import numpy as np

import alharness
from alharness_plugins.models.logreg import LogReg


class Network(LogReg):
    "It has a network's limits."

    device = "cpu"


class Rounded(LogReg):
    "Its probabilities lie close together, and other hardware moves them a little."

    def predict_proba(self, texts):
        rows = 1 / 3 + (super().predict_proba(texts) - 1 / 3) / 20
        if Path("other-hardware").exists() and len(texts) > 200:  # Not the test set.
            rows *= 1 + np.random.default_rng(0).normal(0, 2e-5, rows.shape)
        return rows / rows.sum(axis=1, keepdims=True)


@alharness.hookimpl
def alharness_models():
    return {"network": Network, "rounded": Rounded}
"""


@pytest.fixture
def plugins():
    """With a large test set, in which two texts are worth less than any limit."""
    toy_frame(3000).to_csv("large.csv", index=False)
    return ["mine.py", write("models.py", MODELS)]


def shift_by(amounts, metric="f1"):
    """`amounts` is a function of the seed and the round's number."""

    def change(record):
        for number, round_ in enumerate(record["rounds"]):
            round_["evaluations"][0]["scores"][metric] += amounts(record["run"]["seed"], number)

    return change


def hidden(amount, scatter):
    """The gaps go both ways, as rounding's would, and cancel at each budget."""
    return lambda seed, number: amount + scatter * (-1) ** number * (1, -1, 1, -0.5, -0.5)[seed]


def play(plugins, dataset="toy.csv", alter=None, overrides=None, **choices):
    """Store runs in `played`, with no wait for workers. `alter` changes one batch of seed 3."""
    for planned in plan(
        overrides or {}, plugins, dataset=dataset, protocol="small", **choices
    ).arms:
        for run in planned.runs:
            simulation = Simulation(planned.setup, planned.splitter.split(run.seed), run.seed)
            rounds, ledger = [], simulation.ledger
            for number in range(len(run.arm.protocol.budgets)):
                batch = list(simulation.choose().picked)
                if alter and (run.seed, number) == (3, 2):
                    free = ledger.pool.ids[ledger.unlabelled].tolist()
                    batch = alter(batch, [text for text in free if text not in batch])
                simulation.buy(Receipt(picked=batch))
                rounds.append(simulation.report(is_scored=True))
            record = Record(run=run, device="cpu", packages={}, rounds=rounds, ending="budget")
            Store("played").save_record(record)
    return sorted(Path("played").rglob("seed-*.json"))


def test_three_raised_rounds_fail():
    def amounts(seed, number):
        return (0.012 + 0.0007 * ((seed + number) % 5)) * (number in (1, 2, 3))

    falsify(files_of("margin"), shift_by(amounts))
    for every_round in (True, False):
        findings = verified(every_round=every_round)
        assert outcomes(findings)["margin"] == "failed"
        assert outcomes(findings)["random"] == "verified"
        assert "above the replay's" in said(findings)


@pytest.mark.parametrize(
    ("model", "metric", "amount", "outcome"),
    [
        ("logreg", "f1", 0.0009, "verified"),
        ("logreg", "f1", 0.0011, "failed"),
        ("logreg", "f1", -0.0011, "failed"),
        ("logreg", "mcc", 0.0011, "failed"),
        ("network", "f1", 0.0049, "verified"),
        ("network", "f1", 0.0051, "not verified"),
    ],
)
def test_scores_cannot_move_the_area_past_its_limit(plugins, model, metric, amount, outcome):
    paths = play(plugins, "large.csv", model=model)
    falsify(paths, shift_by(hidden(amount, 0.003 if model == "logreg" else 0.012), metric))
    findings = verified("played", plugins, every_round=True)
    assert outcomes(findings) == {"random": outcome}, said(findings)
    assert (f"its AULC in {metric} is" in said(findings)) == (outcome != "verified")


def test_the_last_budget_s_mean_and_max_cannot_be_raised(plugins):
    paths = play(plugins, "large.csv")
    honest = [path.read_bytes() for path in paths]
    last = [record.rounds[-1] for record in alharness.load("played").records]
    best = np.argmax([round_.evaluations[0].scores["f1"] for round_ in last])
    for amounts, figure in [
        (lambda seed, number: 0.004 * (number == 6 and seed > 0), "mean at 48 labels"),
        (lambda seed, number: 0.009 * (number == 6 and seed == best), "max at the last budget"),
    ]:
        list(map(Path.write_bytes, paths, honest))
        falsify(paths, shift_by(amounts))
        findings = verified("played", plugins, every_round=True)
        assert outcomes(findings) == {"random": "not verified"}
        assert f"its {figure} is" in said(findings)


@pytest.mark.parametrize("forged", ["random", "twin"])
@pytest.mark.parametrize("is_whole_folder", [True, False])
def test_a_verdict_that_a_slight_change_flips_is_not_verified(forged, is_whole_folder):
    """The two arms are the same, and a margin of 0 lets any difference between them count."""
    body = "return alharness.make('sampler', 'random').select(query)"
    plugins = ["mine.py", sampler_file("twin.py", body, "twin")]
    play(plugins, sampler=["random", "twin"], overrides={"negligible": 0})
    paths = files_of(forged, "played")
    falsify(paths, shift_by(lambda seed, _: 0.0001 + 0.00001 * seed))
    findings = verified("played" if is_whole_folder else paths[0].parent, plugins, every_round=True)
    assert outcomes(findings)["twin" if is_whole_folder else forged] == "not verified"
    flipped = "better" if forged == "twin" else "worse"
    assert f"verdict on twin + none in F1 on toy from {flipped} to equivalent" in said(findings)


def test_a_slight_change_that_flips_no_verdict_passes_in_a_part_of_a_leaderboard():
    falsify(files_of("margin"), shift_by(lambda seed, _: 0.0001))
    submitted()
    assert verified(next(Path("board").glob("*/*/*margin*")), every_round=True).all_pass


def one_pick(batch, others):
    return [*batch[:-1], others[0]]


def another_order(batch, _):
    return batch[::-1]


@pytest.mark.parametrize(
    ("model", "sampler", "alter", "outcome"),
    [
        ("logreg", "margin", one_pick, "not verified"),
        ("logreg", "margin", another_order, "not verified"),
        ("network", "random", one_pick, "not verified"),
        ("network", "margin", one_pick, "verified"),
    ],
)
def test_one_altered_batch_is_found_unless_a_network_chose_it(
    plugins, model, sampler, alter, outcome
):
    play(plugins, alter=alter, model=model, sampler=sampler)
    findings = verified("played", plugins, every_round=True)
    assert outcomes(findings) == {sampler: outcome}
    assert ("in round 2 of seed 3, its picks" in said(findings)) == (outcome != "verified")


@pytest.mark.parametrize(
    "choice",
    [{"sampler": "margin"}, {"sampler": "member"}, {"policy": "switch:to=margin,at=12"}],
    ids=str,
)
def test_flipped_near_ties_pass_and_do_not_spread(plugins, choice):
    body = """
        member = query.train(np.arange(len(query.labels)))
        rows = np.sort(member.predict_proba(query.pool.texts))
        return np.argsort(rows[:, -1] - rows[:, -2])[: query.n]
    """
    plugins.append(sampler_file("member.py", body, "member"))
    Path("other-hardware").touch()
    play(plugins, model="rounded", overrides={"seeds": 2}, **choice)
    Path("other-hardware").unlink()
    [finding] = verified("played", plugins, every_round=True).arms
    assert finding.outcome == "verified", finding.reasons
    assert finding.agreement.mean_overlap < 1


class Chaotic:
    """Like k-means, it turns the slightest change into another batch."""

    def select(self, query):
        seed = int(query.pool.probabilities[0, 0] * 1e12)
        return np.random.default_rng(seed).choice(len(query.pool) - 1, query.n, replace=False)


def test_a_batch_that_rounding_changes_wholly_is_volatile():
    ties, (setup, *_) = NearTies(is_network=False), first_run(sampler=Chaotic())
    query = make_query(n=5)
    ids = query.pool.ids
    picks = ids[ties.watching(setup).plugins["sampler"].build().select(query)].tolist()
    assert ties.rule_on(picks, picks) == "explained"
    assert ties.rule_on(picks, [*picks[1:], int(ids[-1])]) == "volatile"
