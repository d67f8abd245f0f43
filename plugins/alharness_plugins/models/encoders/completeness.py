"""Refuses a checkpoint that is not whole.

Where weights or a vocabulary are missing, transformers makes up random or empty ones and goes on.
"""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import transformers
from transformers import PreTrainedModel

from alharness import UsageError
from alharness_plugins.models.encoders import hardware

Report = Mapping[str, set[Any]]
"""What transformers says of a loading: which weights are missing, unexpected or of another size."""

WITH_REPORT: dict[str, Any] = {"output_loading_info": True, "ignore_mismatched_sizes": True}
"""The options that make `from_pretrained` return a `Report`, with all faults left to the caller."""

GIT_LFS_POINTER = b"version https://git-lfs"


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Silence the libraries while an encoder loads, and turn any fault into one clear line."""
    # Both would report, in every worker, that the checkpoint's language-model head goes unused.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    with hardware.explaining_memory_errors(name):
        try:
            yield
        except Exception as error:  # The libraries raise many kinds, with no one base.
            if hardware.is_out_of_memory(error):
                raise
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            if "trust_remote_code" in str(error):
                reason = "it needs code of its own, which alharness never runs"
            raise UsageError(f"Cannot load the encoder {name!r}: {reason}.") from error


@contextmanager
def collecting_reports() -> Iterator[list[Report]]:
    """Gives the report of each network loaded meanwhile, which sentence-transformers discards."""
    reports: list[Report] = []
    from_pretrained = vars(PreTrainedModel)["from_pretrained"].__func__

    def reporting(cls: type, /, *args: Any, **kwargs: Any) -> Any:
        network, report = from_pretrained(cls, *args, **kwargs | WITH_REPORT)
        reports.append(report)
        return network

    with mock.patch.object(PreTrainedModel, "from_pretrained", classmethod(reporting)):
        yield reports


def check_no_lfs_pointers(folder: Path) -> None:
    """Raises `ValueError` for the stub that git leaves in place of a large file."""
    for path in [*folder.glob("*.safetensors"), *folder.glob("pytorch_model*.bin")]:
        if path.stat().st_size < 1000 and path.read_bytes().startswith(GIT_LFS_POINTER):
            raise ValueError(f"its {path.name} only points to the weights, so run git lfs pull")


def check_pooling(folder: Path) -> None:
    """Raises `ValueError` if the pooling's settings or their entry in modules.json are lost."""
    listing = folder / "modules.json"
    if not listing.is_file():
        if (folder / "1_Pooling").is_dir():
            raise ValueError("it lacks modules.json, without which its own pooling is not used")
        return
    for module in json.loads(listing.read_bytes()):
        settings = f"{module['path']}/config.json"
        if module["type"].endswith(".Pooling") and not (folder / settings).is_file():
            raise ValueError(f"it lacks {settings}")


def check_weights(report: Report) -> None:
    """Raises `ValueError` unless the files hold each weight that the network uses."""
    if report["mismatched_keys"]:
        name, *_ = min(report["mismatched_keys"])
        raise ValueError(f"its weight {name} has another size than its config.json says")
    # Many checkpoints leave out BERT's pooler, on which no token's vector depends.
    missing = sorted(name for name in report["missing_keys"] if "pooler" not in name.split("."))
    if not missing:
        return
    reason = f"its files lack {len(missing)} of the network's weights, such as {missing[0]}"
    for name in sorted(report["unexpected_keys"]):
        if name.endswith(missing[0]):
            prefix = name.removesuffix(missing[0])
            raise ValueError(f"{reason}. Save them without {prefix!r} before their names")
    raise ValueError(reason)


def check_finite(network: Any) -> None:
    """Raises `ValueError` for the weights that a diverged training leaves behind."""
    for name, weight in network.named_parameters():
        if not weight.detach().sum().isfinite():
            raise ValueError(f"its weight {name} holds values that are not finite numbers")


def check_tokenizer(tokenizer: Any, config: Any) -> None:
    """Raises `ValueError` unless the tokenizer's vocabulary could be the network's."""
    expected = getattr(config.get_text_config(), "vocab_size", None)
    if expected is None:  # The network reads characters, as CANINE does.
        return
    ordinary = set(tokenizer.get_vocab().values()) - set(tokenizer.added_tokens_decoder)
    # Some networks have spare rows in their table of tokens, but never most of them.
    if len(tokenizer) < expected / 2 or max(ordinary, default=0) >= expected:
        raise ValueError(
            f"its tokenizer is missing or is another model's, with {len(tokenizer):,} tokens where "
            f"the network has {expected:,}. Save the model's own tokenizer beside its weights"
        )
