import pickle
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import alharness
from alharness import AlharnessError, ContractError, UsageError
from alharness_plugins.models.logreg import LogReg
from alharness_plugins.models.mlp import MLP
from exported import ODD_TEXTS, run_export
from models.tiny import write_encoder
from support import TOPICS


@pytest.fixture
def texts(labelling, answer, truth):
    """The texts of a file of which 48 have an answer."""
    with labelling() as opened:
        answer(*opened, truth, batches=4)
    return list(truth)


@pytest.fixture
def export(label, texts):
    def run(folder="out", **options):
        return label("--export", folder, *(f"--{name}={value}" for name, value in options.items()))

    return run


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_logreg_gives_the_classifier_s_probabilities_with_numpy_and_regex(export, texts):
    export(classes=",".join([*TOPICS, "never seen"]))
    classifier, asked = alharness.classifier("texts.csv"), [*ODD_TEXTS, *texts]
    names, probabilities = run_export("out", asked, without=["scipy", "sklearn", "pandas"])
    assert probabilities == pytest.approx(classifier.predict_proba(asked).to_numpy(), abs=1e-5)
    assert names == classifier.predict(asked)
    assert Path("out/requirements.txt").read_text().split() == ["numpy", "regex"]


def test_an_assistant_s_help_is_exported_and_named(label, truth):
    frame = pd.read_csv("texts.csv")
    frame.assign(label=frame.text[:40].map(truth), llm=truth.values()).to_csv("texts.csv")
    label("--assistant", "column:name=llm", "--label-column", "label", "--export", "out")
    expected = alharness.classifier("texts.csv").predict_proba(truth).to_numpy()
    assert run_export("out", list(truth))[1] == pytest.approx(expected, abs=1e-5)
    assert "assistant's labels" in " ".join(Path("out/README.md").read_text().split())


def test_a_tuned_encoder_gives_the_classifier_s_probabilities(export, texts, here):
    export(model=f"finetune:encoder={write_encoder(here / 'tiny')},steps=3,check_language=false")
    asked = [*ODD_TEXTS, *texts[:20]]
    expected = alharness.classifier("texts.csv").predict_proba(asked).to_numpy()
    (here / "tiny").rename("elsewhere")
    assert run_export("out", asked)[1] == pytest.approx(expected, abs=1e-4)
    assert not {path.suffix for path in contents()} & {".bin", ".pt", ".pkl"}
    assert not any(text.encode() in file for file in contents().values() for text in texts[:9])


def test_the_folder_holds_no_word_of_the_file_and_no_pickle(export, texts):
    export()
    everything = b"".join(contents().values())
    assert not any(text.split()[-1].encode() in everything for text in texts[100:])
    with np.load("out/weights.npz", allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} <= set("fiu")
        assert (np.sort(arrays["hashes"]) == arrays["hashes"]).all()


def test_the_card_says_what_it_is(export):
    quality = export().splitlines()[-1]
    card = " ".join(Path("out/README.md").read_text().split())
    for fact in [*TOPICS, "numpy regex", "`logreg`", "a file of 300", "hash", quality]:
        assert " ".join(fact.split()) in card


def test_the_command_prints_a_line_for_each_line(export, texts):
    export()
    asked = [texts[0], "", f"{texts[1]}\u2028你好"]
    Path("lines.txt").write_text("\r\n".join(asked), "utf-8-sig")
    command = [sys.executable, "-I", "out/predict.py"]
    printed = subprocess.check_output([*command, "lines.txt"])
    rows = alharness.classifier("texts.csv").predict_proba(asked)
    names, confidences = zip(*(x.split("\t") for x in printed.decode().splitlines()), strict=True)
    assert list(names) == rows.idxmax(axis=1).tolist()
    assert list(map(float, confidences)) == pytest.approx(rows.max(axis=1).tolist(), abs=1e-4)
    assert subprocess.check_output(command, input=Path("lines.txt").read_bytes()) == printed
    refused = subprocess.run(command, input="é".encode("cp1252"), capture_output=True)
    assert (refused.returncode, b"UTF-8" in refused.stderr) == (2, True)


def test_another_model_is_refused_before_it_trains(export, monkeypatch):
    monkeypatch.setattr(MLP, "fit", lambda *_, **__: pytest.fail("It trained."))
    with pytest.raises(UsageError, match=r"mlp cannot be exported.*logreg"):
        export(model="mlp")
    assert not Path("out").exists()


def test_an_earlier_export_is_replaced_even_after_use(export):
    Path("out").mkdir()
    export()
    run_export("out", ["a"])
    export(model="logreg:c=1")
    assert "c=1" in Path("out/README.md").read_text()
    assert not list(Path().glob(".out*"))


@pytest.mark.parametrize("name", ["notes.txt", "predict.json", "export.json"])
def test_a_user_s_work_in_the_folder_is_kept(export, name):
    export()
    Path("out", name).write_text("[1]")
    before = contents()
    with pytest.raises(UsageError, match="another folder"):
        export()
    assert contents() == before


def test_another_folder_is_never_replaced(export):
    with pytest.raises(UsageError, match="not an earlier export"):
        export(".")


def test_a_failed_export_leaves_the_earlier_one(export, monkeypatch):
    export()
    before = contents()
    monkeypatch.setattr(LogReg, "export", lambda _, folder: None)
    with pytest.raises(ContractError, match=r"model\.py"):
        export()
    with pytest.raises(AlharnessError, match="cannot be written"):
        export("texts.csv/out")
    assert contents() == before


def test_the_folder_is_as_private_as_the_file(export):
    Path("texts.csv").chmod(0o600)
    export()
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o700


@pytest.mark.parametrize("model", ["logreg", "mlp", "cnn:steps=2", "sentence:", "setfit:steps=2,"])
def test_a_pickle_of_the_classifier_holds_no_text(texts, here, model):
    if model[-1] in ":,":
        model += f"encoder={write_encoder(here / 'tiny')}"
    classifier, asked = alharness.classifier("texts.csv", model=model), [*ODD_TEXTS, *texts]
    expected = classifier.predict_proba(asked).to_numpy()
    pickled = pickle.dumps(classifier)
    assert not any(text.encode() in pickled for text in texts)
    twice = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert twice.predict_proba(asked).to_numpy() == pytest.approx(expected, abs=1e-4)
