import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from alharness import Results
from alharness.readers.escaping import escaped_cell
from made_up import arm, curves, results, runs


def final(frame):
    return frame[frame.cost == 300].set_index("sampler")


def prose(text):
    return " ".join(text.split())


def test_a_row_holds_the_statistics_that_scipy_gives():
    base, rival, other = curves(5), curves(8, 0.05, seed=1), curves(5, 0.001, seed=2)
    found = results({"random": base, "rival": rival, "other": other}, split="fixed")
    rows = final(found.leaderboard())
    row = rows.loc["rival"]
    assert rows.index[0] == "rival"
    assert (row.seeds, rows.loc["random"].seeds) == (8, 5)
    assert (row["mean"], row["max"]) == pytest.approx((rival[:, 2].mean(), rival[:, 2].max()))
    assert row["std"] == pytest.approx(stats.tstd(rival[:, 2]))
    p = stats.ttest_ind(rival[:, 2], base[:, 2], equal_var=False).pvalue
    assert (row.p_welch, row.p_holm) == pytest.approx((p, 2 * p), rel=1e-9, abs=0)
    on_area = stats.ttest_ind(rival @ [0.25, 0.5, 0.25], base @ [0.25, 0.5, 0.25], equal_var=False)
    assert (row.aulc_low, row.aulc_high) == pytest.approx(tuple(on_area.confidence_interval()))
    assert row.aulc_p_holm == pytest.approx(2 * on_area.pvalue, rel=1e-9, abs=0)
    assert rows.verdict.to_dict() == {
        "rival": "better",
        "other": "no evidence",
        "random": "baseline",
    }
    assert row.saved == pytest.approx(50, abs=6)
    assert "On this split, rival + none is better than random + none" in prose(found.render())
    assert f"final score {row.saved:.0f} labels sooner" in prose(found.render())


def test_a_verdict_on_many_arms_gives_the_savings_of_the_best_three():
    better = {f"good{i}": curves(5, 0.1 - 0.01 * i, seed=i + 1) for i in range(5)}
    level = {f"level{i}": curves(5) for i in range(7)}
    verdict = prose(results({"random": curves(5), **better, **level}).render()).split("Verdict")[1]
    assert re.findall(r"(\w+) \+ none is better", verdict) == ["good0", "good1", "good2"]
    assert "good3 + none and good4 + none are also better." in verdict
    assert "7 arms are equivalent to random + none, within ±0.005" in verdict


def test_labels_that_the_baseline_did_not_need_are_not_saved():
    plateau = np.array([[0.5, 0.8, 0.8], [0.51, 0.81, 0.81], [0.49, 0.79, 0.79]])
    found = results({"random": plateau, "rival": plateau + 0.15}, split="fixed")
    assert final(found.leaderboard()).saved["rival"] == pytest.approx(50)


def test_the_paired_test_sees_what_shared_starts_hide():
    base = curves(5, noise=0.03)
    found = results(
        {"random": base, "rival": base - 0.01 + curves(5, seed=1, noise=0.001) - curves(5, noise=0)}
    )
    assert final(found.leaderboard(test="welch")).verdict["rival"] == "no evidence"
    assert final(found.leaderboard()).verdict["rival"] == "worse"
    assert "On this data set, rival + none is worse" in prose(found.render())


def test_random_against_random_is_rarely_called_different():
    false_alarms = 0
    for trial in range(200):
        names = ("random", "a", "b", "c")
        found = results({name: curves(5, seed=[trial, i]) for i, name in enumerate(names)})
        false_alarms += found.leaderboard().verdict.isin(["better", "worse"]).any()
    assert 0 < false_alarms <= 0.07 * 200


def test_collapsed_arms_are_flagged_and_do_not_differ():
    flat = np.full((10, 3), 0.335)
    found = results({"random": flat, "rival": flat + 1e-16})
    assert final(found.leaderboard()).verdict["rival"] == "equivalent"
    assert "random + none predicted a single class between 100 labels and 300" in found.render()


def test_one_seed_has_no_std_and_no_p():
    found = results({"random": curves(1), "rival": curves(1, 0.1)})
    row = final(found.leaderboard()).loc["rival"]
    assert row["mean"] == row["max"]
    assert row[["std", "p_welch", "aulc_p_holm"]].isna().all()
    assert "needs at least two seeds" in found.render()
    assert json.loads(found.render("json"))[0]["std"] is None


def test_missing_seeds_are_shown():
    found = Results([runs(arm(), curves(3), 5), runs(arm("rival"), [], 2)])
    assert "3/5" in found.render()
    assert "random + none lacks seeds 3, 4." in found.render()
    assert final(found.leaderboard()).seeds.to_dict() == {"random": 3, "rival": 0}


def test_restarts_of_one_seed_give_tests_but_no_verdict():
    def restarted(sampler, scores):
        return runs(arm(sampler, restarts=6), [scores.T.tolist()])

    base, rival = curves(6), curves(6, 0.1, seed=1)
    found = Results([restarted("random", base), restarted("rival", rival)])
    row = final(found.leaderboard()).loc["rival"]
    assert row.p_welch == pytest.approx(
        stats.ttest_ind(rival, base, equal_var=False).pvalue[2], rel=1e-9, abs=0
    )
    assert (row.verdict, row.over) == ("no verdict", "restarts")


def test_pairs_compares_every_pair_at_every_budget():
    found = results({name: curves(4, seed=i) for i, name in enumerate(["random", *"abcd"])})
    pairs = found.leaderboard(pairs=True)
    assert len(set(map(frozenset, zip(pairs.sampler, pairs.other_sampler, strict=True)))) == 10
    assert len(pairs) == 30
    text = found.render(pairs=True)
    assert all(
        f"quick: {what}" in text for what in ("mean F1", "max F1", "std F1", "uncorrected p")
    )
    assert "30.0%" in text


def test_different_data_of_one_name_is_never_mixed():
    found = Results([runs(arm(data="aaa"), curves(3)), runs(arm("rival", data="bbb"), curves(3))])
    rows = final(found.leaderboard())
    assert rows.dataset.to_dict() == {"random": "toy#aaa", "rival": "toy#bbb"}
    assert rows.p_welch.isna().all()


def test_models_without_rivals_share_a_table():
    text = Results([runs(arm(model=name), curves(3)) for name in ("one", "two")]).render()
    assert [line.split()[0] for line in text.splitlines() if "0.80" in line] == ["one", "two"]
    assert text.count("protocol quick") == 1


def test_an_augmenter_that_changes_nothing_is_remarked_on():
    found = Results([runs(arm(), curves(3)), runs(arm(augmenter="plsda"), curves(3))])
    assert "only 0% of the texts got a variant" in prose(found.render())


def test_the_table_fits_100_columns_and_ends_with_the_verdict():
    long_name = "a-long-name:with=many,parameters=that,go=on,and=on" * 2
    text = results({"random": curves(10), long_name: curves(10, -0.1, seed=1)}).render()
    assert max(map(len, text.splitlines())) <= 100
    assert text.split("\n\n")[-1].startswith("Verdict:")
    assert "<0.001" in text


def test_a_table_that_cannot_fit_keeps_its_names_whole():
    names = [f"a-long-data-set-{number}" for number in range(10)]
    arms = [runs(arm("least-confidence", dataset=name), curves(3)) for name in names]
    assert "least-confidence + none " in Results(arms).render(across="datasets")


def test_names_stay_text_in_every_format(tmp_path):
    name = "=1+1<script>[red]\x1b[2J|$\\x_%"
    found = results({"random": curves(3), name: curves(3, 0.1)})
    assert pd.read_csv(io.StringIO(found.render("csv"))).sampler[0] == f"'{name}"
    assert json.loads(found.render("json"))[0]["sampler"] == name
    assert "\x1b" not in found.render()
    assert "[red]" in found.render()
    assert r"=1+1\<script\>\[red\]\\x1b\[2J\|\$\\x\_%" in found.render("markdown")
    assert r"\textbar{}\$\textbackslash{}x\_\%" in found.render("latex")
    found.plot(tmp_path / "curves.svg")
    assert "<script>" not in (tmp_path / "curves.svg").read_text()


def test_numbers_are_no_formulas():
    cells = ["-5", "+1.5", "-1e-3", "a=b", "-1+1", "@user", " =1"]
    assert [escaped_cell(cell) == cell for cell in cells] == [True] * 4 + [False] * 3


def test_the_picture_has_a_curve_and_a_band_for_each_arm():
    rival = curves(4, 0.1)
    [axes] = results({"random": curves(4), "_rival": rival}).plot().axes
    assert [text.get_text() for text in axes.get_legend().texts] == [
        "_rival + none",
        "random + none",
    ]
    assert len(axes.collections) == 2
    np.testing.assert_allclose(axes.lines[0].get_ydata(), rival.mean(axis=0))


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_no_evidence_says_what_the_seeds_could_have_shown(format):
    arms = {"random": curves(5, noise=0.02), "close": curves(5, seed=1, noise=0.02)}
    alone = final(results(arms).leaderboard()).loc["close"]
    found = results(arms | {"clear": curves(5, 0.1, seed=2)})
    rows = final(found.leaderboard())
    close = rows.loc["close"]
    assert abs(close.aulc_delta) < alone.detectable < close.detectable
    assert 5 < alone.seeds_needed < close.seeds_needed
    assert rows.loc[["clear", "random"], ["detectable", "seeds_needed"]].isna().all(axis=None)
    assert re.search(rf"{close.detectable:.3f}\W+{close.seeds_needed:.0f}\b", found.render(format))
