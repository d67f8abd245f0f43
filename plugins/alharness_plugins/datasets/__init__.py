"""The named data sets."""

import alharness
from alharness_plugins.datasets.embedded import Imdb, RottenTomatoes


@alharness.hookimpl
def alharness_datasets() -> dict[str, type[alharness.Dataset]]:
    return {"imdb": Imdb, "rotten-tomatoes": RottenTomatoes}
