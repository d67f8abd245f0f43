import gzip
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alharness
from alharness.errors import AlharnessError
from alharness.records import Grouping
from alharness.store.files import Submission
from alharness.store.folder import Store
from made_up import arm, record

FIXTURES = Path(__file__).parents[1] / "fixtures"


@given(
    name=st.text(st.characters(codec="utf-8"), min_size=1),
    seed=st.integers(0, 10**6),
    curve=st.lists(st.floats(0, 1), min_size=3, max_size=3),
)
def test_a_record_comes_back_as_it_was_stored(tmp_path_factory, name, seed, curve):
    store = Store(tmp_path_factory.mktemp("results"))
    stored = record(arm(name), seed, curve)
    store.save_record(stored)
    assert store.record(stored.run) == stored
    assert store.latest()[0].records == [stored]
    assert store.path(stored.run).resolve().is_relative_to(store.folder.resolve())


def test_tables_show_the_version_that_was_last_asked_for(tmp_path):
    store, old, new = Store(tmp_path), arm(code="old"), arm(code="new")
    for version in (old, new):
        store.save_record(record(version))
    for version in (old, new, old):
        store.mark_asked([(version, 1)])
        assert [runs.arm for runs in store.latest()] == [version]


def cut_a_round(text):
    content = json.loads(text)
    return json.dumps(content | {"rounds": content["rounds"][:-1]})


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: "",
        lambda text: "[]",
        lambda text: text.replace('"f1":0.5', '"f1":5'),
        lambda text: text.replace('"f1":0.5,', ""),
        cut_a_round,
    ],
)
def test_a_damaged_record_is_named_and_shown_as_missing(tmp_path, capsys, damage):
    store, stored = Store(tmp_path), record(arm())
    store.mark_asked([(arm(), 1)])
    store.save_record(stored)
    path = store.path(stored.run)
    path.write_text(damage(path.read_text()))
    assert store.record(stored.run) is None
    assert store.latest()[0].missing_seeds == [0]
    assert capsys.readouterr().err.count(f"{path} is damaged") == 2


def test_a_newer_format_gets_a_clear_message(tmp_path):
    (tmp_path / "seed-0.json").write_text('{"format": 4, "anything": "else"}')
    with pytest.raises(alharness.UsageError, match=r"has format 4.*upgrade"):
        alharness.load(tmp_path)


def test_format_1_opens_whole():
    """The fixture is never remade: every later release must open it."""
    [path] = (FIXTURES / "format-1").rglob("seed-0.json")
    stored = json.loads(path.read_text())
    results = alharness.load(FIXTURES / "format-1")
    scores = results.scores()
    assert scores.f1.tolist() == [r["evaluations"][0]["scores"]["f1"] for r in stored["rounds"]]
    assert scores.picked.tolist() == [" ".join(map(str, r["picked"])) for r in stored["rounds"]]
    assert "ee:alpha=0.5 + plsda" in results.render()


@pytest.mark.parametrize("edit", [(b'"f1":0.', b'"f1":7.'), (b'"picked":[0,', b'"picked":[')])
def test_an_edited_submission_is_noticed_though_tables_skip_its_picks(tmp_path, capsys, edit):
    def submitted(of):
        records = [record(of)]
        return store.save_submission(Submission(format=2, seeds=1, plugins=(), records=records))

    store = Store(tmp_path)
    _, path = submitted(arm()), submitted(arm("edited"))
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(*edit)))
    if b"f1" in edit[0]:
        assert [runs.arm for runs in store.latest()] == [arm()]
        assert "a score outside 0 to 1" in capsys.readouterr().err
    else:
        with pytest.raises(AlharnessError, match="its picks do not match its labels"):
            [runs.records[0] for runs in store.latest()]


@pytest.mark.parametrize("folder", ["records", "board"])
def test_format_2_opens_with_the_figures_and_verdicts_that_it_had(folder):
    """Release 0.3.0 wrote the fixture, which is never remade."""
    results = alharness.load(FIXTURES / "format-2" / folder)
    had = pd.read_csv(FIXTURES / "format-2" / "table.csv")
    has = pd.read_csv(io.StringIO(results.render("csv")))
    pd.testing.assert_frame_equal(has[had.columns], had)
    assert {(each.format, each.run.arm.dataset.grouping) for each in results.records} == {(3, None)}


def test_what_format_3_adds_enters_no_identity():
    added = {"grouping": Grouping(column="thread"), "texts": "0a1b 2c3d"}
    newer = arm().model_copy(update={"dataset": arm().dataset.model_copy(update=added)})
    assert newer.identity == arm().identity


def test_a_record_is_read_once_for_its_inputs_and_itself(tmp_path):
    store, stored = Store(tmp_path), record(arm())
    store.save_record(stored)
    assert not list(store.inputs(arm()))
    store.path(stored.run).unlink()
    assert store.record(stored.run) == stored
