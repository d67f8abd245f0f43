import numpy as np
import pytest

from alharness import UsageError, bench
from alharness.registry.discovery import Registry
from alharness.study.prepared import spending_for
from alharness.study.protocol import load_protocol
from support import SMALL, plan, simulate, toy_frame, write

REGISTRY = Registry()


def budgets(name, pool, **overrides):
    return spending_for(load_protocol(REGISTRY, name, overrides)[1], pool).budgets


def test_the_standard_protocols_have_their_published_rounds():
    assert budgets("quick", 5000) == tuple(range(128, 513, 64))
    assert budgets("standard", 20_000) == tuple(range(128, 1025, 64))
    assert budgets("few-labels", 20_000) == tuple(range(25, 526, 25))
    assert budgets("half-and-half", 1000) == tuple(range(150, 301, 15))
    assert budgets("thesis", 10_000) == (100, 200, 300, 400, *range(500, 6001, 500))
    assert budgets("passive", 777) == (777,)


def test_a_batch_is_shortened_to_land_on_a_score_point_and_the_budget():
    rounds = simulate(SMALL | {"score_at": "12,20", "budget": 29}).rounds
    assert [r.labels for r in rounds] == [12, 18, 20, 26, 29]
    assert [r.labels for r in rounds if r.evaluations] == [12, 20, 29]


def test_a_changed_key_makes_another_protocol_but_more_seeds_do_not():
    name, plain = load_protocol(REGISTRY, "quick")
    same_name, same = load_protocol(REGISTRY, "quick", {"seeds": "20", "batch": "64"})
    other_name, other = load_protocol(REGISTRY, "quick", {"budget": "10%"})
    assert (same_name, same.fingerprint, same.seeds) == (name, plain.fingerprint, 20)
    assert other_name == "quick:budget=10%"
    assert other.fingerprint != plain.fingerprint


def test_the_view_is_no_part_of_a_protocol_s_identity():
    name, plain = load_protocol(REGISTRY, "quick")
    view = {"metric": "mcc", "baseline.sampler": "margin", "negligible": "0.01"}
    same_name, same = load_protocol(REGISTRY, "quick", view)
    assert (same_name, same.fingerprint) == (name, plain.fingerprint)
    assert load_protocol(REGISTRY, "quick", {"split": "fixed"})[0] == "quick:split=fixed"
    assert load_protocol(REGISTRY, "quick", {"metric": "f1_remainder"})[0] != "quick"


def test_a_file_needs_only_the_keys_that_it_changes(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b"\xef\xbb\xbfbudget = 256\r\n[baseline]\r\nsampler = 'margin'\r\n")
    name, protocol = load_protocol(REGISTRY, str(path))
    assert (name, protocol.budget, protocol.start) == ("mine", 256, 128)
    assert (protocol.baseline.sampler, protocol.baseline.augmenter) == ("margin", "none")


def test_a_protocol_s_parameters_show_in_labels_and_give_way_to_the_user_s():
    arms = plan({}, protocol="thesis", model=["cnn", "cnn:epochs=1"]).arms
    labels = [each.arm.model.label for each in arms]
    assert labels == ["cnn:epochs=3,stop_words=remove", "cnn:epochs=1,stop_words=remove"]


def test_over_long_texts_are_measured_after_cleaning():
    frame = toy_frame()
    frame.loc[:9, "text"] += " lengthy" * 100
    frame.loc[10:19, "text"] += " the" * 400
    data = plan({}, protocol="thesis", dataset=frame).arms[0].arm.dataset
    assert data.pool + data.test == 290


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"budgte": "9"}, "no key 'budgte'. Did you mean 'budget'"),
        ({"baseline.sample": "ee"}, "no key 'baseline.sample'. Did you mean 'sampler'"),
        ({"batch": "0"}, "batch must be a count above 0"),
        ({"start": "120%"}, "start must be a count"),
        ({"seeds": "0"}, "seeds must be greater than 0"),
        ({"metric": "auc"}, "There is no metric 'auc'"),
        ({"metric": "f1_positive"}, "needs the key positive"),
        ({"budget": "100"}, r"budget \(100\) does not pay for the start \(128\)"),
        ({"metric": "f1_remainder"}, "needs a budget below the pool"),
        ({"parameters.model.cn.epochs": "1"}, "no model 'cn'. Did you mean 'cnn'"),
        ({"seeds": "100001"}, "the limit is 100,000"),
    ],
)
def test_a_wrong_key_is_named(overrides, message):
    with pytest.raises(UsageError, match=message):
        plan(overrides)


@pytest.mark.parametrize(
    ("content", "message"), [("budget = ", "is not TOML"), ("format = 4", "a newer alharness")]
)
def test_a_wrong_file_is_named(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        load_protocol(REGISTRY, write(tmp_path / "mine.toml", content))


def test_a_small_data_set_is_announced_once():
    planned = plan({}, sampler=["random", "margin"])
    arm = planned.arms[0].arm
    assert (arm.dataset.test, arm.protocol.budgets) == (90, (128, 192, 210))
    assert " ".join(planned.notices).count("is small for this protocol") == 1


def test_values_as_people_write_them(tmp_path):
    overrides = {"positive": "true", "skew": "none", "budget": np.int64(30), "score_at": "10,20%"}
    name, protocol = load_protocol(REGISTRY, "skewed", overrides)
    assert name == "skewed:budget=30,positive=true,score_at=10,20%,skew=none"
    assert (protocol.positive, protocol.skew) == ("true", None)


def test_a_path_in_a_key_stays_out_of_records(tmp_path):
    call = f"{write(tmp_path / 'f.py', 'def vary(text): return text')}:vary"
    [planned] = plan({"parameters.augmenter.function.call": call}, augmenter="function").arms
    assert tmp_path.name not in planned.arm.model_dump_json()


@pytest.mark.parametrize(("key", "values"), [("metric", ["mcc", "accuracy"]), ("seeds", [3, 2])])
def test_two_values_that_make_the_same_runs_are_refused(key, values):
    with pytest.raises(UsageError, match=f"--set gives {key} two values"):
        plan([SMALL | {key: value} for value in values])


def test_two_values_of_a_key_make_two_protocols():
    overrides = [SMALL | {"batch": batch} for batch in (6, "6", 9)]
    arms = plan(overrides).arms
    assert [each.arm.protocol.budgets for each in arms] == [(12, 18, 24, 30), (12, 21, 30)]


@pytest.mark.parametrize("name", ["f1", "cost"])
def test_a_metric_may_not_take_a_name_that_is_in_use(tmp_path, name):
    source = f"""
        import alharness

        @alharness.hookimpl
        def alharness_metrics():
            return {{{name!r}: lambda truth, probabilities: 0}}
    """
    with pytest.raises(UsageError, match="a name that alharness uses itself"):
        load_protocol(Registry([write(tmp_path / "metric.py", source)]), "quick", {"metric": name})


def test_set_in_python_takes_only_dictionaries():
    with pytest.raises(UsageError, match="set takes a dictionary"):
        bench(set=["batch=16"])
