import dataclasses
import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

import alharness
from alharness.cli import alharness as command
from alharness.registry.discovery import HOOKS, KINDS, Registry
from alharness.study.protocol import Protocol, load_protocol
from support import SMALL_ARGUMENTS, run, toy_frame

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
MANUAL = "".join(text for path, text in PAGES.items() if path.name != "CHANGELOG.md")


def page(name):
    return PAGES[ROOT / "docs" / name]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def is_mentioned(name, text):
    return re.search(rf"`{re.escape(name)}[`(:. ]", text)


def headlines(size):
    """The tutorial's four classes, two of them small. Each has common words and rare ones."""
    rng = np.random.default_rng(0)
    classes = ["business", "entertainment", "science", "health"]
    labels = rng.choice(classes, size, p=[0.5, 0.35, 0.1, 0.05])
    texts = [
        f"{label[:2]}{rng.zipf(1.3)} {label[:2]}{rng.zipf(1.3)} any{rng.integers(30)} n{row}"
        for row, label in enumerate(labels)
    ]
    return pd.DataFrame({"text": texts, "label": labels})


def commands_in(text):
    lines = (
        line for block in blocks(text, "sh") for line in block.replace("\\\n", "").splitlines()
    )
    return [shlex.split(line)[1:] for line in lines]


def test_the_tutorial_goes_from_a_csv_to_a_verdict_a_forecast_and_a_labelled_file(here):
    news = headlines(2400)
    news[:1600].to_csv("old.csv", index=False)
    news[1600:][["text"]].to_csv("new.csv", index=False)
    truth = news.set_index("text").label
    printed = {}
    for words in commands_in(page("tutorial.md")):
        printed[words[0]] = " ".join(run(*words).stdout.split())
        for path in Path().glob("new.csv.batch-*.csv"):
            sheet = pd.read_csv(path)
            sheet.assign(label=sheet.text.map(truth)).to_csv(path, index=False)
    assert "1,600 rows" in printed["data"]
    assert re.search(r"Verdict: .*margin \+ none is better", printed["bench"])
    assert "margin + none is better than random + none" in printed["explain"]
    assert re.search(
        r"margin \+ label-names 10 [\d., <>=]+ (forecast|measured)", printed["forecast"]
    )
    assert "200 rows labelled by a person, 600 by the model" in printed["label"]
    assert "Estimated accuracy" in printed["label"]
    labelled = pd.read_csv("new.csv.labelled.csv").query("label_source == 'model'")
    assert (labelled.label == labelled.text.map(truth)).mean() > 0.6


def test_the_tutorial_on_plugins_runs(here):
    tutorial = page("plugins.md")
    for code in blocks(tutorial, "python"):
        Path(code.split()[1]).write_text(code)
    commands = [words for words in commands_in(tutorial) if "sweep.toml" not in words]
    printed = [run(*words, *SMALL_ARGUMENTS * ("bench" in words)).stdout for words in commands]
    assert printed[0].endswith(" 0 failed\n")
    assert "short:penalty=0.2 + none" in " ".join(printed[1].split())
    assert "shorter then random + surest" in " ".join(printed[2].split())
    assert "Assistant rules:" in printed[3]
    assert "sklearn:pipeline=existing.py:svm on toy" in printed[4]
    tested = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert "2 passed" in tested.stdout


def test_the_sweep_of_the_tutorial_on_plugins_runs(here):
    tutorial = page("plugins.md")
    Path("mine.py").write_text(blocks(tutorial, "python")[0])
    [sweep] = blocks(tutorial, "toml")
    # Small stand-ins for what would be downloaded.
    for seed, name in enumerate(["trec6", "ag-news", "subj", "cr", "rotten-tomatoes"]):
        toy_frame(80, seed).to_csv(f"{name}.csv")
        sweep = sweep.replace(f'"{name}"', f'"{name}.csv"')
    small = "seeds = 2\nset = { start = 12, batch = 6, budget = 18 }\n"
    Path("sweep.toml").write_text(small + sweep.replace('"sentence"', '"logreg:c=1"'))
    bench, report = (words for words in commands_in(tutorial) if "sweep.toml" in words)
    assert "80 arms" in run(*bench).stderr
    run(*report)
    assert sum("short:penalty=0.3" in p.read_text() for p in Path("site").glob("*/*.html")) == 10


def test_the_example_protocol_loads(tmp_path):
    [example] = blocks(page("protocols.md"), "toml")
    (tmp_path / "example.toml").write_text(example)
    assert load_protocol(Registry(), tmp_path / "example.toml")[1].baseline.sampler == "margin"


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_is_documented(hook):
    assert f"| `{hook}(" in page("hooks.md")


def test_all_that_plugins_are_handed_is_documented():
    kinds = (alharness.Query, alharness.History, alharness.Purchase, alharness.Extra)
    names = [field.name for kind in kinds for field in dataclasses.fields(kind)]
    names = [name.removeprefix("_") for name in names]
    assert not [name for name in names if not is_mentioned(name, page("hooks.md"))]


def test_every_protocol_key_and_built_in_is_documented():
    assert not [key for key in Protocol.model_fields if not is_mentioned(key, page("protocols.md"))]
    offers = [offers[0] for kind in KINDS for offers in Registry().offers(kind).values()]
    built_in = [offer.name for offer in offers if offer.origin.distribution == "alharness"]
    assert not [name for name in built_in if not is_mentioned(name, MANUAL)]


@pytest.mark.parametrize("kind", ["sampler", "augmenter", "model", "policy"])
def test_every_parameter_of_a_built_in_is_documented(kind):
    offers = [offers[0] for offers in Registry().offers(kind).values()]
    built_in = [offer.target for offer in offers if offer.origin.distribution == "alharness"]
    names = {name for plugin in built_in for name in inspect.signature(plugin).parameters}
    assert not [name for name in names if not re.search(rf"`{name}`|\b{name}=", MANUAL)]


def test_every_option_is_documented():
    options = (p for each in command.commands.values() for p in each.params)
    flags = {option.opts[0] for option in options if isinstance(option, click.Option)}
    assert not [flag for flag in flags if flag not in MANUAL]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        target = (path.parent / file).resolve() if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
