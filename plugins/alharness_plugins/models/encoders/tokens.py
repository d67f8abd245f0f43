"""Turns texts into a transformer's inputs. Each text is tokenised once, and padded by batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from alharness import Integers

KEPT_TEXTS = 100_000
AT_ONCE = 256

Inputs = dict[str, Any]


class Tokens:
    def __init__(self, model: Any, prompt: str | None) -> None:
        self._model = model
        self._prompt = prompt
        sample = model.preprocess(["a"], prompt=prompt)
        self._names = [name for name in ("input_ids", "token_type_ids") if name in sample]
        self._settings = {name: x for name, x in sample.items() if not torch.is_tensor(x)}
        self._padding = model.tokenizer.pad_token_id
        self._kept: dict[str, Integers] = {}

    def __call__(self, texts: Sequence[str]) -> list[Integers]:
        """For each text, a row of token ids and perhaps one of segment ids."""
        kept = self._kept = self._kept if len(self._kept) < KEPT_TEXTS else {}
        # Sorted, because the library pads what it tokenises together.
        new = sorted({text for text in texts if text not in kept}, key=len)
        for start in range(0, len(new), AT_ONCE):
            batch = new[start : start + AT_ONCE]
            plain = [text.replace("<br />", " ") for text in batch]
            inputs = self._model.preprocess(plain, prompt=self._prompt)
            ids = np.stack([inputs[name] for name in self._names], axis=1, dtype=np.int32)
            for text, rows, mask in zip(batch, ids, inputs["attention_mask"].numpy(), strict=True):
                # Some tokenisers make no token of an empty text, and a network needs one.
                kept[text] = rows[:, mask > 0] if mask.any() else self._blank(1)
        return [kept[text] for text in texts]

    def padded(self, tokens: Sequence[Integers], length: int, device: torch.device) -> Inputs:
        ids = np.repeat(self._blank(length)[:, None], len(tokens), axis=1).astype(np.int64)
        mask = np.zeros(ids.shape[1:], np.int64)
        for row, own in enumerate(tokens):
            ids[:, row, : own.shape[1]], mask[row, : own.shape[1]] = own, 1
        arrays = {**dict(zip(self._names, ids, strict=True)), "attention_mask": mask}
        return self._settings | {name: torch.from_numpy(x).to(device) for name, x in arrays.items()}

    def _blank(self, length: int) -> Integers:
        blank = np.zeros((len(self._names), length), np.int32)
        blank[0] = self._padding
        return blank
