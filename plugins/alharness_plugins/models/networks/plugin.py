"""What the Keras models have in common as plugins."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

import alharness
from alharness_plugins.models.networks.backend_choice import require_backend

if TYPE_CHECKING:
    from alharness_plugins.models.networks.network import Output
    from alharness_plugins.models.networks.training import Trained


class Fitted(Protocol):
    @property
    def trained(self) -> Trained: ...

    def predict(self, texts: Sequence[str], output: Output) -> alharness.Floats: ...


class KerasModel:
    """Keras is imported only when it is needed, so planning a benchmark does not wait for it."""

    fitted: Fitted

    def __init__(self) -> None:
        require_backend()

    @property
    def device(self) -> str:
        """Where the fitted weights lie."""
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
        """What the output layer reads."""
        return self._predict(texts, "features")

    def _predict(self, texts: Sequence[str], output: Output) -> alharness.Floats:
        # With no texts, one empty text gives the array its width.
        return self.fitted.predict(texts if len(texts) else [""], output)[: len(texts)]
