"""The study in small-text, as its documentation writes one."""

import numpy as np
import small_text
import study

STRATEGIES = {
    "random": small_text.RandomSampling,
    "margin": small_text.BreakingTies,
    "entropy": small_text.PredictionEntropy,
}


def run(name, split, seed):
    pool = small_text.SklearnDataset(split.pool_rows, split.pool_labels, target_labels=np.arange(2))
    test = small_text.SklearnDataset(split.test_rows, split.test_labels, target_labels=np.arange(2))
    np.random.seed(seed)  # noqa: NPY002 (small-text draws from the global generator)
    factory = small_text.SklearnClassifierFactory(study.logistic_regression(), 2)
    learner = small_text.PoolBasedActiveLearner(factory, STRATEGIES[name](), pool)
    learner.initialize_data(split.start, split.pool_labels[split.start])
    scores = [split.score(learner.classifier.predict(test))]
    for _ in range(study.ROUNDS - 1):
        learner.update(split.pool_labels[learner.query(num_samples=study.BATCH)])
        scores.append(split.score(learner.classifier.predict(test)))
    return scores


if __name__ == "__main__":
    study.report(run)
