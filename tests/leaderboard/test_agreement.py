"""The tolerances, on made-up replays that are as noisy as a network's on other hardware."""

import numpy as np

from alharness.leaderboard.verifying.agreement import Agreement
from alharness.leaderboard.verifying.replay import ReplayedRound
from alharness.leaderboard.verifying.tolerances import Tolerance
from alharness.records import Evaluation
from made_up import arm, record

ROUND = record(arm()).rounds[0]
TREC = (9, 65, 81, 94, 113, 138)


def replayed(gaps, overlap=1, is_network=True, class_sizes=(2500, 2500)):
    """`gaps` has a row per seed and a column per round."""
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    agreement = Agreement("f1", Tolerance.of(is_network=is_network, test_labels=labels))
    for seed, row in enumerate(gaps):
        scores = [
            Evaluation(scores={"f1": 0.5 - gap, "accuracy": 0.5}, collapsed=False) for gap in row
        ]
        rounds = [
            ReplayedRound(
                number,
                ROUND,
                ROUND.model_copy(update={"evaluations": (score,)}),
                overlap if number else 1,
            )
            for number, score in enumerate(scores)
        ]
        agreement.add(seed, rounds)
    return agreement


def noise(trial):
    return np.random.default_rng(trial).normal(0, 0.01, (10, 15))


def test_noise_passes_and_a_shift_hidden_in_it_fails():
    assert not any(any(replayed(noise(trial)).faults()) for trial in range(100))
    assert all(any(replayed(noise(trial) + 0.02).faults()) for trial in range(20))
    assert all(any(replayed(noise(trial) + 0.008).faults()) for trial in range(20))


def test_other_picks_are_a_fault_only_where_the_model_is_the_same():
    same, different = replayed(np.zeros((10, 15)), 0.2), replayed(noise(0), 0.2)
    assert (list(same.faults()), same.doubt) == (["the replay makes only 20% of its picks"], None)
    assert not any(different.faults())
    assert "only 20% of its picks, too few to tell" in different.doubt


def test_only_a_few_batches_may_be_volatile():
    def doubt(*rulings):
        agreement = replayed(np.zeros((9, 15)), is_network=False)
        rounds = [ReplayedRound(n, ROUND, ROUND, 1, ruling) for n, ruling in enumerate(rulings)]
        agreement.add(9, rounds)
        return agreement.doubt

    assert doubt("explained", *["volatile"] * 3) is None
    assert "in round 1 of seed 9, its picks" in doubt("explained", *["volatile"] * 4)
    assert "in round 1 of seed 9, its picks" in doubt("explained", "unexplained")


def test_only_a_network_may_lose_a_quarter_of_its_picks():
    assert replayed(noise(0) / 10, 0.75).is_close
    assert "only 75% of its picks" in replayed(np.zeros((10, 15)), 0.75, is_network=False).doubt


def test_a_gap_that_a_rare_class_could_explain_is_neither_verified_nor_a_fault():
    gaps = np.zeros((10, 15))
    gaps[4, 1] = 0.156
    swung = replayed(gaps, class_sizes=TREC)
    assert not any(swung.faults())
    assert "in round 1, its f1 is on average 0.0156 above" in swung.doubt
    assert any(replayed(gaps).faults())
    assert any(replayed(gaps, is_network=False, class_sizes=TREC).faults())


def test_a_rare_class_excuses_no_shift_and_no_gap_beyond_its_part():
    assert any(replayed(noise(0) + 0.008, class_sizes=TREC).faults())
    gaps = np.zeros((10, 15))
    gaps[4, 1] = 0.06 + 1 / 6 + 0.01
    assert any(replayed(gaps, class_sizes=TREC).faults())
