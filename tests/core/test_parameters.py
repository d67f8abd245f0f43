from dataclasses import dataclass, field
from typing import Any, Literal

import cloudpickle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alharness import UsageError
from alharness.registry.choice import choose, from_offer
from alharness.registry.discovery import Offer, Origin, Registry
from alharness.registry.parameters import parse, spell


class Tunable:
    def __init__(
        self,
        count: int = 1,
        share: "float" = 0.5,
        flag: bool = False,
        word: str = "a",
        limit: int | None = 3,
        mode: Literal["x", "y"] = "x",
        untyped=2,
    ):
        self.values = count, share, flag, word, limit, mode, untyped

    def select(self, query):
        return range(query.n)


REGISTRY = Registry()
KEYS = st.from_regex(r"[a-z][a-z_]{0,6}", fullmatch=True)
VALUES = st.text(st.characters(codec="utf-8", exclude_characters="=")).map(str.strip)


def tunable(written):
    offer = Offer("sampler", "tunable", Tunable, Origin("test"))
    return from_offer(REGISTRY, offer, parse(f"tunable:{written}")[1])


@given(KEYS, st.dictionaries(KEYS, VALUES))
def test_parsing_undoes_spelling(name, values):
    assert parse(spell(name, values)) == (name, values)


@given(
    st.integers(),
    st.floats(allow_nan=False),
    st.booleans(),
    st.from_regex(r"\w*", fullmatch=True),
    st.none() | st.integers(),
)
def test_a_label_gives_back_the_same_plugin(count, share, flag, word, limit):
    values = {"count": count, "share": share, "flag": flag, "word": word, "limit": limit}
    first = tunable(spell("", values)[1:])
    assert first.build().values[:5] == tuple(values.values())
    assert tunable(first.component.label.partition(":")[2]).component == first.component


def test_a_label_shows_only_what_differs_from_the_defaults():
    assert tunable("untyped=4, share=0.50,count=2").component.label == "tunable:count=2,untyped=4"
    assert tunable("share=.5").component == tunable("").component


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("cuont=2", "no parameter 'cuont'. Did you mean 'count'"),
        ("count=1.5", "count must be a valid integer, not '1.5'"),
        ("count=true", "count must be a valid integer"),
        ("share=nan", "share must be a number"),
        ("mode=z", "mode must be 'x' or 'y'"),
        ("untyped=many", "untyped must be a valid integer"),
        ("count", "write parameters as"),
        ("count=1,count=2", "count is given twice"),
    ],
)
def test_a_wrong_parameter_is_named(written, message):
    with pytest.raises(UsageError, match=message):
        tunable(written)


def test_a_constructor_s_refusal_is_passed_on():
    with pytest.raises(UsageError, match=r"Sampler ee: explore"):
        choose(REGISTRY, "sampler", "ee:explore=2")


@dataclass
class Unusual:
    seen: list = field(default_factory=list)
    weights: dict | None = None
    prompt: str = ""
    prior: Any = field(default_factory=lambda: np.ones(2))

    def select(self, query): ...


@pytest.mark.parametrize("prompt", ["~approx", "Say it again. " * 40])
def test_unusual_parameters_survive_the_way_to_a_worker(prompt):
    offer = Offer("sampler", "unusual", Unusual, Origin("test"))
    choice = from_offer(REGISTRY, offer, {"weights": '{"a": 1}', "prompt": prompt})
    assert choice.component.label == f'unusual:weights={{"a":1}},prompt={prompt}'
    assert cloudpickle.loads(cloudpickle.dumps(choice)).build().seen == []
