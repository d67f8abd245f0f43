import shutil

import pytest

import alharness
from leaderboard.board import PLUGIN
from support import toy_frame, write


@pytest.fixture(scope="session")
def _benched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benched")
    toy_frame(600).to_csv(folder / "toy.csv", index=False)
    write(folder / "small.toml", "ranked = true\nstart = 12\nbatch = 6\nbudget = 48\nseeds = 5")
    alharness.bench(
        sampler=["margin", "longest"],
        dataset=folder / "toy.csv",
        protocol="small",
        plugin=write(folder / "mine.py", PLUGIN),
        out=folder / "results",
        jobs=1,
    )
    return folder


@pytest.fixture
def benched(_benched, tmp_path, monkeypatch):
    """A working folder with mine.py, toy.csv and three arms of a small ranked protocol."""
    shutil.copytree(_benched, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
