"""When stored runs count as made, and when they are made anew."""

import os
import shutil
from pathlib import Path

import pytest

import alharness
import alharness_plugins
from support import SMALL, SMALL_ARGUMENTS, run, sampler_file, write

pytestmark = pytest.mark.usefixtures("here")


def picks(capsys, plugin="mine.py", **choices):
    """What the sampler `mine` picked, and how many runs were found stored."""
    given = {"sampler": "mine", "dataset": "toy.csv", "set": SMALL, "baselines": False, "jobs": 1}
    results = alharness.bench(plugin=plugin, **given | choices)
    said = capsys.readouterr().err
    return results.scores().picked.tolist(), "stored already" in said


def test_a_comment_in_every_source_file_of_a_wheel_reruns_nothing_and_verifies():
    installed = Path("env", "site-packages").resolve()
    for package in (alharness, alharness_plugins):
        source = Path(package.__file__).parent
        shutil.copytree(source, installed / source.name, ignore=shutil.ignore_patterns("*.pyc"))
    env = os.environ | {"PYTHONPATH": str(installed)}
    bench = ["bench", *SMALL_ARGUMENTS, "--sampler", "ee", "--augmenter", "plsda", "--jobs", "1"]
    run(*bench, env=env)
    for path in installed.rglob("*.py"):
        path.write_text(path.read_text("utf-8") + "# A comment.\n", "utf-8")
    assert "8 runs, of which 8 stored already" in run(*bench, env=env).stderr
    assert "4 verified" in run("verify", "results", env=env).stdout


def test_an_edited_plugin_gets_no_old_result_even_under_one_version(capsys):
    def edit(step):
        sampler_file("mine.py", f"return np.arange(query.n) * {step}")
        source = Path("mine.py").read_text()
        write("mine.py", source.replace('"My sampler."', '"My sampler."\n    version = 1'))

    edit(1)
    before, _ = picks(capsys)
    edit(2)
    after, was_stored = picks(capsys, seeds=3)
    assert not was_stored
    assert after[:8] != before
    assert len(alharness.load().records) == 3


def test_an_edited_word_list_makes_the_runs_anew_and_undoing_brings_them_back(capsys):
    body = "return np.argsort([WORD not in text for text in query.pool.texts])[: query.n]"
    head = "import pathlib\nWORD = pathlib.Path(__file__).with_name('word.txt').read_text()"
    sampler_file("mine.py", body, head=head)
    write("word.txt", "soup")
    soup, _ = picks(capsys)
    write("word.txt", "train")
    train, was_stored = picks(capsys)
    assert not was_stored
    assert train != soup
    write("word.txt", "soup")
    assert picks(capsys) == (soup, True)
    assert not any(str(Path.cwd()) in path.read_text() for path in Path("results").rglob("*.json"))


@pytest.mark.parametrize("where", ["__init__", "select"])
def test_what_a_wrapper_makes_counts_toward_its_identity(capsys, where):
    made = 'alharness.make("sampler", "inner")'
    source = f"""
        import alharness

        class Wrapper:
            def __init__(self):
                self.inner = {made if where == "__init__" else None}

            def select(self, query):
                return (self.inner or {made}).select(query)

        @alharness.hookimpl
        def alharness_samplers():
            return {{"mine": Wrapper}}
    """
    plugins = [write("wrapper.py", source), "inner.py"]
    sampler_file("inner.py", "return np.arange(query.n)", "inner")
    before, _ = picks(capsys, plugins)
    assert picks(capsys, plugins) == (before, True)
    sampler_file("inner.py", "return 1 + np.arange(query.n)", "inner")
    after, was_stored = picks(capsys, plugins)
    assert not was_stored
    assert after != before


def test_a_metric_is_stored_only_where_the_protocol_names_it():
    source = """
        import alharness

        def sureness(truth, probabilities):
            "The mean probability of the true class."
            return probabilities[range(len(truth)), truth].mean()

        @alharness.hookimpl
        def alharness_metrics():
            return {"sureness": sureness}
    """
    plugin = ["--plugin", write("metric.py", source)]
    done = run("bench", *SMALL_ARGUMENTS, *plugin, "--set", "metric=sureness", "--jobs", "1")
    assert ": sureness\n" in done.stdout
    assert alharness.load().scores().sureness.between(1 / 3, 1).all()
    assert ": MCC\n" in alharness.load().render(metric="mcc")
    run("verify", "results", *plugin)


JUDGE = """
    import pathlib

    import alharness
    from alharness_plugins.models.logreg import LogReg

    def luck(truth, probabilities):
        return float(pathlib.Path("metric.txt").read_text()) + 0.0

    class Tuned(LogReg):
        version = 1

        def prepare(self, pool_texts):
            pathlib.Path("model.txt").read_text()
            super().prepare(pool_texts)

    @alharness.hookimpl
    def alharness_metrics():
        return {"luck": luck}

    @alharness.hookimpl
    def alharness_models():
        return {"tuned": Tuned}
"""


@pytest.mark.parametrize("edited", ["judge.py", "metric.txt", "model.txt"])
def test_arms_from_before_and_after_an_edit_to_a_metric_or_model_share_no_table(capsys, edited):
    write("judge.py", JUDGE)
    for name in ("metric.txt", "model.txt"):
        write(name, "0.0")
    shared = {"set": SMALL | {"metric": "luck"}, "model": "tuned", "baselines": True}
    picks(capsys, "judge.py", sampler="margin", **shared)
    write(edited, Path(edited).read_text().replace("0.0", "0.25"))
    assert not picks(capsys, "judge.py", sampler="entropy", **shared)[1]
    tables = alharness.load().leaderboard().groupby(["protocol", "model"]).sampler
    assert sorted(map(sorted, tables.unique())) == [["entropy", "random"], ["margin"]]


def test_a_file_that_is_edited_between_two_seeds_fails_the_later_one(capsys):
    body = """
        step = int(open("step.txt").read())
        if query.round == 3:
            subprocess.run([sys.executable, "-c", "open('step.txt', 'w').write('2 ')"])
        return np.arange(query.n) * step
    """
    sampler_file("mine.py", body, head="import subprocess, sys")
    write("step.txt", "1")
    with pytest.raises(alharness.RunsFailedError, match=r"1 run of 2 failed.\n./step.txt changed"):
        picks(capsys)


def test_a_plugin_s_own_cache_is_no_edit(capsys):
    body = """
        try:
            open("cache.txt").read()
        except FileNotFoundError:
            pathlib.Path("cache.tmp").write_text("kept")
            pathlib.Path("cache.tmp").replace("cache.txt")
        return np.arange(query.n)
    """
    sampler_file("mine.py", body, head="import pathlib")
    before, _ = picks(capsys)
    assert picks(capsys) == (before, True)
