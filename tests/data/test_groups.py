"""Texts that belong together lie on one side of every split."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alharness
from alharness.data.twins import near_twins
from alharness.study import datasets
from support import SMALL, SMALL_ARGUMENTS, plan, run, toy_frame


def made_up_words(rng, size):
    return ["".join(letters) for letters in rng.choice(list("abcdefghijkl"), (size, 3))]


def tickets(texts=600, repeats=4):
    """Random labels, which only a model that has seen the same ticket can know."""
    rng = np.random.default_rng(0)
    rows = [(" ".join(made_up_words(rng, 5)), rng.choice(["a", "b"])) for _ in range(texts)]
    return pd.DataFrame(
        {"text": f"{text} (ticket {rng.integers(10**6):06})", "label": label}
        for text, label in rows * repeats
    )


def threads(sizes=(4,) * 400, labels=("a", "b"), shares=None):
    """Each thread has a random label, and a topic that its different messages share."""
    rng = np.random.default_rng(0)
    rows = []
    for thread, size in enumerate(sizes):
        topic, label = made_up_words(rng, 3), rng.choice(labels, p=shares)
        own_words = map(str.__add__, made_up_words(rng, size), made_up_words(rng, size))
        rows += [(" ".join([*topic, own]), label, thread) for own in own_words]
    return pd.DataFrame(rows, columns=["text", "label", "thread_id"])


def planned(frame, overrides=SMALL, **options):
    made = plan(overrides, dataset=frame, **options)
    return made.arms[0], " ".join(made.notices)


@pytest.mark.parametrize(
    "twin",
    [
        "My order 77 is late, see www.shop.example or write to bo@mail.example",
        "RE: Fwd: my order #A-1234b is late. See https://x.example/a?b or write to @shop_help",
        "RT @ann: My order ١٢٣ is late – see http://t.example or write to ann@x.example!",
        "My order\nis late see or write to",
    ],
)
def test_near_twins_may_differ_in_numbers_addresses_handles_and_a_leading_reply(twin):
    first = "My order 12 is late, see https://shop.example/12 or write to ann@mail.example"
    assert near_twins(["other", first, twin]).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "pair",
    [
        ("10/10", "0/10"),
        ("re-run it", "run it"),
        ("rtf file", "file"),
        ("订单1已发货", "订单2已取消"),
    ],
)
def test_other_texts_are_no_near_twins(pair):
    assert near_twins(pair).tolist() == [0, 1]


@given(st.lists(st.text("re: t0@\n\x00é", max_size=8), max_size=6))
def test_whether_two_texts_are_twins_does_not_depend_on_their_neighbours(texts):
    for position, first in enumerate(near_twins(texts)):
        alone = [at for at in range(position) if near_twins([texts[at], texts[position]])[1] == 0]
        assert first == min(alone, default=position)


@pytest.mark.parametrize("frame", [tickets(), threads()], ids=["tickets", "threads"])
def test_random_labels_that_repeat_within_groups_cannot_be_learned(frame, tmp_path):
    results = alharness.bench(dataset=frame, sampler="coreset", out=tmp_path, jobs=1)
    assert results.scores().query("labels == 512").f1.mean() == pytest.approx(0.5, abs=0.06)
    assert "better" not in set(results.leaderboard().verdict)


@pytest.mark.parametrize(
    "overrides", [{}, {"split": "fixed"}, {"skew": 3, "test_positives": 20}, {"pool": 100}]
)
def test_no_group_is_divided_and_every_seed_has_the_same_sizes(overrides):
    sizes = np.random.default_rng(1).zipf(1.7, 300).clip(max=40)
    frame = threads(sizes, ["a", "b", "c"], [0.6, 0.25, 0.15])
    frame.loc[::7, "label"] = "c"
    arm, notice = planned(frame, SMALL | overrides | {"seeds": 30})
    assert "by 'thread_id' and near twins" in notice
    thread_of = dict(zip(frame.text, frame.thread_id, strict=True))
    for split in map(arm.splitter.split, range(30)):
        pool, test = ({thread_of[text] for text in part.texts} for part in (split.pool, split.test))
        assert not pool & test
        assert (len(split.pool), len(split.test)) == (arm.arm.dataset.pool, arm.arm.dataset.test)
    if not overrides:
        assert arm.arm.dataset.pool + arm.arm.dataset.test > 0.8 * len(frame)


def test_a_small_test_set_of_ample_data_comes_from_many_groups():
    frame = threads([100] * 60)
    split = planned(frame, SMALL | {"pool": 300, "test": 100})[0].splitter.split(0)
    assert frame[frame.text.isin(split.test.texts)].thread_id.nunique() >= 12


def test_a_template_that_is_most_of_a_class_stays_in_the_pool():
    replies = pd.DataFrame(
        {"text": f"Out of office until day {n}", "label": "auto"} for n in range(90)
    )
    arm, _ = planned(pd.concat([toy_frame(), replies]))
    for split in map(arm.splitter.split, range(2)):
        assert sum("office" in text for text in split.pool.texts) > 80
        assert not any("office" in text for text in split.test.texts)


def test_texts_that_are_all_one_template_are_refused_with_the_reason():
    frame = pd.DataFrame({"text": f"Error code {n}", "label": n % 2} for n in range(300))
    with pytest.raises(alharness.UsageError, match=r"differ only in numbers.*column named split"):
        planned(frame)


def test_one_thanks_does_not_chain_authors_and_no_text_is_dropped():
    frame = threads()
    spellings = ["thanks" + "!" * (thread % 9) for thread in range(400)]
    thanks = pd.DataFrame({"text": spellings, "label": "a", "thread_id": range(400)})
    arm, notice = planned(pd.concat([frame, thanks]))
    assert "400, with 1,601 texts" in notice
    assert len(arm.splitter.usable) == 1601


def test_near_twins_join_the_threads_that_they_stand_in():
    frame = threads()
    frame.loc[[0, 4, 5, 8], "text"] = ["see 1", "see 2", "call 3", "call 4"]
    assert "398, with 1,600 texts" in planned(frame)[1]


def test_the_order_of_the_rows_changes_nothing():
    frame = threads()
    frame = pd.concat([frame, frame[:50].assign(thread_id=range(100, 150))])
    assert planned(frame)[0].arm == planned(frame[::-1])[0].arm


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (threads([50] * 8), "too few or too large"),
        (threads([300, *[2] * 100]), "the largest with 60%"),
        (threads([10] * 40).assign(label=lambda rows: rows.thread_id), "mostly in a single group"),
    ],
)
def test_a_column_that_cannot_split_fairly_is_passed_over_or_if_named_is_an_error(frame, reason):
    arm, notice = planned(frame)
    assert "not grouped by 'thread_id'" in notice
    assert reason in notice
    assert arm.arm.dataset.grouping is None
    with pytest.raises(alharness.UsageError, match=reason):
        planned(frame, group_column="thread_id")


def test_only_groups_change_a_fingerprint():
    frame = threads()
    plain = planned(frame.drop(columns="thread_id"))[0].arm.dataset
    assert planned(frame, group_column="none")[0].arm.dataset.content == plain.content
    assert planned(frame)[0].arm.dataset.fingerprint != plain.fingerprint


def test_a_file_s_own_split_and_a_named_data_set_stay_as_published():
    frame = threads()
    arm, notice = planned(frame.assign(split=["train", "test"] * 800))
    assert arm.arm.dataset.grouping is None
    assert "its own split is kept" in notice

    class Published:
        def load(self):
            return tickets().assign(author=[*range(1200)] * 2)

    class Grouped:
        def load(self):
            return threads().rename(columns={"thread_id": "group"})

    assert planned(Published)[0].arm.dataset.grouping is None
    assert planned(Grouped)[0].arm.dataset.grouping.column == "group"


def test_records_replay_with_the_groups_that_they_had(here, monkeypatch):
    pd.concat([threads(), tickets(50)]).rename(columns={"thread_id": "case"}).to_csv("toy.csv")
    run("bench", *SMALL_ARGUMENTS, "--group-column=case", "--jobs=1")
    assert "by 'case' and near twins" in run("data", "toy.csv", "--group-column=case").stdout
    with monkeypatch.context() as before_groups:
        before_groups.setattr(datasets, "grouped", lambda corpus, **_: corpus)
        alharness.bench(dataset="toy.csv", set=SMALL, jobs=1)
    groupings = [runs.arm.dataset.grouping for runs in alharness.load().arms]
    assert sorted(str(grouping and grouping.column) for grouping in groupings) == ["None", "case"]
    run("verify", "results", "--all", "--jobs=1")
    run("report", "results", "--out=site")
    assert any("--group-column case" in page.read_text() for page in Path("site").rglob("*.html"))
