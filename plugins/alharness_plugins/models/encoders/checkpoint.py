"""The files of a Hugging Face model: which revision is meant, and its download.

Nothing here imports PyTorch, and nothing asks the network for what is already on disk.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

import alharness
from alharness import UsageError

SETTINGS_AND_VOCABULARIES = (".json", ".txt", ".model", ".codes", ".jinja")
# sentence-transformers numbers its modules' folders: 1_Pooling, or in a Router query_1_Pooling.
IN_A_MODULE = re.compile(r"\d|[^/]+_\d+_[A-Z][A-Za-z]*/")


class Checkpoint:
    """A model's name on huggingface.co, or a folder that holds its files.

    `layout` names the file that says which layers the model has, where it has that file.
    """

    def __init__(
        self, name: str, revision: str | None = None, *, layout: str = "modules.json"
    ) -> None:
        self.name = name = os.path.expanduser(name)  # noqa: PTH111  A Path would drop "./".
        self.revision = revision
        self._layout = layout
        self.is_local = Path(name).is_dir()
        looks_like_a_path = name.startswith(".") or Path(name).is_absolute() or name.count("/") > 1
        if looks_like_a_path and not self.is_local:
            raise ValueError(f"the folder {name!r} does not exist")
        if self.is_local and not set(name) & set("./\\"):  # Only a path counts by its content.
            raise ValueError(f"write ./{name} for the folder of that name")
        if self.is_local and revision:
            raise ValueError("revision is only for a model on huggingface.co")
        alharness.require("torch", "transformers", "sentence_transformers", extra="transformers")

    @cached_property
    def digest(self) -> str:
        """Return the hub's commit or the folder's hash. A branch keeps its first known commit."""
        if self.is_local:
            folder = Path(self.name)
            names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
            return digest_of(folder / name for name in self._needed(names))
        from huggingface_hub import HfApi, errors

        with self._failing_clearly():
            with suppress(errors.RevisionResolutionError):
                known = HfApi().resolve_revision(
                    self.name, revision=self.revision, local_files_only=True
                )
                if known.resolved:
                    return known.resolved
            return HfApi().resolve_revision(self.name, revision=self.revision).resolved

    def folder(self) -> Path:
        """Download the files that are missing or cut short, and return their folder."""
        commit = self.digest
        if self.is_local:
            return Path(self.name)
        from huggingface_hub import hf_hub_download, is_offline_mode, try_to_load_from_cache

        if is_offline_mode():
            return self._cached_folder()
        with self._failing_clearly():
            sizes = self._sizes()
            for name in self._needed(sizes):
                path = try_to_load_from_cache(self.name, name, revision=commit)
                is_there = isinstance(path, str)
                if not is_there or Path(str(path)).stat().st_size != sizes[name]:
                    path = hf_hub_download(
                        self.name, name, revision=commit, force_download=is_there
                    )
        return Path(str(path)).parents[name.count("/")]

    def _cached_folder(self) -> Path:
        """Return the cached folder without a download. Loading will show if a file is missing.

        Only the layout file is checked here, since without it a model would load, but with another
        pooling.
        """
        from huggingface_hub import errors, get_cached_repo_tree, try_to_load_from_cache

        def cached(name: str) -> object:
            """Return the file's path, a mark that the model has no such file, or else None."""
            with suppress(errors.CachedRepoTreeNotFoundError):
                listing = get_cached_repo_tree(self.name, revision=self.digest)
                if all(file.path != name for file in listing):
                    return False
            return try_to_load_from_cache(self.name, name, revision=self.digest)

        layout, config = cached(self._layout), cached("config.json")
        paths = [Path(each) for each in (layout, config) if isinstance(each, str)]
        if layout is None or not paths:
            raise self._not_cached()
        return paths[0].parent

    def _not_cached(self) -> UsageError:
        return UsageError(
            f"HF_HUB_OFFLINE is set, and the cache does not hold all of {self.name!r}. "
            "Run once without it, or give a folder that holds the model's files."
        )

    def _sizes(self) -> dict[str, int]:
        """Return the size of each file, from the listing that a download leaves in the cache."""
        from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

        try:
            files = get_cached_repo_tree(self.name, revision=self.digest)
        except errors.CachedRepoTreeNotFoundError:
            snapshot_download(self.name, revision=self.digest, allow_patterns="config.json")
            files = get_cached_repo_tree(self.name, revision=self.digest)
        return {file.path: file.size for file in files}

    def _needed(self, names: Iterable[str]) -> list[str]:
        """Pick the settings, the vocabularies and one form of the weights, but never code."""
        paths = [
            PurePosixPath(name) for name in names if "/" not in name or IN_A_MODULE.match(name)
        ]
        safe = [path for path in paths if path.suffix == ".safetensors"]
        pickled = [path for path in paths if path.match("pytorch_model*.bin")]
        weights = safe + [path for path in pickled if all(path.parent != s.parent for s in safe)]
        if not weights:
            raise UsageError(f"{self.name!r} has no model.safetensors and no pytorch_model.bin.")
        others = [path for path in paths if path.suffix in SETTINGS_AND_VOCABULARIES]
        return sorted(map(str, others + weights))

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        """Turn the errors of the hub's client into a `UsageError` that says what to do."""
        from huggingface_hub import errors, is_offline_mode

        try:
            yield
        except errors.RevisionNotFoundError as error:
            raise UsageError(f"{self.name!r} has no revision {self.revision!r}.") from error
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise UsageError(
                f"{self.name!r} is neither a folder nor a model that you can read on "
                "huggingface.co."
            ) from error
        except Exception as error:  # The hub's client lets through many kinds, with no one base.
            if isinstance(error, UsageError):
                raise
            if is_offline_mode():
                raise self._not_cached() from error
            cause = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
            raise UsageError(
                f"Cannot download {self.name!r} from huggingface.co{cause}. Check its name and "
                "the connection, give a folder that holds its files, or set HF_HUB_OFFLINE=1 to "
                "use what is in the cache."
            ) from error


def digest_of(files: Iterable[Path]) -> str:
    """Return a digest of the files' contents, which does not depend on where they are."""
    digests = [_digest(path.resolve(), path.stat().st_ctime_ns) for path in files]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


@lru_cache(maxsize=64)
def _digest(path: Path, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
