"""scikit-activeml takes no sparse matrix, so it gets row numbers, which a pipeline looks up."""

import numpy as np
import study
from scipy.sparse import vstack
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import RandomSampling, UncertaintySampling
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


def run(name, split, seed):
    rows = vstack([split.pool_rows, split.test_rows], format="csr")
    pool, test = np.split(np.arange(rows.shape[0])[:, None], [len(split.pool_labels)])
    look_up = FunctionTransformer(lambda numbers: rows[numbers[:, 0].astype(int)])
    pipeline = make_pipeline(look_up, study.logistic_regression())
    model = SklearnClassifier(pipeline, classes=[0, 1], random_state=seed)
    if name == "random":
        strategy, guidance = RandomSampling(random_state=seed), {}
    else:
        method = "margin_sampling" if name == "margin" else name
        strategy = UncertaintySampling(method=method, random_state=seed)
        guidance = {"clf": model, "fit_clf": False}
    known, scores = np.full(len(pool), np.nan), []
    for round_ in range(study.ROUNDS):
        if round_:
            picks = strategy.query(pool, known, batch_size=study.BATCH, **guidance)
        else:
            picks = split.start
        known[picks] = split.pool_labels[picks]
        scores.append(split.score(model.fit(pool, known).predict(test)))
    return scores


if __name__ == "__main__":
    study.report(run)
