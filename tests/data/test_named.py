import hashlib
import io
import tarfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pytest

from alharness import UsageError
from alharness_plugins.datasets import alharness_datasets, embedded

NAMED = alharness_datasets()


def archive_of(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"aclImdb/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


REVIEWS = {"train/pos/1.txt": "Olé", "test/neg/1.txt": "No", "train/unsup/1.txt": "?", "README": ""}
FORMS = {
    "imdb-full": (
        {"aclImdb_v1.tar.gz": archive_of(REVIEWS)},
        [["Olé", "positive", "train"], ["No", "negative", "test"]],
    ),
    "trec6": (
        {"TREC.train": b"HUM:ind Who is Zo\xeb : a cat ?\n", "TREC.test": b"NUM:date When ?\n"},
        [["Who is Zoë : a cat ?", "human", "train"], ["When ?", "number", "test"]],
    ),
    "subj": (
        {"subj.objective": b"he waits \x85 and goes\n", "subj.subjective": b"dull . \n"},
        [["he waits … and goes", "objective"], ["dull .", "subjective"]],
    ),
    "cr": (
        {"custrev.neg": b"it broke\n\n", "custrev.pos": b"\nit works\n"},
        [["it broke", "negative"], ["it works", "positive"]],
    ),
    "ag-news": (
        {"test.csv": b'"4","A ""moon""","Seen, at last."\n"2","Cup","We won."\n'},
        [['A "moon". Seen, at last.', "Sci/Tech"], ["Cup. We won.", "Sports"]],
    ),
    "banking77": (
        {
            "train.csv": b'text,category\r\n"Gone,\nagain",Refund_not_showing_up\r\n',
            "test.csv": b"text,category\r\nIt came back,reverted_card_payment?\r\n",
        },
        [
            ["Gone,\nagain", "refund not showing up", "train"],
            ["It came back", "reverted card payment", "test"],
        ],
    ),
    "clinc150": (
        {
            "data_full.json": b"""{"oos_val": [["why", "oos"]], "val": [["hi", "greeting"]],
            "train": [["heads", "flip_coin"]], "test": [["ok", "yes"]]}"""
        },
        [["heads", "flip coin", "train"], ["hi", "greeting", "train"], ["ok", "yes", "test"]],
    ),
    "sst5": (
        {
            "stsa.fine.train": "4 touché\n".encode(),
            "stsa.fine.dev": b"2 2 hours\n",
            "stsa.fine.test": b"0 awful\n",
        },
        [
            ["touché", "very positive", "train"],
            ["2 hours", "neutral", "train"],
            ["awful", "very negative", "test"],
        ],
    ),
    "counterfactual": (
        {
            "EN_train.tsv": b'sentence\tis_counterfactual\n"I wish it were 5"" wide"\t1\n',
            "EN_valid.tsv": b"sentence\tis_counterfactual\nIt fits, just\t0\n",
            "EN_test.tsv": b"sentence\tis_counterfactual\nHad I known\t1\n",
        },
        [
            ['I wish it were 5" wide', "counterfactual", "train"],
            ["It fits, just", "not counterfactual", "train"],
            ["Had I known", "counterfactual", "test"],
        ],
    ),
    "banking77-llm": (
        {
            "train.csv": b"text,category\na,Refund_due\nb,card_lost?\nc,top_up\n",
            "test.csv": b"text,label,gpt-label,gpt35-label_rep\nGone,0,0,77\nNull,1,2,1\n",
        },
        [["Gone", "card lost", "card lost", ""], ["Null", "refund due", "top up", "refund due"]],
    ),
    "stance": (
        {
            "stance.csv": b",text,Y,Yhat (GPT4o),confidence\n"
            + b"0,A check,neutral,neutral,1.0\n" * 1655
            + b"1655,It warms,agrees,neutral,0.9\n",
            "GWSD.tsv": b"\tsent_id\tworker_0\tworker_1\tagree\n"
            + b"0\ts0\tneutral\tneutral\t\n" * 1655
            + b"1655\tt0\tneutral\tneutral\t0.1\n1656\tt1\tagrees\tdisagrees\t0.6\n",
        },
        [["It warms", "agrees", "neutral", "agrees", "disagrees"]],
    ),
    "politeness": (
        {
            "politeness_dataset.csv": b"Feature_1,Prediction_human,Text,Prediction_gpt-4o\n"
            b"0,1,Would you?,impolite\n1,0,Why not?,impolite\n"
        },
        [["Would you?", "polite", "impolite"], ["Why not?", "impolite", "impolite"]],
    ),
    "films-llm": (
        {
            "train.csv": b'0,"dull , long"\n1,fine\n',
            "train_chat_bt.csv": b'1,"dull , long",tedious\n-1,fine,good\n',
        },
        [["dull , long", "negative", "positive"], ["fine", "positive", ""]],
    ),
    "news-crowd": (
        {"samples10000valMed.csv": b"label,gt,text,group\n2,3,A new chip,7\n0,1,We won,2\n"},
        [["A new chip", "Sci/Tech", "Business"], ["We won", "Sports", "World"]],
    ),
}


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Point a data set at made-up files on loopback, and return it with the server."""
    monkeypatch.setenv("ALHARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def stop():
        server.shutdown()
        server.server_close()

    def serve(name):
        files, _ = FORMS[name]
        served = {path: files[Path(path).name] for path in NAMED[name].sums}
        assert len(served) == len(files)
        for path, content in served.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        sums = {path: hashlib.sha256(content).hexdigest() for path, content in served.items()}
        monkeypatch.setattr(NAMED[name], "sums", sums)
        monkeypatch.setattr(NAMED[name], "address", f"http://127.0.0.1:{server.server_port}/")
        return NAMED[name](), stop

    yield serve
    stop()


@pytest.mark.parametrize("name", FORMS)
def test_a_download_shows_progress_and_is_kept(serve, name, capsys):
    dataset, stop = serve(name)
    dataset.fetch()
    printed = capsys.readouterr()
    assert "100%" in printed.err
    assert not printed.out
    stop()
    assert dataset.load().to_numpy().tolist() == FORMS[name][1]


@pytest.mark.parametrize(
    ("name", "labellers"),
    [
        ("banking77-llm", ["gpt4", "gpt35"]),
        ("stance", ["gpt4o", "worker_0", "worker_1"]),
        ("politeness", ["gpt4o"]),
        ("films-llm", ["gpt35"]),
        ("news-crowd", ["crowd"]),
    ],
)
def test_recorded_labellers_are_columns_with_plain_names(serve, name, labellers):
    dataset, _ = serve(name)
    assert list(dataset.load()) == ["text", "label", *labellers]


def test_offline_the_error_says_which_file_goes_where(serve, tmp_path):
    dataset, stop = serve("ag-news")
    stop()
    folder = tmp_path / "cache/datasets/ag-news"
    with pytest.raises(UsageError, match="cannot be downloaded") as refusal:
        dataset.load()
    assert str(refusal.value).endswith(f"Get {dataset.address}test.csv and put it in {folder}")
    (tmp_path / "test.csv").rename(folder / "test.csv")
    assert len(dataset.load()) == 2


def test_a_changed_download_is_refused_and_not_kept(serve, tmp_path):
    dataset, _ = serve("ag-news")
    (tmp_path / "test.csv").write_text("something else")
    with pytest.raises(UsageError, match="wrong SHA-256"):
        dataset.load()
    assert not list((tmp_path / "cache/datasets/ag-news").iterdir())


def test_a_damaged_copy_is_replaced_or_else_named(serve):
    dataset, stop = serve("ag-news")
    copy = dataset.fetch() / "test.csv"
    copy.write_text("damaged")
    assert len(dataset.load()) == 2
    copy.write_text("damaged")
    stop()
    with pytest.raises(UsageError, match=r"the cached test\.csv has the wrong SHA-256"):
        dataset.load()


@pytest.mark.parametrize(("name", "half"), [("imdb", 12_500), ("rotten-tomatoes", 4_265)])
def test_embedded_reviews(name, half):
    frame = NAMED[name]().load()
    assert frame["label"].value_counts().to_dict() == {"negative": half, "positive": half}
    assert frame["label"][frame["text"].str.contains("worst")].mode()[0] == "negative"


def test_changed_embedded_reviews_are_refused(monkeypatch):
    monkeypatch.setattr(embedded, "_SHA256", "0" * 64)
    with pytest.raises(UsageError, match="damaged"):
        NAMED["imdb"]().load()
