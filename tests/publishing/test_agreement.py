"""The tolerances, on made-up replays that are as noisy as a network's on other hardware."""

import numpy as np

from alharness.loop.replay import ReplayedRound
from alharness.records import Evaluation
from alharness.verifying.agreement import Agreement
from alharness.verifying.tolerances import Tolerance
from made_up import arm, record

ROUND = record(arm()).rounds[0]


def replayed(gaps, overlap=1, is_network=True):
    """`gaps` has a row per seed and a column per round."""
    agreement = Agreement("f1", Tolerance.of(is_network=is_network, test_texts=5000))
    for seed, row in enumerate(gaps):
        scores = [Evaluation(scores={"f1": 0.5 - gap}, collapsed=False) for gap in row]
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


def test_only_a_network_may_lose_a_quarter_of_its_picks():
    assert replayed(noise(0) / 10, 0.75).is_close
    assert "only 75% of its picks" in replayed(np.zeros((10, 15)), 0.75, is_network=False).doubt
