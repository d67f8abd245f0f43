import json
import shutil
from pathlib import Path

import pytest

import alharness
from alharness import UsageError
from alharness.leaderboard.submit import source_of
from leaderboard.board import (
    bench,
    content_of,
    falsify,
    files_of,
    pack_of,
    shift,
    snapshot,
    submitted,
    verified,
)
from support import run, toy_frame, write

pytestmark = pytest.mark.usefixtures("benched")


def plugin_source(sampler):
    return {plugin.pop("kind"): plugin for plugin in content_of(pack_of(sampler))["plugins"]}


def rounds(results):
    return [record.rounds for record in results.records]


def test_a_submission_holds_the_records_their_origin_and_the_tables():
    done = run("submit", "results", "--to", "board", "--plugin", "mine.py")
    assert done.stdout.count(": added\n") == 3
    assert "The sampler longest has no source address" in done.stderr
    assert rounds(alharness.load("board")) == rounds(alharness.load("results"))
    assert plugin_source("margin")["sampler"] == {
        "name": "margin",
        "distribution": "alharness",
        "version": alharness.load("board").records[0].packages["alharness"],
        "source": None,
    }
    assert alharness.load("results").render("markdown") in Path("board/README.md").read_text()
    assert {path.suffix for path in snapshot("board")} == {".gz", ".md"}


def test_an_address_can_be_given():
    submitted()
    lines = submitted(longest="https://example.org/longest")
    assert "longest + none, logreg on toy: there already, and given its address" in lines
    submitted(longest="https://example.org/usurper")
    assert plugin_source("longest")["sampler"]["source"] == "https://example.org/longest"
    with pytest.raises(UsageError, match="Did you mean 'longest'"):
        submitted(to="other", longst="https://example.org")
    for address in ("javascript:alert(1)", "https://me:secret@example.org", "/home/me/longest"):
        with pytest.raises(UsageError, match="plain http or https address"):
            submitted(to="other", longest=address)
    assert not Path("other").exists()


@pytest.mark.parametrize(
    ("metadata", "origin", "address"),
    [
        (
            "Project-URL: Homepage, https://example.org\n"
            "Project-URL: Source Code, https://example.org/code",
            {},
            "https://example.org/code",
        ),
        ("Home-page: https://example.org/old", {}, "https://example.org/old"),
        (
            "",
            {"url": "https://me:token@example.org/me/it.git?key=1", "vcs_info": {"vcs": "git"}},
            "https://example.org/me/it.git",
        ),
        ("", {"url": "file:///home/me/it", "vcs_info": {"vcs": "git"}}, None),
        ("", {"url": "file:///home/me/it", "dir_info": {"editable": True}}, None),
    ],
)
def test_an_address_comes_from_the_package_without_secrets(monkeypatch, metadata, origin, address):
    write("site/it-1.dist-info/METADATA", f"Name: it\nVersion: 1\n{metadata}")
    write("site/it-1.dist-info/direct_url.json", json.dumps(origin))
    monkeypatch.syspath_prepend("site")
    assert source_of("it") == address
    assert source_of("not-installed") is None


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        ({"set": {"budget": 24}}, "its protocol is a changed small"),
        ({"protocol": "quick", "set": {"budget": 128, "ranked": True}}, "quick is not ranked"),
        ({"protocol": "fake/standard.toml"}, "its protocol is a changed standard"),
        ({"seeds": 4}, "it lacks seed 4"),
    ],
)
def test_other_rules_are_refused(choices, reason):
    write("fake/standard.toml", "ranked = true\nstart = 12\nbudget = 24\nseeds = 1")
    bench("trial", **choices)
    with pytest.raises(UsageError, match=reason):
        submitted("trial")
    assert not Path("board").exists()


def test_a_missing_seed_stops_everything():
    files_of("margin")[2].unlink()
    done = run("submit", "results", "--to", "board", "--plugin", "mine.py", status=2)
    assert "margin + none, logreg on toy cannot be submitted: it lacks seed 2" in done.stderr
    assert not Path("board").exists()


def test_trial_runs_in_the_same_folder_stay_behind(capsys):
    bench(set={"budget": 24}, seeds=1)
    assert len(submitted()) == 3
    assert "Refused, 1 arm: its protocol is a changed small." in capsys.readouterr().err


def test_an_entry_is_replaced_only_on_request():
    submitted()
    before = snapshot("board")
    with pytest.raises(UsageError, match="has all these runs already"):
        submitted()
    write("mine.py", Path("mine.py").read_text().replace("-len(text)", "len(text)"))
    edited = bench(sampler=["longest", "entropy"])
    with pytest.raises(UsageError, match=r"entry for longest \+ none.*differs.*--replace"):
        submitted()
    assert snapshot("board") == before
    assert "longest + none, logreg on toy: replaced" in submitted(replace=True)
    assert content_of(pack_of("longest"))["seeds"] == 5
    assert all(each in rounds(alharness.load("board")) for each in rounds(edited))
    assert verified("board").all_pass


def test_a_replacement_leaves_no_old_seed_but_takes_none_from_the_same_runs():
    bench("more", sampler=["margin", "longest"], seeds=6)
    submitted("more")
    falsify(files_of("margin") + files_of("random"), shift(1e-4))
    submitted(replace=True)
    seeds = {
        name: len(content_of(pack_of(name))["records"]) for name in ("margin", "longest", "random")
    }
    assert seeds == {"margin": 5, "longest": 6, "random": 6}


def test_a_newcomer_s_copy_of_the_baseline_is_no_conflict():
    submitted()
    before = pack_of("random").read_bytes()
    bench("theirs", sampler="entropy")
    falsify(files_of("random", "theirs"), shift(1e-4))
    assert submitted("theirs") == [
        "entropy + none, logreg on toy: added",
        "random + none, logreg on toy: there already",
    ]
    assert pack_of("random").read_bytes() == before


def test_two_submissions_never_touch_one_file():
    submitted()
    toy_frame(600, seed=1).to_csv("new.csv", index=False)
    before, changed = snapshot("board"), []
    for sampler in ("entropy", "least-confidence"):  # Each brings a baseline that the board lacks.
        bench(f"by-{sampler}", sampler=sampler, dataset="new.csv")
        shutil.copytree("board", sampler)
        submitted(f"by-{sampler}", to=sampler)
        files = {Path("board", *p.parts[1:]): content for p, content in snapshot(sampler).items()}
        changed.append({path for path in files if files[path] != before.get(path)})
    assert [len(paths) for paths in changed] == [2, 2]
    assert not changed[0] & changed[1]
    for sampler in ("entropy", "least-confidence"):
        shutil.copytree(sampler, "board", dirs_exist_ok=True)
    assert verified("board").all_pass
    assert len(alharness.load("board").records) == 6 * 5


def test_a_submitter_s_view_stays_behind():
    bench(sampler="margin", set={"metric": "mcc", "baseline.sampler": "margin"})
    assert set(alharness.load().leaderboard().query("verdict == 'baseline'").sampler) == {"margin"}
    submitted()
    board = alharness.load("board").leaderboard().query("verdict == 'baseline'")
    assert (set(board.sampler), set(board.metric)) == ({"random"}, {"f1"})
    assert verified("board").all_pass


def test_no_plugin_can_pose_as_another():
    bench("posing", sampler={"random": "longest"}, baselines=False)
    with pytest.raises(UsageError, match="its sampler longest goes by another name, random"):
        submitted("posing")
    bench("tuned", sampler={"ee": "ee:alpha=0.5"}, baselines=False)
    submitted("tuned")
    [finding] = verified("board").arms
    assert finding.faults == ["what it calls ee is the sampler ee:alpha=0.5"]


def test_a_table_is_never_split_in_two():
    submitted()
    toy_frame(600, seed=1).to_csv("toy.csv", index=False)
    bench("other-data")
    with pytest.raises(UsageError, match="logreg on toy, small differ in their data"):
        submitted("other-data", replace=True)


def test_runs_from_before_an_upgrade_keep_their_version():
    falsify(files_of("margin")[:2], lambda r: r["run"]["arm"]["sampler"].update(version="0.0.1"))
    submitted()
    assert "0.0.1" in [plugin["version"] for plugin in content_of(pack_of("margin"))["plugins"]]
    assert verified("board").all_pass


def test_an_interrupted_submission_can_be_made_again():
    submitted()
    whole = snapshot("board")
    pack_of("margin").unlink()
    assert "margin + none, logreg on toy: added" in submitted()
    assert snapshot("board") == whole


def test_nothing_of_the_user_s_is_overwritten():
    write("project/README.md", "Mine")
    shutil.copytree("results", "deep/copy")
    submitted()
    reasons = {
        "project": "overwritten",
        "deep": "results",
        "toy.csv": "file",
        "results/in": "outside",
        "board/toy": "inside a leaderboard",
    }
    for folder, reason in reasons.items():
        with pytest.raises(UsageError, match=reason):
            submitted(to=folder)
    assert Path("project/README.md").read_text() == "Mine"


def test_the_tables_can_be_made_again():
    submitted()
    whole = snapshot("board")
    write("board/README.md", Path("board/README.md").read_text().replace("| baseline", "| better"))
    assert "README.md does not match the records" in verified("board").faults[0]
    submitted("board")
    assert snapshot("board") == whole
