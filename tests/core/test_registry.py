import functools
import sys

import pytest

from alharness import UsageError
from alharness.registry.choice import choose
from alharness.registry.discovery import Registry
from alharness.registry.fingerprint import fingerprint
from support import sampler_file, write


def identity(path, name="mine", kind="sampler"):
    return choose(Registry([path] if path else []), kind, name).component.fingerprint


def install(folder, monkeypatch, module):
    info = folder / f"{module}-1.2.dist-info"
    write(info / "METADATA", f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.2\n")
    write(info / "entry_points.txt", f"[alharness]\n{module} = {module}\n")
    monkeypatch.syspath_prepend(folder)


def test_an_unknown_name_gets_the_nearest_one():
    with pytest.raises(UsageError, match=r"no sampler 'margn'\. Did you mean 'margin'"):
        Registry().find("sampler", "margn")


def test_an_installed_plugin_that_fails_is_one_warning(tmp_path, monkeypatch, capsys):
    write(tmp_path / "broken.py", "import not_there")
    install(tmp_path, monkeypatch, "broken")
    assert Registry().find("sampler", "margin")
    [warning] = capsys.readouterr().err.splitlines()
    assert "plugin broken" in warning
    assert "not_there" in warning


def test_a_plugin_that_is_installed_and_named_counts_once(tmp_path, monkeypatch):
    path = sampler_file(tmp_path / "twice.py", "return []")
    install(tmp_path, monkeypatch, "twice")
    assert str(Registry([path, "twice"]).find("sampler", "mine").origin) == "twice 1.2"


def test_a_name_that_two_plugins_offer_names_both(tmp_path):
    registry = Registry([sampler_file(tmp_path / "rival.py", "return []", name="margin")])
    with pytest.raises(UsageError, match=r"both alharness_plugins.samplers and rival\.py"):
        registry.find("sampler", "margin")
    assert registry.find("sampler", "entropy")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@alharness.hookimpl\ndef alharness_sampler(): ...", "Did you mean 'alharness_samplers'"),
        ("def alharness_samplers(): ...", "lacks the decorator"),
        ("@alharness.hookimpl\ndef alharness_samplers(): return [int]", "must return a dictionary"),
        ("@alharness.hookimpl\ndef alharness_run_finished(wrong): ...", "wrong"),
        ("x = 1", "no function marked"),
        ("def (", r"SyntaxError.*mine\.py, line 2"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, source, message):
    with pytest.raises(UsageError, match=f"mine.py cannot be loaded: .*{message}"):
        Registry([write(tmp_path / "mine.py", f"import alharness\n{source}")])


def test_a_file_may_be_named_like_a_standard_module(tmp_path):
    registry = Registry([sampler_file(tmp_path / "random.py", "return []", head="import random")])
    assert registry.find("sampler", "mine")
    assert hasattr(sys.modules["random"], "shuffle")


def test_identity_follows_the_code_and_not_its_place(tmp_path):
    first = identity(sampler_file(tmp_path / "a" / "one.py", "return [1]"))
    assert identity(sampler_file(tmp_path / "b" / "two.py", "return [1]")) == first
    assert identity(sampler_file(tmp_path / "a" / "one.py", "return [2]")) != first


@pytest.mark.parametrize("helper", ["my_helper", "my_tools.deep"])
def test_an_edited_neighbour_changes_both_the_identity_and_the_behaviour(tmp_path, helper):
    path = sampler_file(tmp_path / "mine.py", f"from {helper} import PICKS\nreturn PICKS")
    found = []
    for picks in ([1], [2]):
        write(tmp_path / f"{helper.replace('.', '/')}.py", f"PICKS = {picks}")
        choice = choose(Registry([path]), "sampler", "mine")
        assert choice.build().select(None) == picks
        found.append(choice.component.fingerprint)
    write(tmp_path / "unrelated.py", "x = 1")
    assert found[0] != found[1] == identity(path)


def test_identity_covers_a_package_s_imported_modules_only(tmp_path, monkeypatch):
    package = tmp_path / "my_package"
    write(package / "__init__.py", "")
    write(package / "used.py", "A = 1")
    write(package / "unused.py", "B = 1")
    sampler_file(package / "strategy.py", "return []", head="from . import used")
    monkeypatch.syspath_prepend(tmp_path)
    first = identity("my_package.strategy")
    write(package / "unused.py", "B = 2")
    assert identity("my_package.strategy") == first
    write(package / "used.py", "A = 2")
    assert identity("my_package.strategy") != first


def test_a_function_named_in_a_parameter_counts_by_its_code_and_shows_no_path(tmp_path):
    name = f"function:call={write(tmp_path / 'f.py', 'def vary(text): return text.upper()')}:vary"
    first = choose(Registry(), "augmenter", name).component
    assert first.label == "function:call=f.py:vary"
    assert str(tmp_path) not in first.model_dump_json()
    write(tmp_path / "f.py", "def vary(text): return text.lower()")
    assert identity(None, name, "augmenter") != first.fingerprint


def test_a_file_named_in_a_parameter_counts_by_its_content(tmp_path):
    source = "import alharness\nclass Listed:\n    def __init__(self, words: str = ''): ...\n"
    source += "    def select(self, query): ...\n"
    source += "@alharness.hookimpl\ndef alharness_samplers(): return {'listed': Listed}"
    registry = Registry([write(tmp_path / "listed.py", source)])
    name = f"listed:words={write(tmp_path / 'words.txt', 'a')}"
    first = choose(registry, "sampler", name).component
    write(tmp_path / "words.txt", "b")
    assert first.label == "listed:words=words.txt"
    assert choose(registry, "sampler", name).component.fingerprint != first.fingerprint


def notebook_cell(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return choose(Registry(), "sampler", namespace["chosen"]).component.fingerprint


def test_a_notebook_s_object_counts_by_its_code_globals_and_state():
    cell = """
from dataclasses import dataclass
WORDS = {"a", "b"}
def score(text): return len(WORDS & set(text.split()))
@dataclass
class Mine:
    cap: int = 1
    def select(self, query): return [score(text) for text in query.pool.texts]
chosen = Mine(cap=2)
"""
    edits = [('"b"', '"c"'), ("len(", "sum("), ("cap=2", "cap=3"), ("pool", "labelled")]
    found = [notebook_cell(cell), *(notebook_cell(cell.replace(*edit)) for edit in edits)]
    assert len(set(found)) == 5
    assert notebook_cell(f"unrelated = 1\n\n{cell}") == found[0]


def test_a_module_in_the_working_folder_is_found_and_travels_with_the_runs(here):
    sampler_file("nearby/strategy.py", "return [7]")
    registry = Registry(["nearby.strategy"])
    assert choose(registry, "sampler", "mine").build().select(None) == [7]
    assert set(registry.user_modules.sources) == {"nearby", "nearby.strategy"}


@pytest.mark.parametrize(
    ("edited", "cell"),
    [
        ("lazy.py", "class Mine:\n    def select(self, query): from lazy import A\nchosen = Mine"),
        ("pk/u.py", "import pk.u\nclass Mine:\n    def select(self, query): pk.u.A\nchosen = Mine"),
        (
            "words.txt",
            "class Mine:\n    def __init__(self, path): self.path = path\n"
            "    def select(self, query): ...\nchosen = Mine('words.txt')",
        ),
    ],
)
def test_a_notebook_s_object_counts_by_the_files_that_it_uses(here, monkeypatch, edited, cell):
    write(edited, "A = 1")
    monkeypatch.syspath_prepend(here)
    before = notebook_cell(cell)
    write(edited, "A = 2")
    assert notebook_cell(cell) != before


def test_a_wrapped_closure_and_a_tuple_s_method_count():
    def repeating(times):
        return functools.wraps(write)(lambda text: text * times)

    assert fingerprint(repeating(2)) != fingerprint(repeating(3))
    cell = "import typing\nclass Mine(typing.NamedTuple):\n    def select(self, query): return 1\n"
    cell += "chosen = Mine()"
    assert notebook_cell(cell) != notebook_cell(cell.replace("1", "2"))
