"""The study in small-text, as its documentation writes one."""

import numpy as np
import small_text
import study

STRATEGIES = {
    "random": small_text.RandomSampling,
    "margin": small_text.BreakingTies,
    "entropy": small_text.PredictionEntropy,
}
POOL = small_text.SklearnDataset(study.pool_rows, study.pool_labels, target_labels=np.arange(2))
TEST = small_text.SklearnDataset(study.test_rows, study.test_labels, target_labels=np.arange(2))


def run(name, seed):
    np.random.seed(seed)  # noqa: NPY002 (small-text draws from the global generator)
    factory = small_text.SklearnClassifierFactory(study.logistic_regression(), 2)
    learner = small_text.PoolBasedActiveLearner(factory, STRATEGIES[name](), POOL)
    start = study.starting_set(seed)
    learner.initialize_data(start, study.pool_labels[start])
    scores = [study.score(learner.classifier.predict(TEST))]
    for _ in range(study.ROUNDS - 1):
        learner.update(study.pool_labels[learner.query(num_samples=study.BATCH)])
        scores.append(study.score(learner.classifier.predict(TEST)))
    return scores


if __name__ == "__main__":
    study.report(run)
