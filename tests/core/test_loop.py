import gc
import multiprocessing
import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, matthews_corrcoef

from alharness import ContractError
from alharness.loop import stopwatch
from alharness.loop.scoring import positive_f1, standard_scores
from alharness.loop.simulation import Simulation
from alharness_plugins.models.logreg import LogReg
from support import SMALL, finish, first_run, outcome, plan, simulate, toy_frame

SEEN = []


@pytest.fixture(autouse=True)
def _clear():
    SEEN.clear()


class Last:
    def select(self, query):
        SEEN.append(query)
        return np.arange(len(query.pool))[::-1][: query.n]


class Spy(LogReg):
    def prepare(self, pool_texts):
        SEEN.append(("prepare", list(pool_texts)))

    def fit(self, texts, labels, *, n_classes, rng, weights=None):
        SEEN.append(("fit", list(texts), weights, rng.random()))
        super().fit(texts, labels, n_classes=n_classes, rng=rng, weights=weights)


def fits():
    return [seen for seen in SEEN if isinstance(seen, tuple) and seen[0] == "fit"]


def test_a_pool_of_seven_gives_five_picks_then_the_last_two():
    simulation = simulate({"pool": 9, "start": 2, "batch": 5}, sampler="margin")
    assert [len(round_.picked) for round_ in simulation.rounds] == [2, 5, 2]
    assert simulation.ending == "budget"


def test_each_recorded_id_is_the_text_that_the_sampler_chose():
    setup, split, seed = first_run(SMALL | {"budget": 72}, sampler=Last)
    rounds = finish(Simulation(setup, split, seed)).rounds
    text_of = dict(zip(split.pool.ids.tolist(), split.pool.texts, strict=True))
    assert len(SEEN) == 10
    for query, round_ in zip(SEEN, rounds[1:], strict=True):
        assert [text_of[id_] for id_ in round_.picked] == query.pool.texts[::-1][:6]
    assert len({id_ for round_ in rounds for id_ in round_.picked}) == 72


def test_a_run_goes_on_from_one_class_and_columns_keep_their_meaning():
    class TravelLast:
        def select(self, query):
            SEEN.append((set(query.labels), query.pool.probabilities))
            hidden = [label_of[text] == "travel" and query.round < 3 for text in query.pool.texts]
            return np.argsort(hidden, kind="stable")[: query.n]

    frame = toy_frame(shares=[0.6, 0.1, 0.3])
    label_of = dict(zip(frame.text, frame.label, strict=True))
    simulate(
        {"start": 1, "batch": 30, "budget": 121, "split": "fixed"},
        dataset=frame,
        sampler=TravelLast,
    )
    assert [len(classes) for classes, _ in SEEN] == [1, 2, 2, 3]
    for classes, probabilities in SEEN:
        assert probabilities.shape[1] == 3
        assert set(probabilities.argmax(axis=1)) == classes


def test_nothing_is_prepared_or_fitted_on_test_texts():
    setup, split, seed = first_run(model=Spy, augmenter="repeat")
    finish(Simulation(setup, split, seed))
    assert SEEN[0] == ("prepare", list(split.pool.texts))
    assert not {text for _, texts, *_ in SEEN for text in texts} & set(split.test.texts)


def test_a_text_and_its_variants_weigh_one_and_are_made_once():
    class Uneven:
        def augment(self, texts, labels, rng):
            SEEN.extend(texts)
            return [[f"{text} again"] * (len(text) % 3) for text in texts]

    rounds = simulate(model=Spy, augmenter=Uneven).rounds
    augmented = [seen for seen in SEEN if isinstance(seen, str)]
    assert len(augmented) == len(set(augmented)) == 30
    _, texts, weights, _ = fits()[-1]
    assert len(texts) == rounds[-1].train_size > 30
    for original in augmented:
        family = [text.removesuffix(" again") == original for text in texts]
        assert weights[family].sum() == pytest.approx(1)
    assert sum(r.augmented for r in rounds) == sum(len(text) % 3 > 0 for text in augmented)


def test_arms_share_their_start_and_each_stage_has_its_own_stream():
    plain = simulate(model=Spy).rounds
    draws = [draw for *_, draw in fits()]
    assert len(set(draws)) == len(draws)
    SEEN.clear()
    augmented = simulate(model=Spy, augmenter="eda").rounds
    assert [r.picked for r in augmented] == [r.picked for r in plain]
    assert [draw for *_, draw in fits()] == draws
    assert simulate(sampler="power-margin").rounds[0].picked == plain[0].picked
    assert simulate(seed=1).rounds[0].picked != plain[0].picked


def test_shuffled_rows_give_the_same_picks_and_scores():
    shuffled = toy_frame().sample(frac=1, random_state=1)
    first, second = (simulate(dataset=d, sampler="ee").rounds for d in (toy_frame(), shuffled))
    assert outcome(first) == outcome(second)


def test_exact_copies_gain_nothing():
    plain, copied = (simulate(augmenter=name).rounds for name in ("none", "repeat"))
    assert [r.evaluations for r in plain] == [r.evaluations for r in copied]


@pytest.mark.parametrize(("sampler", "expected"), [("random", 1), ("margin", 4)])
def test_the_model_trains_only_to_be_scored_or_for_the_sampler(sampler, expected):
    simulate(SMALL | {"score_at": 30}, model=Spy, sampler=sampler)
    assert len(fits()) == expected


def test_a_plugin_that_changes_what_it_is_handed_harms_nothing():
    class Vandal:
        def select(self, query):
            picks = np.argsort(query.pool.vectors[:, 1] + query.pool.probabilities[:, 0])[: query.n]
            for examples in (query.pool, query.labelled) * self.wrecks:
                examples.texts.clear()
                examples.ids[:] = examples.vectors[:] = examples.probabilities[:] = 0
                query.labels[:] = 0
            return picks

        def augment(self, texts, labels, rng):
            variants = [[text.upper()] for text in texts]
            if self.wrecks:
                texts.clear()
                labels[:] = 0
            return variants

    def played(wrecks):
        plugin = Vandal()
        plugin.wrecks = wrecks
        return outcome(simulate(sampler=plugin, augmenter=plugin).rounds)

    gentle = played(False)
    assert played(True) == gentle
    assert played(False) == gentle


@pytest.mark.parametrize(
    ("picks", "rule"),
    [
        ([1, 1, 2, 3, 4, 5], "distinct positions, but returned repeats of 1"),
        ([1, 2], "exactly 6 positions, but returned 2"),
        (np.arange(6.0), "whole numbers, but returned float64"),
        ([0, 1, 2, 3, 4, 198], "range 0 to 197, but returned 198"),
        ([0, 1, 2, 3, 4, -1], "range 0 to 197, but returned -1"),
        (None, "a flat list of positions, but returned None"),
    ],
)
def test_a_sampler_s_breach_is_named(picks, rule):
    class Wrong:
        def select(self, query):
            return picks

    with pytest.raises(ContractError, match=f"sampler Wrong must return .*{rule}"):
        simulate(sampler=Wrong)


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (lambda rows: rows * np.nan, "finite probabilities, but returned NaN"),
        (lambda rows: rows[:, :2], "a column for each of the 3 classes"),
        (lambda rows: rows[1:], "a row of probabilities for each of the 90 texts"),
        (lambda rows: rows * 2, "sum to 1"),
        (lambda rows: rows - 0.5, "0 or more"),
    ],
)
def test_a_model_s_breach_is_named(change, rule):
    class Wrong(LogReg):
        def predict_proba(self, texts):
            return change(super().predict_proba(texts))

    with pytest.raises(ContractError, match=f"model Wrong must return .*{rule}"):
        simulate(model=Wrong)


@pytest.mark.parametrize("change", [list, lambda texts: [[]], lambda texts: [[1]] * len(texts)])
def test_an_augmenter_s_breach_is_named(change):
    class Wrong:
        def augment(self, texts, labels, rng):
            return change(texts)

    with pytest.raises(ContractError, match="augmenter Wrong must return a list"):
        simulate(augmenter=Wrong)


class Counting:
    def __init__(self):
        self.calls = 0

    def select(self, query):
        self.calls += 1
        return np.arange(query.n) * self.calls


@dataclass(slots=True)
class Slotted:
    calls: int = 0
    select = Counting.select


class WarmStarting(LogReg):
    fits = 0

    def fit(self, texts, labels, *, n_classes, rng):
        self.fits += 1
        super().fit(texts, np.roll(labels, self.fits - 1), n_classes=n_classes, rng=rng)


@pytest.mark.parametrize(
    ("choices", "rounds_kept"),
    [
        ({"sampler": "ee", "augmenter": "plsda"}, 3),
        ({"sampler": "committee"}, 3),
        ({"sampler": Counting}, 0),
        ({"sampler": Slotted}, 0),
        ({"sampler": "margin", "overrides": SMALL | {"score_at": 18}}, 3),
        ({"sampler": "margin", "model": WarmStarting, "overrides": SMALL | {"score_at": 18}}, 0),
        ({"sampler": "margin", "model": WarmStarting}, 0),
    ],
)
def test_a_resumed_run_ends_like_an_unbroken_one(choices, rounds_kept):
    setup, split, seed = first_run(**choices)
    unbroken = Simulation(setup, split, seed)
    for _ in range(3):
        unbroken.step()
    resumed = Simulation(setup, split, seed, unbroken.checkpoint())
    assert len(resumed.rounds) == rounds_kept
    assert outcome(finish(resumed).rounds) == outcome(finish(unbroken).rounds)


def test_the_best_restart_on_the_remainder_picks_and_both_scores_are_kept():
    class Lucky(LogReg):
        def fit(self, texts, labels, *, n_classes, rng):
            self.stamp = rng.random() / 1000
            super().fit(texts, rng.permutation(labels), n_classes=n_classes, rng=rng)
            SEEN.append(self)

        def embed(self, texts):
            return np.full((len(texts), 1), self.stamp)

    class Asking:
        def select(self, query):
            SEEN.append(query.pool.embeddings[0, 0])
            return range(query.n)

    overrides = SMALL | {"budget": 18, "restarts": 4, "metric": "f1_remainder"}
    setup, split, seed = first_run(overrides, model=Lucky, sampler=Asking)
    simulation = Simulation(setup, split, seed)
    simulation.step()
    stamps, rest = [m.stamp for m in SEEN], ~np.isin(split.pool.ids, simulation.rounds[0].picked)
    predictions = [m.predict_proba(split.pool.texts).argmax(axis=1)[rest] for m in SEEN]
    expected = [f1_score(split.pool.labels[rest], p, average="macro") for p in predictions]
    scores = [evaluation.scores for evaluation in simulation.rounds[0].evaluations]
    assert [s["f1_remainder"] for s in scores] == pytest.approx(expected)
    assert all(s["f1"] != s["f1_remainder"] for s in scores)
    simulation.step()
    assert SEEN[4] == stamps[np.argmax(expected)]


def test_scores_equal_scikit_learn_s():
    truth, predicted = np.random.default_rng(0).integers(0, 4, (2, 200))
    scores = standard_scores(truth, predicted)
    assert scores["f1"] == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert scores["mcc"] == pytest.approx(matthews_corrcoef(truth, predicted))
    assert positive_f1(truth % 2, predicted % 2) == pytest.approx(
        f1_score(truth % 2, predicted % 2)
    )


def test_a_stage_within_another_is_counted_once(monkeypatch):
    monkeypatch.setattr(stopwatch, "perf_counter", iter([0, 10, 11, 15, 17, 25, 28]).__next__)
    watch = stopwatch.Stopwatch()
    with watch.timing("select"):
        with watch.timing("fit"):
            pass
        with watch.timing(stopwatch.SET_UP):
            pass
    assert watch.lap() == {"select": 6, "fit": 4}


def test_memory_stays_flat_over_a_hundred_fits():
    [planned] = plan(SMALL | {"seeds": 30, "split": "fixed"}, sampler="margin").arms
    held = []
    tracemalloc.start()
    for seed in range(30):
        finish(Simulation(planned.setup, planned.splitter.split(seed), seed))
        if seed in (4, 29):
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 200_000


@pytest.mark.parametrize("model", ["logreg", "cnn"])
def test_chinese_is_learnt(model):
    frame = toy_frame()
    characters = {word: chr(0x4E00 + i) for i, word in enumerate(" ".join(frame.text).split())}
    frame["text"] = ["".join(map(characters.get, text.split())) for text in frame.text]
    rounds = simulate({"start": 90, "budget": 120}, dataset=frame, sampler="ee", model=model).rounds
    assert rounds[-1].evaluations[0].scores["f1"] > 0.55


def test_a_sampler_may_hold_what_refuses_to_be_pickled():
    class Locking(Last):
        def __init__(self):
            self.lock = multiprocessing.Lock()

    assert simulate(sampler=Locking).checkpoint().rounds[-1].labels == 30


def test_a_metric_that_draws_from_the_global_generator_repeats():
    setup, split, seed = first_run()
    scoring = replace(setup.scoring, offered={"luck": lambda *_: np.random.random()})  # noqa: NPY002
    runs = [finish(Simulation(replace(setup, scoring=scoring), split, seed)) for _ in range(2)]
    assert outcome(runs[0].rounds) == outcome(runs[1].rounds)
