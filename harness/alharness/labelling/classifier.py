"""Offers the model that the answers have trained, for predicting other texts from Python."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from alharness.api import Floats
from alharness.errors import UsageError
from alharness.labelling.calibration import calibration_at
from alharness.labelling.opening import LabelOptions, opened
from alharness.labelling.session import Session
from alharness.labelling.trainer import Trainer
from alharness.loop.classifier import Classifier
from alharness.notices import notice
from alharness.readers.spelling import normalise_text

if TYPE_CHECKING:
    import pandas as pd


class TextClassifier:
    """A trained model that takes texts, and gives the names of classes."""

    def __init__(self, session: Session, trainer: Trainer) -> None:
        self.classes = session.classes
        self._model = trained_model(session, trainer)
        self._calibration = calibration_at(session.snapshot(), trainer)

    def __repr__(self) -> str:
        return f"<classifier for {', '.join(self.classes)}>"

    def predict(self, texts: Iterable[str]) -> list[str]:
        """Return the likeliest class of each text."""
        return [self.classes[label] for label in self._probabilities(texts).argmax(axis=1)]

    def predict_proba(self, texts: Iterable[str]) -> pd.DataFrame:
        """Return a row for each text and a column for each class. A Series keeps its index."""
        import pandas as pd

        index = texts.index if isinstance(texts, pd.Series) else None
        return pd.DataFrame(self._probabilities(texts), index, list(self.classes))

    def _probabilities(self, texts: Iterable[str]) -> Floats:
        if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
            raise UsageError("Give a list or one column of texts, as in predict([text]).")
        texts = list(texts)
        if others := [text for text in texts if not isinstance(text, str)]:
            raise UsageError(f"Every text must be a string, but one is {others[0]!r:.60}.")
        if not texts:
            return np.zeros((0, len(self.classes)))
        return self._calibration.apply(self._model.predict_proba(list(map(normalise_text, texts))))


def trained_model(session: Session, trainer: Trainer) -> Classifier:
    """Return the model that users get, and tell them of any class that it has no example of."""
    snapshot = session.snapshot()
    snapshot.require_two_classes()
    seen = set(trainer.learner(snapshot).rows_before_extra.labels.tolist())
    if unseen := [name for label, name in enumerate(session.classes) if label not in seen]:
        notice(f"The model has no example of {', '.join(unseen)} to train on.")
    trained = trainer.classifier(snapshot)
    if hasattr(trained.model, "use_full_precision"):
        trained.model.use_full_precision()
    return trained


def classifier(
    file: str | Path,
    *,
    model: str | None = None,
    augmenter: str | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    text_column: str | Sequence[str] | None = None,
    label_column: str | None = None,
) -> TextClassifier:
    """Train the model of `alharness label FILE` from its answers. Nothing is written.

    The keywords take the place of the choices that `label` remembers.
    """
    given = {
        "model": model,
        "augmenter": augmenter,
        "plugins": [plugin] if isinstance(plugin, str | Path) else plugin,
        "text_column": [text_column] if isinstance(text_column, str) else text_column,
        "label_column": label_column,
    }
    given = {name: value for name, value in given.items() if value is not None}
    call = LabelOptions(given, writes=False, only_predicts=True)
    with opened(Path(file).expanduser(), call) as (session, trainer):
        return TextClassifier(session, trainer)
