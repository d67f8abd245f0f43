"""The named data sets."""

import alharness
from alharness_plugins.datasets.downloaded import (
    AgNews,
    Banking77,
    Clinc150,
    Counterfactual,
    CustomerReviews,
    ImdbFull,
    Sst5,
    Subj,
    Trec6,
)
from alharness_plugins.datasets.embedded import Imdb, RottenTomatoes
from alharness_plugins.datasets.recorded import (
    Banking77Llm,
    FilmsLlm,
    NewsCrowd,
    Politeness,
    Stance,
)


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
        "banking77": Banking77,
        "clinc150": Clinc150,
        "sst5": Sst5,
        "counterfactual": Counterfactual,
        "banking77-llm": Banking77Llm,
        "stance": Stance,
        "politeness": Politeness,
        "films-llm": FilmsLlm,
        "news-crowd": NewsCrowd,
    }
