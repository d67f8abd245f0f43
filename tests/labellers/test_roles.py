"""The labeller and the assistant in a run: what they may know, and what their answers change."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import alharness
from alharness import NO_ANSWER, Answer
from alharness.loop.simulation import Simulation
from support import (
    SMALL,
    finish,
    first_run,
    outcome,
    plan,
    reachable_from,
    simulate,
    toy_frame,
)

SEEN = []


@pytest.fixture(autouse=True)
def _nothing_seen():
    SEEN.clear()


def with_columns(size=300):
    """`llm` is right on nine texts of ten. Each worker answers a third of them, rightly."""
    frame = toy_frame(size)
    rows = np.arange(size)
    workers = {f"worker_{n}": frame.label.where(rows % 3 == n, "") for n in range(3)}
    return frame.assign(llm=frame.label.where(rows % 10 > 0, "film"), **workers)


def answers_of(role, labeller, seed=0, **choices):
    setup, split, _ = first_run(seed=seed, **{role: labeller}, **choices)
    return Simulation(setup, split, seed).answers[role].labels, split.pool


def test_no_noise_gives_exactly_the_truth_s_picks_and_scores():
    noisy, plain = (simulate(sampler="margin", labeller=name) for name in ("noisy:rate=0", "truth"))
    assert outcome(noisy.rounds) == outcome(plain.rounds)


def test_the_defaults_enter_no_identity():
    [plain], [named] = plan().arms, plan(labeller="truth", assistant="none").arms
    assert (named.arm, named.arm.labeller, named.arm.assistant) == (plain.arm, None, None)


@pytest.mark.parametrize("kind", ["any", "similar"])
def test_noise_has_its_rate_and_reaches_training_but_not_the_test_set(kind):
    answers, pool = answers_of("labeller", f"noisy:rate=0.3,kind={kind}", dataset=toy_frame(3000))
    assert np.mean(answers != pool.labels) == pytest.approx(0.3, abs=0.03)
    always_wrong = simulate(SMALL | {"budget": 90}, labeller=f"noisy:rate=1,kind={kind}")
    assert always_wrong.rounds[-1].evaluations[0].scores["accuracy"] < 0.2


def test_similar_noise_takes_the_class_that_shares_most_words():
    frame = toy_frame(900)
    frame.loc[(frame.label == "film") & (frame.index % 2 == 0), "label"] = "cinema"
    answers, pool = answers_of("labeller", "noisy:rate=1,kind=similar", dataset=frame)
    cinema, film = 0, 1
    assert set(answers[pool.labels == cinema]) == {film}
    assert set(answers[pool.labels == film]) == {cinema}


def test_an_answer_is_fixed_by_the_seed_the_role_and_the_text():
    def by_text(role, **options):
        answers, pool = answers_of(role, "noisy:rate=0.5", **options)
        return dict(zip(pool.texts, answers, strict=True))

    def agreement(one, other):
        return np.mean([one[text] == other[text] for text in one.keys() & other.keys()])

    usual = by_text("labeller")
    assert agreement(usual, by_text("labeller", sampler="margin", overrides={"pool": 150})) == 1
    assert agreement(usual, by_text("assistant")) < 0.55
    assert agreement(usual, by_text("labeller", seed=1)) < 0.55


class Unsure:
    """Abstains on `share` of the texts."""

    simulates = True

    def __init__(self, share: float = 0.5):
        self.share = share

    def label(self, request):
        names = [request.classes[label] for label in request.truth]
        draws = zip(names, request.random(), strict=True)
        return [Answer(None if draw < self.share else name, cost=0.5) for name, draw in draws]


def test_an_abstention_uses_up_a_label_and_trains_nothing():
    rounds = simulate(labeller=Unsure, sampler="margin").rounds
    picks, abstained = [i for r in rounds for i in r.picked], sum(r.abstained for r in rounds)
    assert (rounds[-1].labels, len(set(picks))) == (30, 30)
    assert 5 < abstained < 25
    assert rounds[-1].train_size == 30 - abstained


@pytest.mark.parametrize("choices", [{"sampler": "badge"}, {"augmenter": "self-training"}])
def test_a_labeller_that_never_answers_leaves_a_run_that_learns_nothing(choices):
    rounds = simulate(labeller=Unsure(share=1), **choices).rounds
    assert rounds[-1].labels == 30
    assert all(round_.evaluations[0].collapsed for round_ in rounds)


def test_an_assistant_is_scored_with_abstentions_as_mistakes_and_its_cost_is_summed():
    run = simulate(assistant=Unsure)
    alone = run.score_assistant()
    assert alone.scores["accuracy"] == pytest.approx(0.5, abs=0.12)
    assert alone.cost == 0.5 * len(run.split.pool)
    assert simulate(assistant="noisy").score_assistant().cost is None


def test_a_good_assistant_helps_and_the_budget_stays_the_labeller_s():
    rules = SMALL | {"start": 30, "budget": 36}
    alone, helped = (simulate(rules, assistant=a).rounds[-1] for a in ("none", "noisy:rate=0.05"))
    assert (helped.labels, helped.picked) == (alone.labels, alone.picked)
    assert helped.assisted > 150
    assert helped.evaluations[0].scores["f1"] > alone.evaluations[0].scores["f1"]


class Peeking:
    """A sampler, and a labeller that does not simulate."""

    columns = "llm"

    def select(self, query):
        SEEN.append(query)
        return np.arange(query.n)

    def label(self, request):
        SEEN.append(request)
        return request.columns["llm"]


@pytest.mark.parametrize(
    "choices",
    [
        {"sampler": Peeking, "labeller": "noisy", "assistant": "column:name=llm"},
        {"labeller": Peeking},
        {"assistant": Peeking, "labeller": "noisy"},
    ],
)
def test_neither_a_sampler_nor_a_labeller_that_does_not_simulate_reaches_the_truth(choices):
    setup, split, seed = first_run(dataset=with_columns(), **choices)
    run = finish(Simulation(setup, split, seed))
    run.score_assistant()
    secrets = [split.pool.labels, split.test.labels]
    if choices["labeller"] == "noisy":
        secrets.append(run.answers["labeller"].labels)
    assert SEEN
    for seen in SEEN:
        own = getattr(seen, "columns", {}).values()
        reached = reachable_from(seen).values()
        arrays = [a for a in reached if isinstance(a, np.ndarray) and not any(a is c for c in own)]
        assert not any(np.array_equal(array, secret) for array in arrays for secret in secrets)
        assert not any(thing is split or thing is run for thing in reached)


def test_a_sampler_sees_the_assistant_s_answers_or_none():
    frame = with_columns()
    classes = simulate(dataset=frame, sampler=Peeking, assistant="column:name=llm").split.classes
    part, said = SEEN[-1].pool.take([3, 1]), dict(zip(frame.text, frame.llm, strict=True))
    assert [classes[n] for n in part.suggestions] == [said[text] for text in part.texts]
    simulate(sampler=Peeking)
    assert set(SEEN[-1].pool.suggestions) == {NO_ANSWER}


def test_several_columns_give_an_answer_of_one_that_has_any():
    answers, pool = answers_of("labeller", "column:name=worker_*", dataset=with_columns())
    assert answers.tolist() == pool.labels.tolist()
    frame = toy_frame().assign(worker_a="film", worker_b="food", worker_c="")
    counts = Counter(answers_of("labeller", "column:name=worker_*", dataset=frame)[0])
    assert counts.keys() == {0, 1}
    assert min(counts.values()) > 70


def test_a_repeated_text_s_rows_vote_and_a_tie_abstains():
    frame = with_columns()
    again = [frame[:100].assign(llm="Food"), frame[:100].assign(llm="food."), frame[100:200]]
    again[2] = again[2].assign(llm=np.where(again[2].llm == "film", "food", "film"))
    data = pd.concat([frame, *again])
    answers, pool = answers_of("labeller", "column:name=llm", dataset=data)
    by_text = dict(zip(pool.texts, answers, strict=True))
    assert {by_text[text] for text in frame.text[:100] if text in by_text} == {1}
    assert {by_text[text] for text in frame.text[100:200] if text in by_text} == {NO_ANSWER}


def test_a_column_s_answers_count_toward_the_identity_and_other_columns_do_not():
    def identity(frame):
        return plan(dataset=frame, assistant="column:name=llm").arms[0].arm.identity

    frame = with_columns()
    assert identity(frame) == identity(frame[::-1].assign(worker_0="food"))
    assert identity(frame) != identity(frame.assign(llm=frame.llm.shift(1)))


def test_where_one_class_stands_against_the_rest_a_column_s_others_are_the_rest():
    rules = SMALL | {"positive": "food"}
    answers, pool = answers_of(
        "labeller", "column:name=worker_*", dataset=with_columns(), overrides=rules
    )
    assert answers.tolist() == pool.labels.tolist()


@pytest.mark.parametrize(
    ("choices", "said"),
    [
        ({"assistant": "truth"}, "--ceiling"),
        ({"assistant": "column:name=label"}, "own labels"),
        ({"assistant": "column:name=l*"}, "own labels"),
        ({"assistant": "column:name=gold"}, "own labels"),
        ({"assistant": "column:name=lml"}, "Did you mean 'llm'"),
        ({"assistant": "column:name=text"}, "none of the classes"),
        ({"labeller": "none"}, "only as --assistant"),
        ({"assistant": "noisy", "model": "cnn:epochs=1"}, "ignores weights"),
        ({"sampler": "disputed"}, "needs an assistant"),
    ],
)
def test_what_cannot_be_fair_is_refused_before_any_run(choices, said):
    with pytest.raises(alharness.UsageError, match=said):
        plan(dataset=with_columns().eval("gold = label"), label_column="label", **choices)


@pytest.mark.parametrize(
    "answer", ["cinema", 3, 0.5, [0], Answer(0, confidence=2), Answer(0, cost=-1)]
)
def test_an_answer_that_is_no_class_fails_the_run(answer):
    class Odd:
        simulates = True

        def label(self, request):
            return [answer] * len(request.texts)

    with pytest.raises(alharness.ContractError, match="labeller Odd must return"):
        simulate(labeller=Odd)


def test_a_resumed_run_has_the_same_answers_and_scores():
    setup, split, seed = first_run(labeller=Unsure, assistant="noisy", sampler="margin")
    unbroken = Simulation(setup, split, seed)
    unbroken.step()
    unbroken.step()
    resumed = Simulation(setup, split, seed, unbroken.checkpoint())
    assert len(resumed.rounds) == 2
    assert outcome(finish(resumed).rounds) == outcome(finish(unbroken).rounds)
