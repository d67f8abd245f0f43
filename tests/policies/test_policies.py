import numpy as np
import pytest

from alharness import Generate, History, Label, Purchase, UsageError
from alharness_plugins.policies.guided import Guided, GuidedHybrid
from alharness_plugins.policies.rare import LabelOnly, MakeBalancedCostBound, RoundRobin
from alharness_plugins.policies.switch import Switch
from support import outcome, plan, simulate

LABEL, GENERATE = Label(50), Generate(50, negatives=3)
WRITTEN = Purchase(True, np.repeat([1, 0], [50, 150]), 7.5)


def labelled(positives):
    return Purchase(False, np.repeat([0, 1], [50 - positives, positives]), 1.5)


def history(*purchases, f1=()):
    return History(purchases, 50, 0.03, 0.15, lambda batches, folds: f1[batches - 1])


@pytest.mark.parametrize(
    ("generated", "bound", "order"), [(0, 1.5, GENERATE), (1, 0.231, GENERATE), (2, 0.018, LABEL)]
)
def test_mb_cb_s_worked_example(generated, bound, order):
    so_far = history(labelled(0), *[WRITTEN] * generated)
    assert MakeBalancedCostBound().bound(so_far) == pytest.approx(bound, abs=5e-4)
    assert MakeBalancedCostBound().next(so_far) == order


def test_mb_cb_labels_first_and_while_positives_are_cheap():
    assert MakeBalancedCostBound().next(history()) == LABEL
    assert MakeBalancedCostBound().next(history(labelled(25))) == LABEL
    two = history(labelled(1), labelled(3))
    assert MakeBalancedCostBound().bound(two) == pytest.approx(1 - np.sqrt(np.log(2) / 2))


def test_the_simple_rivals():
    histories = [history(), history(WRITTEN), history(WRITTEN, labelled(1))]
    assert list(map(RoundRobin().next, histories)) == [GENERATE, LABEL, GENERATE]
    assert list(map(Guided().next, histories)) == [GENERATE] * 3
    assert list(map(LabelOnly().next, histories)) == [LABEL] * 3


def test_guided_hybrid_switches_for_good_once_six_estimates_level_off():
    flat, rising = [0.5] * 7, [0.1, 0.2, 0.3, 0.4, 0.4, 0.4, 0.4]
    assert GuidedHybrid().next(history(*[WRITTEN] * 5, f1=flat)) == GENERATE
    assert GuidedHybrid().next(history(*[WRITTEN] * 6, f1=flat)) == LABEL
    assert GuidedHybrid().next(history(*[WRITTEN] * 6, f1=rising)) == GENERATE
    assert GuidedHybrid().next(history(*[WRITTEN] * 7, f1=rising)) == LABEL
    assert GuidedHybrid().next(history(*[WRITTEN] * 6, labelled(1), f1=np.arange(7))) == LABEL


def test_training_keeps_the_positives_and_three_negatives_for_each():
    purchases = labelled(0), labelled(2), WRITTEN, labelled(40)
    kept = LabelOnly().training_set(history(*purchases), np.random.default_rng(0))
    labels = np.concatenate([purchase.labels for purchase in purchases])
    batch = np.repeat(range(4), [50, 50, 200, 50])
    counts = [np.bincount(labels[kept][batch[kept] == b], minlength=2).tolist() for b in range(4)]
    assert counts == [[3, 0], [6, 2], [150, 50], [10, 40]]
    earlier = LabelOnly().training_set(history(*purchases[:2]), np.random.default_rng(0))
    assert earlier.tolist() == kept[:11].tolist()


def test_switch_hands_over_with_the_first_batch_that_begins_at_enough_labels():
    switch = Switch("ee:alpha=0.5;explore=0.25", at=60)
    assert switch.next(history(labelled(1))) == LABEL
    order = switch.next(history(labelled(1), labelled(1)))
    assert (order.n, order.sampler.alpha, order.sampler.explore) == (50, 0.5, 0.25)


def test_a_run_that_switches_is_each_samplers_run_in_turn():
    def rounds(**choices):
        return outcome(simulate(**choices).rounds)

    assert rounds(policy="switch:to=margin,at=12") == rounds(sampler="margin")
    late, never = rounds(sampler="coreset", policy="switch:at=18"), rounds(sampler="coreset")
    assert late[:2] == never[:2]
    assert late[2] != never[2]


def test_switch_names_an_unknown_sampler_before_any_run():
    with pytest.raises(UsageError, match=r"switch.*margni.*margin"):
        plan(policy="switch:to=margni")
