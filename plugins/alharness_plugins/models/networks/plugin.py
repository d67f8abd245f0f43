"""The base classes of the Keras models: what the harness calls to fit them and to predict."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol, Self

import numpy as np

import alharness
from alharness_plugins.models.networks.backend_choice import require_backend
from alharness_plugins.models.networks.schedule import KERAS_DEFAULTS, Recipe, Schedule
from alharness_plugins.models.networks.vocabulary import lexicon_for

if TYPE_CHECKING:
    from alharness_plugins.models.networks.graphs import WordNetwork
    from alharness_plugins.models.networks.network import Output
    from alharness_plugins.models.networks.training import Trained
_TOKENISERS = {"keep": alharness.text.words, "remove": alharness.text.content_words}


class Fitted(Protocol):
    @property
    def trained(self) -> Trained: ...

    def predict(self, texts: Sequence[str], output: Output) -> alharness.Floats: ...


class KerasModel:
    """A model that imports Keras only once it is needed, so that planning does not wait for it."""

    fitted: Fitted

    def __init__(self) -> None:
        require_backend()

    @property
    def device(self) -> str:
        """Return where the fitted weights are: `cpu` or `gpu`."""
        return self.fitted.trained.device if hasattr(self, "fitted") else "cpu"

    @property
    def hardware(self) -> str | None:
        return self.fitted.trained.card if hasattr(self, "fitted") else None

    @property
    def precision(self) -> str:
        return "float32"

    def missing_gpu(self) -> str | None:
        from alharness_plugins.models.networks.backend import backend

        return backend.missing_gpu()

    def prepare(self, pool_texts: Sequence[str]) -> None:
        """Import Keras now, so that a fit's seconds hold no import."""
        import_module("alharness_plugins.models.networks.training")

    def predict_proba(self, texts: Sequence[str]) -> alharness.Floats:
        return self._predict(texts, "probabilities")

    def embed(self, texts: Sequence[str]) -> alharness.Floats:
        """Return the features that the output layer reads."""
        return self._predict(texts, "features")

    def _predict(self, texts: Sequence[str], output: Output) -> alharness.Floats:
        # With no texts, one empty text gives the array its width.
        return self.fitted.predict(texts if len(texts) else [""], output)[: len(texts)]


class WordModel(KerasModel):
    """A network over word embeddings, trained from scratch.

    With `epochs` it trains as a plain Keras script would: over every row, variants too, and with
    Keras' default initialisation and learning rate.
    """

    recipe: ClassVar[Recipe]
    _pool: Sequence[str] = ()

    def __init__(
        self,
        steps: int | None = None,
        epochs: int | None = None,
        max_tokens: int = 800,
        stop_words: Literal["keep", "remove"] = "keep",
    ) -> None:
        super().__init__()
        if max_tokens < 1:
            raise ValueError("max_tokens must be at least 1")
        if stop_words not in _TOKENISERS:
            raise ValueError("stop_words must be keep or remove")
        self.steps = steps
        self.epochs = epochs
        # Longer training scores no better, and at this length no run collapses to one class.
        self.schedule = Schedule(steps, epochs, passes=4, min_steps=48)
        self.ignores_weights = epochs is not None
        self.max_tokens = max_tokens
        self.stop_words = stop_words

    def network(self, n_classes: int) -> WordNetwork:
        raise NotImplementedError

    def prepare(self, pool_texts: Sequence[str]) -> None:
        """Note the pool, which goes to a card as a whole once any of it is predicted."""
        super().prepare(pool_texts)
        self._pool = pool_texts

    def __getstate__(self) -> dict[str, object]:
        """Keep the texts out of a pickle."""
        return {name: value for name, value in vars(self).items() if name != "_pool"}

    def fit(
        self,
        texts: Sequence[str],
        labels: alharness.Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: alharness.Floats | None = None,
    ) -> Self:
        self.fit_together([self], texts, labels, n_classes=n_classes, rngs=[rng], weights=weights)
        return self

    @staticmethod
    def fit_together(
        models: Sequence[WordModel],
        texts: Sequence[str],
        labels: alharness.Integers,
        *,
        n_classes: int,
        rngs: Sequence[np.random.Generator],
        weights: alharness.Floats | None = None,
    ) -> None:
        """Fit the restarts of one model, each as `fit` would with its generator."""
        from alharness_plugins.models.networks.fitted import fit

        first = models[0]
        recipe = first.recipe if first.epochs is None else KERAS_DEFAULTS
        plans = first.schedule.plans(texts, labels, weights, rngs)
        lexicon = lexicon_for(_TOKENISERS[first.stop_words], first.max_tokens)
        fits = fit(first.network(n_classes), recipe, lexicon, plans, rngs, first._pool)
        for model, fitted in zip(models, fits, strict=True):
            model.fitted = fitted
