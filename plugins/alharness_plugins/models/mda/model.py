"""The `mda-bilstm` plugin."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Literal, Self

import numpy as np

import alharness
from alharness_plugins.models.mda.lexicon import ViewVectors, view_vectors_of
from alharness_plugins.models.mda.views import VIEWS, tagger
from alharness_plugins.models.networks.plugin import KerasModel
from alharness_plugins.models.networks.schedule import Schedule


class MDABiLSTM(KerasModel):
    """A BiLSTM over several views of a Chinese text.

    Wang, Xu, Liu and Chen (2022). The defaults are the paper's final model, and its seven other
    variants are settings of `views`, `fusion` and `attention`.

    The paper's prose fixes the views, jieba, CBOW, the length, the order of the layers and the
    loss. Its settings and formulas were not at hand, so all else is this project's choice.
    """

    version = 2

    def __init__(
        self,
        views: str = "char_4tag_pos+word+char",
        fusion: Literal["concat", "dot"] = "concat",
        attention: bool = True,
        width: int = 64,
        hidden: int = 64,
        dropout: float = 0.3,
        max_tokens: int = 128,
        steps: int | None = None,
        epochs: int | None = None,
    ) -> None:
        super().__init__()
        if sys.version_info >= (3, 14) and find_spec("gensim") is None:
            raise ValueError("it needs gensim, which cannot be installed after Python 3.13")
        alharness.require("jieba", "gensim", extra="chinese")
        self._views = tuple(views.split("+"))
        if not set(self._views) <= set(VIEWS) or len(set(self._views)) < len(self._views):
            raise ValueError(f"views must be some of {', '.join(VIEWS)}, each once, joined by +")
        if fusion not in ("concat", "dot"):
            raise ValueError("fusion must be concat or dot")
        if fusion == "dot" and len(self._views) != 2:
            raise ValueError("fusion=dot needs two views, such as views=char_4tag_pos+word")
        for name, size in {"width": width, "hidden": hidden, "max_tokens": max_tokens}.items():
            if size < 1:
                raise ValueError(f"{name} must be at least 1")
        if not 0 <= dropout < 1:
            raise ValueError("dropout must be at least 0 and below 1")
        self.views = views
        self.fusion = fusion
        self.attention = attention
        self.width = width
        self.hidden = hidden
        self.dropout = dropout
        self.max_tokens = max_tokens
        self.steps = steps
        self.epochs = epochs
        self.schedule = Schedule(steps, epochs, passes=4, min_steps=24)
        self.ignores_weights = epochs is not None
        self._pool_lexicon: ViewVectors | None = None

    def prepare(self, pool_texts: Sequence[str]) -> None:
        """Train Word2Vec on the pool, and load Keras and jieba so that no fit pays for that."""
        super().prepare(pool_texts)
        tagger()
        self._pool_lexicon = self._lexicon(pool_texts)

    def fit(
        self,
        texts: Sequence[str],
        labels: alharness.Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: alharness.Floats | None = None,
    ) -> Self:
        from alharness_plugins.models.mda.fitted import fit
        from alharness_plugins.models.mda.network import MDANetwork
        from alharness_plugins.models.networks.network import network_of

        plan = self.schedule.plan(texts, labels, weights, rng)
        lexicon = self._pool_lexicon or self._lexicon(plan.texts)
        layers = (len(self._views), self.width, self.fusion, self.hidden, self.attention)
        network = network_of(MDANetwork, *layers, n_classes)
        self.fitted = fit(network, lexicon, plan, self.dropout, rng)
        return self

    def _lexicon(self, texts: Sequence[str]) -> ViewVectors:
        return view_vectors_of(tuple(texts), self._views, self.width, self.max_tokens)
