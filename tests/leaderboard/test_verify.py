import gzip
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import alharness
from alharness.leaderboard.verifying.inspection import inspect_files
from alharness.leaderboard.verifying.replay import sample
from alharness.records import Record
from alharness.registry.discovery import Registry
from alharness.store.files import Submission
from alharness.store.folder import Store
from alharness_plugins.samplers.ee import ExplorationExploitation
from leaderboard.board import (
    PLUGIN,
    bench,
    falsify,
    files_of,
    outcomes,
    pack_of,
    said,
    shift,
    submitted,
    verified,
)
from support import run, sampler_file, toy_frame, write

pytestmark = pytest.mark.usefixtures("benched")


def forge(sampler, change, out="forged"):
    """As one would who knows the format: files and fingerprints stay consistent."""
    for path in files_of(sampler):
        falsify([path], change)
        falsify([path], lambda record: record["run"]["arm"].update(edition=""))
        Store(out).save_record(Record.model_validate_json(path.read_bytes()))
    return out


def test_honest_runs_pass_from_the_command_line():
    submitted()
    sampled = run("verify", "board", "--plugin", "mine.py").stdout
    assert sampled.endswith("3 arms: 3 verified.\n")
    assert sampled.count(" 7 of 35 ") == 3
    assert run("verify", "results", "--all", "--plugin", "mine.py").stdout.count("35 of 35") == 3


def test_a_missing_plugin_is_not_verified():
    printed = " ".join(run("verify", "results", status=1).stdout.split())
    assert "longest is not installed (name its file with --plugin)" in printed
    assert printed.endswith("3 arms: 2 verified, 1 not verified.")


def test_an_edited_plugin_is_not_verified():
    write("mine.py", Path("mine.py").read_text() + "# edited")
    findings = verified()
    assert outcomes(findings)["longest"] == "not verified"
    assert "longest here is not the code that ran" in said(findings)


def test_another_version_of_a_plugin_is_named_and_not_verified():
    def older(record):
        was = {"version": "0.0.1", "declared_version": "0", "fingerprint": "older"}
        record["run"]["arm"]["sampler"] |= was

    findings = verified(forge("margin", older))
    assert outcomes(findings) == {"margin": "not verified"}
    assert "it ran with 0 (from alharness 0.0.1)" in said(findings)


def test_missing_or_other_data_is_not_verified():
    Path("data").mkdir()
    shutil.move("toy.csv", "data/renamed.csv")
    assert "the data set toy is not here" in said(verified())
    toy_frame(600, seed=1).to_csv("toy.csv", index=False)
    findings = verified()
    assert set(outcomes(findings).values()) == {"not verified"}
    assert "toy is not the data that it ran on" in said(findings)
    assert verified(dataset=["data/renamed.csv"]).all_pass


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("runs", "change", "reason"),
    [
        (slice(None), shift(0.02), "over the arm, its f1 is on average 0.0200 above"),
        (slice(None), shift(0.001), "over the arm, its f1 is on average 0.0010 above"),
        (slice(None), shift(-0.02), "0.0200 below"),
        (slice(3, 4), shift(0.02), "in seed 3, its f1 is on average 0.0200 above"),
        (
            slice(None),
            shift(0.02, slice(-1, None)),
            "in round 6, its f1 is on average 0.0200 above",
        ),
    ],
)
def test_any_sample_finds_shifted_scores(runs, change, reason, seed):
    falsify(files_of("margin")[runs], change)
    findings = verified(files_of("margin")[0].parent, seed=seed)
    assert outcomes(findings) == {"margin": "failed"}
    assert reason in said(findings)


def test_a_full_replay_finds_one_raised_score():
    falsify(files_of("margin")[1:2], shift(0.02, slice(2, 3)))
    assert "in round 2 of seed 1, its f1 is 0.0200 above" in said(verified(every_round=True))


def test_one_sampler_s_runs_do_not_pass_for_another_s():
    margin = alharness.load(files_of("margin")[0].parent).records[0].run.arm.sampler
    findings = verified(
        forge("longest", lambda record: record["run"]["arm"].update(sampler=margin.model_dump()))
    )
    assert outcomes(findings) == {"margin": "failed"}
    assert "of its picks" in said(findings)


def test_a_lucky_seed_does_not_pass_for_another():
    paths = files_of("margin")
    paths[1].write_text(paths[0].read_text().replace('"seed":0', '"seed":1'))
    assert "seed 1 takes a text twice, or one from outside the pool" in said(verified())


def test_a_chosen_start_does_not_pass_for_a_random_one():
    bench("started", first="longest", sampler="margin", baselines=False)
    assert verified("started").all_pass
    for path in Path("started").rglob("seed-*.json"):
        falsify([path], lambda record: record["run"]["arm"].update(first=None))
        Store("forged").save_record(Record.model_validate_json(path.read_bytes()))
    assert "seed 0 does not have that seed's starting set" in said(verified("forged"))


def test_a_random_start_does_not_pass_for_a_chosen_one():
    longest = alharness.load(files_of("longest")[0].parent).records[0].run.arm.sampler
    forged = forge("margin", lambda r: r["run"]["arm"].update(first=longest.model_dump()))
    findings = verified(forged)
    assert outcomes(findings) == {"margin": "failed"}
    assert "the replay makes only" in said(findings)


def pick(text):
    return lambda record: record["rounds"][3]["picked"].__setitem__(0, text(record))


def fewer_budgets(record):
    record["run"]["arm"]["protocol"]["budgets"] = [12, 48]


def hidden_collapse(record):
    shift(1e-6, slice(1, 2))(record)
    record["rounds"][1]["evaluations"][0]["collapsed"] = True


def invented_metric(record):
    for round_ in record["rounds"]:
        round_["evaluations"][0]["scores"]["f1_positive"] = 0.99


def free_labels(record):
    for round_ in record["rounds"][:-1]:
        round_["cost"] -= 6


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (pick(lambda record: record["rounds"][0]["picked"][0]), "takes a text twice"),
        (pick(lambda record: 10**30), "outside the pool, in round 3"),
        (lambda record: record["rounds"][0].update(augmented=3), "trained on other rows"),
        (lambda record: record["rounds"][1]["evaluations"][0].update(collapsed=True), "collapsed"),
        (lambda record: record["rounds"][0]["picked"].reverse(), "that seed's starting set"),
        (lambda record: record["rounds"][1].update(extra=3), "whether its augmenter added"),
        (lambda record: record["run"]["arm"]["dataset"].update(texts="0 1"), "its sketch"),
        (hidden_collapse, "collapsed"),
        (invented_metric, "do not both score f1_positive"),
        (free_labels, "misstates its cost"),
        (lambda record: record["rounds"][2].update(evaluations=[]), "lacks a score"),
        (lambda record: record.update(ending="pool"), "does not end at the budget"),
        (lambda record: record["rounds"][0].update(train_size=99), "trained on other rows"),
        (lambda record: record["run"]["arm"]["protocol"]["settings"].update(batch=3), "settings"),
        (fewer_budgets, "budgets are not"),
    ],
)
def test_cooked_books_fail(change, reason):
    findings = verified(forge("margin", change))
    assert outcomes(findings) == {"margin": "failed"}
    assert reason in said(findings)


def each_record(change):
    return lambda path: falsify([path], lambda pack: list(map(change, pack["records"])))


def repeat_a_seed(pack):
    pack["records"].append(pack["records"][2])


def last_record(change):
    return lambda path: falsify([path], lambda pack: change(pack["records"][-1]))


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda path: falsify([path], lambda pack: pack["records"].pop()), "it lacks seed 4"),
        (lambda path: falsify([path], repeat_a_seed), "it has seed 2 more than once"),
        (last_record(lambda r: r["run"].update(seed=3)), "it lacks seed 4"),
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "(it is not whole JSON)"),
        (lambda path: path.write_bytes(gzip.compress(b"[" * 5000)), "is damaged"),
        (lambda path: path.write_bytes(gzip.compress(bytes(2**28 + 2**20), 1)), "unpacks to more"),
        (lambda path: falsify([path], lambda pack: pack.update(plugins=[])), "names other plugins"),
        (each_record(lambda r: r["run"]["arm"].update(loop=0)), "fingerprints"),
        (last_record(lambda r: r["run"]["arm"]["dataset"].update(test=9)), "disagree"),
        (each_record(lambda r: r["run"]["arm"]["protocol"].update(metrics=["mcc"])), "its metrics"),
        (lambda path: shutil.copytree(path.parents[1], "board/copy/small"), " repeats board/"),
        (lambda path: shutil.copy(path, path.with_name("runs-2.json.gz")), "one of 2 versions"),
        (lambda path: shutil.move(path.parent, "board"), "belongs in board/toy/small"),
        (each_record(fewer_budgets), "state different rules"),
        (lambda path: shutil.copytree("results", "board", dirs_exist_ok=True), "is no submission"),
        (lambda path: shutil.rmtree(path.parent), "README.md does not match"),
    ],
)
def test_a_damaged_leaderboard_fails(damage, reason):
    submitted()
    damage(pack_of("margin"))
    findings = inspect_files(Registry(["mine.py"]), ["board"])
    assert not findings.all_pass
    assert reason in said(findings)


def test_an_unranked_arm_put_in_by_hand_fails():
    records = bench("trial", set={"budget": 24}).records
    Store("board").save_submission(Submission(format=2, seeds=5, plugins=(), records=records))
    assert "its protocol is a changed small" in said(verified("board"))


def test_code_that_a_record_names_runs_only_when_trusted():
    source = """
        open("ran", "w").close()
        def vary(text):
            return text.upper()
    """
    choice = f"function:call={write('theirs.py', source)}:vary"
    bench("risky", augmenter=choice, baselines=False, seeds=1)
    Path("ran").unlink()
    assert f"--trust with the choice: {choice}" in " ".join(
        run("verify", "risky", status=1).stdout.split()
    )
    assert not Path("ran").exists()
    run("verify", "risky", "--trust", choice)
    assert Path("ran").exists()


@pytest.mark.parametrize(
    "encoder", ["bert-base-uncased", "someone/model", "http://127.0.0.1:9/model", "results"]
)
def test_a_model_that_a_record_names_is_not_fetched(encoder):
    def name_it(record):
        record["run"]["arm"]["model"] |= {"name": "sentence", "parameters": {"encoder": encoder}}

    findings = verified(forge("margin", name_it))
    assert outcomes(findings) == {"margin": "not verified"}
    assert "the parameter encoder of the model sentence may name code" in said(findings)


def test_a_plugin_that_keeps_state_passes_by_a_full_replay():
    body = """
        self.calls = getattr(self, "calls", 0) + 1
        return np.arange(query.n) + 10 * self.calls
    """
    plugins = ["mine.py", sampler_file("counting.py", body)]
    bench("stateful", sampler="mine", plugin=plugins, baselines=False)
    [finding] = verified("stateful", plugins).arms
    assert (finding.outcome, finding.agreement.rounds_scored) == ("verified", 35)


CLASSES = """
    import numpy as np

    class Shortest:
        def __init__(self, skip: int = 0):
            self.skip = skip

        def select(self, query):
            order = np.argsort([len(text) for text in query.pool.texts], kind="stable")
            return order[self.skip : self.skip + query.n]

    class Versioned(Shortest):
        version = 1
"""
HOOK = """
    import alharness

    @alharness.hookimpl
    def alharness_samplers():
        return {"shortest": Shortest, "versioned": Versioned}
"""


@pytest.mark.parametrize("hook", ["", HOOK], ids=["no hook", "hook"])
def test_an_arm_that_ran_as_an_object_is_verified_with_its_class_s_file(hook):
    write("objects.py", CLASSES + hook)
    script = """
        import alharness
        from objects import Shortest, Versioned

        samplers = [Shortest(skip=2), Versioned(skip=1), Shortest]
        rules = {"dataset": "toy.csv", "protocol": "small.toml", "seeds": 1, "baselines": False}
        alharness.bench(sampler=samplers, out="objects", jobs=1, **rules)
    """
    subprocess.run([sys.executable, write("script.py", script)], check=True)
    printed = run("verify", "objects", "--plugin", "objects.py", "--jobs", "1").stdout
    assert printed.endswith("3 arms: 3 verified.\n")
    assert "what it calls" not in printed
    assert "or defines a class of that name" in said(verified("objects"))


def test_a_record_cannot_name_a_class_that_a_plugin_only_imports():
    write("imports.py", "from alharness_plugins.samplers.margin import Margin\n" + PLUGIN)

    def rename(record):
        record["run"]["arm"]["sampler"]["name"] = "Margin"

    findings = verified(forge("margin", rename), ["imports.py"])
    assert "the sampler Margin is not installed" in said(findings)


@pytest.mark.parametrize("trusted", [(), ("none", "logreg")])
@pytest.mark.parametrize(
    ("role", "flag"), [("augmenter", "is_placebo"), ("model", "ignores_weights")]
)
def test_an_altered_flag_is_named_even_in_a_trusted_plugin(role, flag, trusted):
    def flip(record):
        record["run"]["arm"][role][flag] ^= True

    findings = verified(forge("margin", flip), trusted=trusted)
    assert outcomes(findings) == {"margin": "not verified"}
    assert re.search(f"has {flag}=\\w+, and the record says otherwise", said(findings))


def test_a_reworded_readme_passes_unless_a_figure_or_verdict_is_false(capsys):
    submitted()
    readme = Path("board/README.md")
    reworded = readme.read_text().replace("Each arm is", "An arm is").replace("| AULC", "| area")
    reworded = reworded.replace("### logreg on", "### With logreg on").replace("+ none", "alone")
    figure = re.findall(r"\| (0\.\d{3}) \|", reworded)[-1]

    def passes(text):
        readme.write_text(text)
        return inspect_files(Registry(["mine.py"]), ["board"]).all_pass

    assert passes(reworded)
    assert "is not as this release would write it" in capsys.readouterr().err
    assert not passes(reworded.replace(f"| {figure} |", "| 0.999 |"))
    assert not passes(reworded.replace("| no evidence |", "| Better |"))


def test_a_replay_that_crashes_is_not_verified():
    body = "Path('needed').read_text(); return np.arange(query.n)"
    plugins = ["mine.py", sampler_file("needy.py", body, head="from pathlib import Path")]
    Path("needed").touch()
    bench("needy", sampler="mine", plugin=plugins, baselines=False, seeds=1)
    Path("needed").unlink()
    findings = verified("needy", plugins)
    assert outcomes(findings) == {"mine": "not verified"}
    assert "its replay failed (FileNotFoundError" in said(findings)


def test_parameters_objects_restarts_and_unscored_rounds_replay():
    samplers = {"a": "ee:alpha=0.5,lsa=labelled", "b": ExplorationExploitation(explore=0.25)}
    rules = {"score_at": [24, 40], "restarts": 2, "metric": "f1_remainder"}
    bench("varied", sampler=samplers, augmenter="eda:n=2", baselines=False, seeds=2, set=rules)
    findings = verified("varied")
    assert findings.all_pass
    assert "what it calls b is the sampler ee:explore=0.25" in said(findings)


def test_written_examples_replay():
    toy_frame(80, seed=5).query("label == 'food'").to_csv("written.csv", index=False)
    rules = {"positive": "food", "skew": 3, "test_positives": 10, "budget": 3, "batch": 10}
    choices = {"policy": ["round-robin", "mb-cb"], "generated": "written.csv", "seeds": 2}
    bench("rare", protocol="skewed", set=rules | {"score_at": []}, **choices)
    assert "name the written examples with --generated" in said(verified("rare"))
    assert verified("rare", generated="written.csv").all_pass


def test_a_sample_has_every_run_and_every_round():
    records = alharness.load(files_of("margin")[0].parent).records
    draws = [sample(records, np.random.default_rng(seed)) for seed in range(20)]
    for scripts in draws:
        assert all(scripts[seed].retrain for seed in range(5))
        assert sorted(n for script in scripts.values() for n in script.retrain) == list(range(7))
    assert len({scripts[0].retrain for scripts in draws}) > 5


def test_an_empty_folder_is_no_success():
    Path("empty").mkdir()
    assert "holds no records" in run("verify", "empty", status=2).stderr
