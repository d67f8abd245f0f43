"""Files that are downloaded once, checked, and kept in the cache."""

from pathlib import Path
from typing import ClassVar

import alharness

GITHUB = "https://raw.githubusercontent.com/"

_TIMEOUT = (5, 30)
"""Seconds to wait for a connection, and then for each piece of the file."""


class Download:
    """The part that all downloaded data sets share."""

    name: ClassVar[str]
    address: ClassVar[str]
    sums: ClassVar[dict[str, str]]
    """The SHA-256 sum of each file, by its path under `address`. The cache keeps only its name."""

    def fetch(self) -> Path:
        """Download the files that are missing or damaged, and return their folder."""
        import pooch

        pooch.get_logger().setLevel("WARNING")  # The progress bar says enough.
        folder = alharness.cache.directory() / "datasets" / self.name
        for path, sha256 in self.sums.items():
            file = Path(path).name
            downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT)
            try:
                pooch.retrieve(self.address + path, sha256, file, folder, downloader=downloader)
            except (OSError, ValueError) as error:
                raise alharness.UsageError(
                    f"{self.name}: {_cause(error, folder / file)}. "
                    f"Get {' and '.join(self.address + name for name in self.sums)} "
                    f"and put {'them' if len(self.sums) > 1 else 'it'} in {folder}"
                ) from None
        return folder


def _cause(error: Exception, path: Path) -> str:
    if not isinstance(error, OSError):
        return f"the download of {path.name} has the wrong SHA-256 sum"
    failure = f"cannot be downloaded ({error.strerror or type(error).__name__})"
    if path.is_file():
        return f"the cached {path.name} has the wrong SHA-256 sum, and a new one {failure}"
    return f"{path.name} {failure}"
