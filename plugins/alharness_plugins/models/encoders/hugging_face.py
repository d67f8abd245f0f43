"""Encoders in the Hugging Face format, run by keras-hub."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alharness import Floats, UsageError

FILES = ["config.json", "tokenizer.json", "model.safetensors"]
ARCHITECTURES = ["albert", "bert", "distilbert", "roberta", "xlm-roberta"]


@dataclass(frozen=True)
class HuggingFace:
    """A model's name on huggingface.co, or a folder that holds its files."""

    name: str

    def files(self) -> list[Path]:
        """What the output depends on, downloaded if need be."""
        folder = Path(self.name) if Path(self.name).is_dir() else self._download()
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise UsageError(f"The encoder {self.name!r} has no {' and no '.join(missing)}.")
        architecture = json.loads((folder / "config.json").read_bytes()).get("model_type")
        if architecture not in ARCHITECTURES:
            raise UsageError(
                f"The encoder {self.name!r} is of type {architecture!r}. "
                f"These work: {', '.join(ARCHITECTURES)}."
            )
        return [folder / name for name in FILES]

    def load(self, max_tokens: int) -> Callable[[str], Floats]:
        """A function from a text to a vector per token."""
        from alharness_plugins.models.networks.backend import Inputs, Tensor, backend, keras

        # isort: split
        import keras_hub
        from tokenizers import Tokenizer, Truncation

        folder = self.files()[0].parent
        backbone = keras_hub.models.Backbone.from_preset(str(folder))
        groups = (backbone.trainable_variables, backbone.non_trainable_variables)
        weights = [[keras.ops.copy(variable) for variable in group] for group in groups]
        limit = min(max_tokens, backbone.max_sequence_length)
        # The model's own tokeniser: keras-hub's for ALBERT makes <unk> of capitals and accents.
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()

        @backend.compile
        def forward(weights: list[list[Tensor]], inputs: Inputs) -> Tensor:
            batch = {name: inputs[name][None] for name in backbone.input}
            output, _ = backbone.stateless_call(*weights, batch)
            return output["sequence_output"] if isinstance(output, dict) else output

        def encode(text: str) -> Floats:
            ids = tokenizer.encode(text, padding=None, truncation=Truncation(limit)).ids
            tokens, mask, segments = np.zeros((3, min(backend.room_for(len(ids)), limit)), np.int32)
            tokens[: len(ids)], mask[: len(ids)] = ids, 1
            inputs = {"token_ids": tokens, "padding_mask": mask, "segment_ids": segments}
            return np.asarray(forward(weights, inputs))[0, : len(ids)]

        return encode

    def _download(self) -> Path:
        from huggingface_hub import errors, snapshot_download

        try:
            with suppress(errors.LocalEntryNotFoundError):
                return Path(
                    snapshot_download(self.name, allow_patterns=FILES, local_files_only=True)
                )
            return Path(snapshot_download(self.name, allow_patterns=FILES))
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise UsageError(
                f"The encoder {self.name!r} is neither a folder nor a model that you can read "
                "on huggingface.co."
            ) from error
        except (OSError, errors.HTTPError) as error:  # type: ignore[attr-defined]
            raise UsageError(
                f"Cannot download the encoder {self.name!r} from huggingface.co. Check its name "
                f"and the connection, or set encoder= to a folder with {', '.join(FILES)}."
            ) from error
