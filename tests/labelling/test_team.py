"""Several people label one file, each in sheets of their own."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from alharness import UsageError
from alharness.labelling.agreement import Agreement

FIXTURES = Path(__file__).parents[1] / "fixtures"


class Sheet:
    def __init__(self, path):
        self.path = Path(path)
        self.rows = pd.read_csv(path, dtype=str, keep_default_na=False)
        self.texts = self.rows.text.tolist()

    def save(self, labels, name=None):
        """Fill in a label for each text that `labels` has."""
        rows = self.rows.assign(label=self.rows.text.map(labels))
        name = str(name or self.path)
        (rows.to_excel if name.endswith("xlsx") else rows.to_csv)(name, index=False)


@pytest.fixture
def hand_out(label, truth):
    def hand_out_(*people, n=20):
        options = [f"--for={person}" for person in people]
        printed = label("--classes=film,food,travel", f"--next={n}", *options)
        return [Sheet(path) for path in re.findall(r" to (texts\.csv\.batch.*)\.\n", printed)]

    return hand_out_


@pytest.fixture
def tie(hand_out, truth):
    """Ana and Ben have answered, and differ on the text that is returned, where Ana is right."""
    ana, ben = hand_out("Ana", "Ben")
    text = min(shared(ana, ben))
    ana.save(truth)
    ben.save(truth | {text: another(truth[text])})
    return text


def shared(one, other):
    return set(one.texts) & set(other.texts)


def another(label):
    return "food" if label == "film" else "film"


def test_each_person_gets_their_own_sheet_with_a_tenth_in_common(hand_out, truth, answers):
    for _ in range(2):
        ana, ben, cy = sheets = hand_out("Ana", "Ben", "Cy", n=30)
        assert [len(set(sheet.texts)) for sheet in sheets] == [30] * 3
        assert len(shared(ana, ben)) == 3
        assert shared(ana, ben) == shared(ana, cy) == shared(ben, cy)
        assert not answers().keys() & {*ana.texts, *ben.texts, *cy.texts}
        for sheet in sheets:
            sheet.save(truth)
    assert ben.path.name == "texts.csv.batch-5.Ben.csv"
    assert len(answers()) == 2 * (3 + 3 * 27)


def test_separate_calls_share_only_that_tenth(hand_out, labelling):
    [plain], [ana], [ben], [again] = hand_out(), hand_out("Ana"), hand_out("Ben"), hand_out(" ana")
    assert len(shared(ana, ben)) == 2
    assert not shared(plain, ana) | shared(plain, ben)
    assert (again.path, again.texts) == (ana.path, ana.texts)
    [longer] = hand_out(n=60)
    assert longer.texts[:20] == plain.texts
    assert not shared(longer, ana) | shared(longer, ben)
    with labelling() as (session, _):  # These are what the terminal asks.
        assert list(map(session.text, session.pending)) == longer.texts


def test_the_last_texts_are_shared_evenly(hand_out, truth):
    sheets = hand_out("Ana", "Ben", "Cy", n=10**9)
    assert {text for sheet in sheets for text in sheet.texts} == truth.keys()
    sizes = [len(sheet.texts) for sheet in sheets]
    assert max(sizes) - min(sizes) <= 3


def test_open_texts_stay_with_their_person_until_released(hand_out, label, truth, answers):
    [ana] = hand_out("Ana")
    ana.save({text: truth[text] for text in ana.texts[:5]})
    assert "Ana: 5 labelled, 15 open" in label()
    assert hand_out("Ana")[0].texts[:15] == ana.texts[5:]
    with pytest.raises(UsageError, match="Did you mean 'Ana'"):
        label("--release=Anna")
    assert "Released 20 open texts" in label("--release=ana")
    assert set(hand_out("Ben", n=30)[0].texts) >= set(ana.texts[5:])
    ana.save(truth)
    assert answers().keys() == set(ana.texts)


def test_any_name_gives_a_file_of_its_own_in_the_folder(hand_out, label, truth, here):
    names = [
        "../up",
        "a/b",
        "a:b",
        "batch-1",
        "review-2",
        "李明",
        "🙂",
        "=1+1",
        "é" * 300,
        "\x1b[2J",
    ]
    sheets = hand_out(*names, n=10)
    assert len({sheet.path for sheet in sheets}) == len(names)
    for sheet in sheets:
        assert re.fullmatch(r"[\w.-]+", str(sheet.path))
        sheet.save(truth)
    printed = label()
    assert printed.count("10 labelled, 0 open") == len(names)
    assert "\x1b" not in printed


@pytest.mark.parametrize("options", [["--for=Ana"], ["--for=Ana", "--review", "--next=5"]])
def test_for_needs_a_sheet_of_questions(truth, label, options):
    with pytest.raises(UsageError, match="--for goes with --next"):
        label(*options)


@pytest.mark.parametrize(
    "name",
    [
        "texts.csv.batch-2.Ben (1).csv",
        "Copy of texts.batch-2.xlsx",
        "texts.csv.batch-2 done for Ana.csv",
        "texts.csv.batch-done.csv",
        "texts ben.xlsx",
        "texts.csv.Ben.csv",
    ],
)
def test_a_copy_under_a_similar_name_is_the_same_person_s_one_vote(
    hand_out, label, truth, answers, name
):
    ana, ben = hand_out("Ana", "Ben")
    wrong = {text: another(right) for text, right in truth.items()}
    ana.save(truth)
    ben.save(wrong, name)
    assert "Ben: 20 labelled, 0 open" in label()
    ben.save(wrong)
    assert "tied on 2 texts" in label()
    assert not shared(ana, ben) & answers().keys()


def test_a_sheet_with_only_the_person_s_name_is_not_passed_over_in_silence(hand_out, label, truth):
    hand_out("Ana")[0].save(truth, "ana done.xlsx")
    assert "ana done.xlsx looks like a sheet, but is not read" in label()


def test_names_given_like_classes_are_pointed_out(truth, label):
    assert "repeat --for" in label("--classes=film,food", "--next=5", "--for=Ana,Ben")
    assert "labelled" not in label("--release=Ana,Ben")


def test_one_file_name_may_serve_two_people_in_turn(hand_out, label, truth):
    for sheet in hand_out("Ana", "Ben"):
        sheet.save(truth, "texts.csv.batch-done.csv")
        printed = label()
    assert "Ana and Ben agree on 2 of 2" in printed


def test_a_sheet_that_may_be_either_person_s_is_refused(hand_out, label, truth):
    ana, ben = hand_out("Ana", "Ben")
    ana.rows = ana.rows[ana.rows.text.isin(ben.texts)]
    ana.save(truth, "texts.csv.batch-done.csv")
    with pytest.raises(UsageError, match="could be the sheet of Ana or Ben"):
        label()


def test_a_colleague_may_fill_in_another_s_sheet_under_their_own_name(hand_out, label, truth):
    ana, _ = hand_out("Ana", "Ben")
    ana.save(truth, "texts.csv.batch-1.Ben.csv")
    assert "Ben: 20 labelled, 18 open" in label()


def test_copies_that_disagree_are_asked_of_that_person_again(hand_out, label, truth, answers):
    [ana] = hand_out("Ana")
    text = ana.texts[7]
    ana.save(truth)
    ana.save(truth | {text: another(truth[text])}, "texts.csv.batch-1.Ana (1).csv")
    assert "Copies of a sheet disagree on 1 text" in label()
    assert text not in answers()
    [again] = hand_out("Ana")
    again.save(truth)
    assert answers()[text] == truth[text]


def test_a_tie_goes_to_one_person_who_has_not_answered_it(tie, hand_out, truth, answers):
    assert tie not in answers()
    ana, ben, cy, di = hand_out("Ana", "Ben", "Cy", "Di")
    assert tie in cy.texts
    assert tie not in {*ana.texts, *ben.texts, *di.texts, *hand_out()[0].texts}
    cy.save(truth)
    assert answers()[tie] == truth[tie]


def test_a_review_decides_a_tie_whatever_comes_later(tie, hand_out, label, truth, answers):
    [cy] = hand_out("Cy")
    assert "1 tie" in label("--review", "--next=10")
    review = Sheet("texts.csv.review-1.csv")
    assert review.rows.answer.tolist() == [f"{truth[tie]} (Ana), {another(truth[tie])} (Ben)"]
    assert review.rows.model.tolist() == [""]
    review.save(truth)
    assert "(no name)" not in label()
    cy.save({tie: another(truth[tie])})
    assert answers()[tie] == truth[tie]


def test_agreement_names_the_classes_on_which_a_pair_differs(tie, label, truth):
    printed = label()
    assert "Ana and Ben agree on 1 of 2 texts in common (50%, kappa" in printed
    assert f"1 text: {truth[tie]} for Ana, but {another(truth[tie])} for Ben" in printed
    assert "tied on 1 text. All have voted" in printed


def test_kappa_is_cohen_s():
    one, other = "aaaaaabbbccab", "aaaabcbbaccab"
    pairs = list(zip(one, other, strict=True))
    assert Agreement("A", "B", pairs).kappa == pytest.approx(cohen_kappa_score([*one], [*other]))
    assert Agreement("A", "B", [("a", "a")] * 3).kappa is None


def test_a_team_joins_progress_of_format_2_and_leaves_its_sheet_alone(here, label, answers):
    shutil.copytree(FIXTURES / "labelling-2", here, dirs_exist_ok=True)
    before, old = answers(), Sheet("texts.csv.batch-1.csv")
    label("--next=3", "--for=Ana")
    ana = Sheet("texts.csv.batch-2.Ana.csv")
    assert "" in set(old.rows.label)
    assert not shared(old, ana)
    ana.save(dict.fromkeys(ana.texts, "3"))
    assert answers() == before | dict.fromkeys(ana.texts, "3")
