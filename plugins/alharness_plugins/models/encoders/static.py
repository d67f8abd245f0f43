"""An encoder that only looks its tokens up in a table and averages them, as Model2Vec's do."""

from collections.abc import Sequence
from typing import Any, NoReturn

from alharness import Floats, UsageError

TEXTS_A_BATCH = 256


class Static:
    def __init__(self, name: str, model: Any, prompt: str | None) -> None:
        self._name = name
        self._model = model
        self._prompt = prompt

    def shapes(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """Nothing is padded, so any texts can share a batch."""
        return [(TEXTS_A_BATCH, 0)] * len(texts)

    def encode(self, texts: Sequence[str], *, pooled: bool) -> list[Floats]:
        if not pooled:
            self._refuse()
        plain = [text.replace("<br />", " ") for text in texts]
        settings = {"batch_size": TEXTS_A_BATCH, "show_progress_bar": False}
        return list(
            self._model.encode(plain, prompt=self._prompt, normalize_embeddings=True, **settings)
        )

    def copy(self, precision: str) -> NoReturn:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise UsageError(f"{self._name!r} is not a transformer, so it suits only `sentence`.")
