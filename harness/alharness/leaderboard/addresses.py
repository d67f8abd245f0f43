"""Where a distribution's source is published."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from urllib.parse import urlsplit

from alharness.store.files import is_web_address

_LABELS = ("source", "sourcecode", "repository", "github", "homepage")
"""Those of `[project.urls]` that may lead to the code, the likeliest first."""


def source_of(name: str) -> str | None:
    """From the installed distribution's project URLs, or the repository it was installed from."""
    try:
        installed = distribution(name)
    except (PackageNotFoundError, ValueError):
        return None
    entries = (entry.partition(",") for entry in installed.metadata.get_all("Project-URL") or ())
    urls = {re.sub(r"[\W_]", "", label).lower(): url for label, _, url in entries}
    candidates = [urls.get(label, "") for label in _LABELS]
    candidates += installed.metadata.get_all("Home-page") or ()
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        candidates.append(origin["url"])
    return next(filter(is_web_address, map(_without_secrets, candidates)), None)


def _without_secrets(url: str) -> str:
    parts = urlsplit(url.strip())
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
