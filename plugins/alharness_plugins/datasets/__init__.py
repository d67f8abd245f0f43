"""The named data sets."""

import alharness
from alharness_plugins.datasets.downloaded import AgNews, CustomerReviews, ImdbFull, Subj, Trec6
from alharness_plugins.datasets.embedded import Imdb, RottenTomatoes


@alharness.hookimpl
def alharness_datasets() -> dict[str, type[alharness.Dataset]]:
    return {
        "imdb": Imdb,
        "rotten-tomatoes": RottenTomatoes,
        "imdb-full": ImdbFull,
        "trec6": Trec6,
        "subj": Subj,
        "cr": CustomerReviews,
        "ag-news": AgNews,
    }
