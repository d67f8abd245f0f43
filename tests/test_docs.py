import dataclasses
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import alharness
from alharness.cli import alharness as command
from alharness.planning.protocol import Protocol, load_protocol
from alharness.registry.discovery import HOOKS, KINDS, Registry
from support import SMALL_ARGUMENTS, run

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def page(name):
    return PAGES[ROOT / "docs" / name]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def is_mentioned(name, text):
    return re.search(rf"`{re.escape(name)}[`(:. ]", text)


def test_the_tutorial_runs(here):
    tutorial = page("plugins.md")
    for code in blocks(tutorial, "python"):
        Path(code.split()[1]).write_text(code)
    commands = [
        shlex.split(line) for block in blocks(tutorial, "sh") for line in block.splitlines()
    ]
    printed = [run(*words[1:], *SMALL_ARGUMENTS * ("bench" in words)).stdout for words in commands]
    assert printed[0].endswith(" 0 failed\n")
    assert "short:penalty=0.2 + none" in " ".join(printed[1].split())
    assert "shorter then random + surest" in " ".join(printed[2].split())
    assert "sklearn:pipeline=existing.py:svm on toy" in printed[3]
    tested = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert "2 passed" in tested.stdout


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
    everything = "".join(PAGES.values())
    offers = [offers[0] for kind in KINDS for offers in Registry().offers(kind).values()]
    built_in = [offer.name for offer in offers if offer.origin.distribution == "alharness"]
    assert not [name for name in built_in if not is_mentioned(name, everything)]


def test_every_option_is_documented():
    everything = page("command-line.md") + page("labelling.md")
    options = (p for each in command.commands.values() for p in each.params)
    flags = {option.opts[0] for option in options if isinstance(option, click.Option)}
    assert not [flag for flag in flags if flag not in everything]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        target = (path.parent / file).resolve() if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
