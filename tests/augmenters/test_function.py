import random

import numpy as np
import pytest

import alharness
from alharness_plugins.augmenters import alharness_adapt
from alharness_plugins.augmenters.function import Function
from alharness_plugins.augmenters.placebos import Repeat
from support import simulate


def augment(augmenter, *texts, seed=0):
    return augmenter.augment(texts, np.zeros(len(texts), int), np.random.default_rng(seed))


def test_repeats_and_the_original_are_dropped():
    assert augment(Function(str.upper), "good", "BAD") == [["GOOD"], []]


@pytest.mark.parametrize("draw", [random.random, np.random.random])
def test_in_a_run_the_global_generators_follow_the_seed(draw):
    def variants():
        run = simulate(augmenter=lambda text: f"{text} {draw()}")
        return [example.variants for example in run.ledger.examples]

    first = variants()
    assert len(first[0]) == 5
    assert first == variants()


def test_a_result_that_is_no_string_is_an_error():
    with pytest.raises(alharness.ContractError, match=r"split must return a string.*\['good'\]"):
        augment(Function(str.split), "good")


def test_bad_parameters_are_named():
    with pytest.raises(ValueError, match="call must be a function, not 3"):
        Function(3)
    with pytest.raises(ValueError, match="n must"):
        Function(str.upper, n=0)


def test_the_hook_adapts_only_functions_and_only_as_augmenters():
    assert augment(alharness_adapt("augmenter", str.upper), "good") == [["GOOD"]]
    assert alharness_adapt("sampler", str.upper) is None
    for other in ["upper", Repeat, Repeat()]:
        assert alharness_adapt("augmenter", other) is None
