"""`finetune`'s work as other libraries do it: the same encoder, steps, batch size and rate.

Each has `fit` and `predict_proba`, as a model of alharness does.
"""

import math
import tempfile

import numpy as np
import torch
import transformers

BATCH_SIZE = 16
MAX_TOKENS = 128


def epochs_for(labels):
    """Five, or as many as make 60 steps. small-text can only train whole epochs."""
    return max(5, math.ceil(60 / math.ceil(labels / BATCH_SIZE)))


def steps_for(labels):
    return epochs_for(labels) * math.ceil(labels / BATCH_SIZE)


class SmallText:
    """Set up for speed: no early stopping, and texts are padded only to the longest of them all."""

    def __init__(self, folder, rate, all_texts):
        self._folder, self._rate = folder, rate
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        tokens = tokenizer(
            all_texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        rows = zip(tokens.input_ids[:, None], tokens.attention_mask[:, None], strict=True)
        self._rows = dict(zip(all_texts, rows, strict=True))

    def fit(self, texts, labels, *, n_classes, rng):
        import small_text

        torch.manual_seed(rng.integers(2**32))
        self._classes = np.arange(n_classes)
        self._classifier = small_text.TransformerBasedClassification(
            small_text.TransformerModelArguments(self._folder),
            n_classes,
            num_epochs=epochs_for(len(texts)),
            lr=self._rate,
            mini_batch_size=BATCH_SIZE,
            class_weight="balanced",
            cache_dir=None,
        )
        # It insists on a validation set, which would otherwise take a tenth of the labels.
        validation = self._dataset(texts[:1], labels[:1])
        self._classifier.fit(
            self._dataset(texts, labels), validation, early_stopping="none", model_selection="none"
        )

    def predict_proba(self, texts):
        return self._classifier.predict_proba(self._dataset(texts, [0] * len(texts)))

    def _dataset(self, texts, labels):
        import small_text

        rows = [(*self._rows[text], int(label)) for text, label in zip(texts, labels, strict=True)]
        return small_text.TransformersDataset(rows, target_labels=self._classes)


class Trainer:
    """transformers' `Trainer`, with padding by batch, and in bfloat16 on a GPU."""

    def __init__(self, folder, rate):
        self._folder, self._rate = folder, rate
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def fit(self, texts, labels, *, n_classes, rng):
        rows = zip(self._tokens(texts), labels.tolist(), strict=True)
        self._scratch = tempfile.TemporaryDirectory()
        self._trainer = transformers.Trainer(
            transformers.AutoModelForSequenceClassification.from_pretrained(
                self._folder, num_labels=n_classes
            ),
            transformers.TrainingArguments(
                self._scratch.name,
                max_steps=steps_for(len(texts)),
                learning_rate=self._rate,
                warmup_steps=0.1,
                weight_decay=0.01,
                per_device_train_batch_size=BATCH_SIZE,
                per_device_eval_batch_size=128,
                bf16=torch.cuda.is_available(),
                save_strategy="no",
                disable_tqdm=True,
                seed=int(rng.integers(2**31)),
            ),
            train_dataset=[row | {"label": label} for row, label in rows],
            processing_class=self._tokenizer,
        )
        self._trainer.train()

    def predict_proba(self, texts):
        logits = self._trainer.predict(self._tokens(texts)).predictions
        return torch.as_tensor(logits).softmax(dim=1).numpy()

    def _tokens(self, texts):
        tokens = self._tokenizer(texts, truncation=True, max_length=MAX_TOKENS)
        return [{"input_ids": ids} for ids in tokens.input_ids]
