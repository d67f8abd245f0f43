import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

import alharness
from alharness.scaffold import EXAMPLES, scaffold
from alharness.testing import assert_conforms
from support import SMALL_ARGUMENTS, timeless

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("kind", EXAMPLES)
def test_each_example_conforms(tmp_path, kind):
    scaffold(f"my-{kind}", kind, tmp_path)
    assert_conforms(tmp_path / f"my-{kind}" / "src" / f"alharness_my_{kind}" / "__init__.py")


@pytest.mark.parametrize(
    ("name", "message"), [("../up", "letters, digits"), ("margin", "already"), ("taken", "exists")]
)
def test_a_name_that_cannot_be_used_is_refused(tmp_path, name, message):
    (tmp_path / "taken").mkdir()
    with pytest.raises(alharness.UsageError, match=message):
        scaffold(name, "sampler", tmp_path)


def test_scaffold_install_check_bench_edit_and_bench_again(here):
    # A new environment that sees this one's packages, so that nothing is downloaded.
    venv.create("env")
    [packages] = Path("env").glob("lib/*/site-packages")
    parent = sysconfig.get_path("purelib")
    (packages / "parent.pth").write_text(f"import site; site.addsitedir({parent!r})")

    def python(*arguments):
        done = subprocess.run(["env/bin/python", "-m", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python("alharness", "plugin", "new", "wordy")
    python("pip", "install", "--no-build-isolation", "--no-index", "-e", "./wordy")
    assert "--sampler, from alharness-wordy 0.1.0\n  wordy " in python("alharness", "list")
    assert python("alharness", "plugin", "check", "alharness_wordy").endswith(" 0 failed\n")
    assert "1 passed" in python("pytest", "wordy")

    def picks():
        rivals = ["--sampler", "wordy", "--sampler", "margin", "--jobs", "2"]
        assert "wordy + none" in python("alharness", "bench", *SMALL_ARGUMENTS, *rivals)
        return timeless(alharness.load()).groupby("sampler").picked.sum()

    before = picks()
    source = Path("wordy/src/alharness_wordy/__init__.py")
    assert len(source.read_text().splitlines()) <= 20
    source.write_text(source.read_text().replace("argsort(-(", "argsort(("))
    after = picks()
    assert (after == before).to_dict() == {"margin": True, "random": True, "wordy": False}
    assert len(list(Path("results").rglob("*.json"))) == 8
    origins = {record.run.arm.sampler.distribution for record in alharness.load().records}
    assert origins == {"alharness", "alharness-wordy"}


def test_the_wheel_holds_every_file_of_both_packages(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    expected = {
        path.relative_to(ROOT / folder).as_posix()
        for folder in ("harness", "plugins")
        for path in (ROOT / folder).rglob("*.*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "alharness/py.typed" in expected
    assert expected <= set(zipfile.ZipFile(wheel).namelist())
