import re
import shutil
from pathlib import Path

import pytest

import alharness
from alharness.analysis.table import View
from alharness.records import FORMAT
from alharness.registry.discovery import Registry
from alharness.site.folder import write_site
from alharness.site.site import site_files
from alharness.store import reading
from alharness.store.files import Submission
from alharness.store.folder import Store
from browsing import table_page
from made_up import arm, curves, runs, store
from support import write

ROOT = Path(__file__).parents[2]


def files(folder):
    return dict(site_files(Registry(), Store(folder).latest(), View()))


def test_a_packed_leaderboard_gives_the_same_site_without_holding_its_picks(tmp_path, monkeypatch):
    arms = [(arm(), curves(3)), (arm("rival"), curves(3, 0.05, seed=1))]
    store(tmp_path / "loose", arms)
    for each in arms:
        submission = Submission(format=FORMAT, seeds=3, plugins=(), records=runs(*each).records)
        Store(tmp_path / "packed").save_submission(submission)
    packed = alharness.load(tmp_path / "packed")
    monkeypatch.setattr(reading, "_whole_records", lambda *_: pytest.fail("read again"))
    made = files(tmp_path / "packed")
    loose = files(tmp_path / "loose")
    assert made.pop("index.html") != loose.pop("index.html")  # Only one is a leaderboard.
    assert made == loose  # So the same records always give the same files.
    for figure in ("curves", "differences"):
        assert b"/Type3" not in made[f"toy_logreg_quick_f1/{figure}.pdf"]
        assert b"rival + none" in made[f"toy_logreg_quick_f1/{figure}.svg"]
    shutil.rmtree(tmp_path / "packed")
    assert packed.records == alharness.load(tmp_path / "loose").records


def test_the_workflows_use_no_action_that_runs_on_node_20():
    first_on_node_24 = {
        "checkout": 5,
        "setup-python": 6,
        "upload-pages-artifact": 5,
        "deploy-pages": 5,
    }
    workflows = "".join(path.read_text() for path in ROOT.glob(".github/workflows/*.yml"))
    used = re.findall(r"uses: actions/([\w-]+)@v(\d+)", workflows)
    assert len(used) == workflows.count("uses:") > 0
    assert all(int(version) >= first_on_node_24[action] for action, version in used)


@pytest.mark.filterwarnings("error")
def test_long_names_leave_room_for_the_figures(tmp_path):
    name = "a long name " * 30
    store(tmp_path, [(arm(s, dataset=name, model=name), curves(3)) for s in ("random", name)])
    assert sum(file.endswith(".pdf") for file in files(tmp_path)) == 2


def test_names_neither_escape_the_site_nor_share_a_page(tmp_path):
    store(tmp_path, [(arm(dataset=name), curves(2)) for name in ("../Toy", "toy", "新闻", "评论")])
    pages = [name for name in files(tmp_path) if name.endswith("/index.html")]
    assert len(pages) == 4
    assert all(re.fullmatch(r"[a-z0-9_-]+/index.html", name) for name in pages)


def test_a_crowded_chart_starts_with_distinct_curves_in_distinct_styles():
    others = [runs(arm(f"s{i}"), curves(3, i / 100, seed=i)) for i in range(1, 12)]
    placebo = runs(arm("s11", augmenter="repeat"), curves(3, 0.11, seed=11))
    page = table_page([runs(arm(), curves(3, -0.1)), placebo, *others])
    shown = page.featured
    assert " ".join(entry.arm.sampler.label for entry in shown) == "s11 s10 s9 s8 s7 s1 random"
    assert len({page.styles[entry].colour for entry in shown}) == 7
    assert len({style.colour for style in page.styles.values()}) == 13


def test_a_new_report_replaces_the_last_and_nothing_else(tmp_path):
    site = tmp_path / "site"
    write(site / "CNAME", "example.org")
    write_site(site, {"index.html": b"old", "gone/index.html": b"old"})
    with (site / ".alharness-files").open("a") as listed:
        listed.write("../precious\n")
    write(tmp_path / "precious", "kept")
    write_site(site, {"index.html": b"new"})
    assert sorted(path.name for path in site.glob("[!.]*")) == ["CNAME", "index.html"]
    assert (tmp_path / "precious").exists()
    with pytest.raises(alharness.UsageError, match="CNAME is not from a report"):
        write_site(site, {"index.html": b"newer", "CNAME": b""})
    assert (site / "index.html").read_text() == "new"
