"""scikit-activeml takes no sparse matrix, so it gets row numbers, which a pipeline looks up."""

import numpy as np
import study
from scipy.sparse import vstack
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import RandomSampling, UncertaintySampling
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

ROWS = vstack([study.pool_rows, study.test_rows]).tocsr()
POOL, TEST = np.split(np.arange(ROWS.shape[0])[:, None], [study.POOL])


def look_up(numbers):
    return ROWS[numbers[:, 0].astype(int)]


def run(name, seed):
    pipeline = make_pipeline(FunctionTransformer(look_up), study.logistic_regression())
    model = SklearnClassifier(pipeline, classes=[0, 1], random_state=seed)
    if name == "random":
        strategy, guidance = RandomSampling(random_state=seed), {}
    else:
        method = "margin_sampling" if name == "margin" else name
        strategy = UncertaintySampling(method=method, random_state=seed)
        guidance = {"clf": model, "fit_clf": False}
    known, scores = np.full(study.POOL, np.nan), []
    for round_ in range(study.ROUNDS):
        if round_:
            picks = strategy.query(POOL, known, batch_size=study.BATCH, **guidance)
        else:
            picks = study.starting_set(seed)
        known[picks] = study.pool_labels[picks]
        scores.append(study.score(model.fit(POOL, known).predict(TEST)))
    return scores


if __name__ == "__main__":
    study.report(run)
