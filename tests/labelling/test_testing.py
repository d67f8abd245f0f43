import pandas as pd
import pytest
from sklearn.metrics import f1_score

import alharness
from alharness import UsageError
from support import toy_frame


@pytest.fixture
def score(labelling, answer, truth, label):
    """Tests a model of 36 answers on a frame, and returns what is printed."""
    with labelling() as opened:
        answer(*opened, truth)

    def run(frame):
        frame.to_csv("other.csv", index=False)
        return label("--test", "other.csv")

    return run


@pytest.fixture
def other():
    return toy_frame(200, seed=1)


def test_the_scores_are_those_of_the_classifier(score, other):
    printed, predicted = score(other), alharness.classifier("texts.csv").predict(other.text)
    assert "On 200 texts" in printed
    assert f"accuracy {(other.label == predicted).mean():.0%} (" in printed
    assert f"macro-F1 {f1_score(other.label, predicted, average='macro'):.0%} (" in printed


def test_copies_of_training_texts_and_of_rows_do_not_count(score, other, answers):
    known = pd.DataFrame(answers().items(), columns=["text", "label"])
    near = known.assign(text="RT " + known.text.str.upper() + "!")
    printed = score(pd.concat([known, other, near, other[:50]]))
    assert "Left out 72 texts" in printed
    assert printed.splitlines()[-1] == score(other).splitlines()[-1]
    with pytest.raises(UsageError, match="learnt from"):
        score(near)


def test_classes_match_in_any_case_and_by_a_former_name(score, other, label):
    expected = score(other).splitlines()[-1]
    label("--rename", f"{other.label[0]}=renamed")
    assert score(other.assign(label=other.label.str.upper())).splitlines()[-1] == expected


def test_an_unknown_class_is_named(score, other):
    other.loc[:9, "label"] = "weather report"
    with pytest.raises(UsageError, match="'weather report'"):
        score(other)


def test_a_file_without_people_s_labels_is_refused(score, other, label):
    with pytest.raises(UsageError, match="no labels"):
        score(other[["text"]])
    label("--apply", "other.csv")
    with pytest.raises(UsageError, match="no labels"):
        score(pd.read_csv("other.csv.labelled.csv"))


def test_it_says_when_classes_are_missing(score, other):
    assert "over the 2 of 3 classes" in score(other[other.label != other.label[0]])
