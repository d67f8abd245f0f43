"""The built-in models."""

import alharness
from alharness_plugins.models.albert import Albert
from alharness_plugins.models.cnn import CNN
from alharness_plugins.models.colstm import CoLSTM
from alharness_plugins.models.finetune import FineTune
from alharness_plugins.models.logreg import LogReg
from alharness_plugins.models.mda.model import MDABiLSTM
from alharness_plugins.models.mlp import MLP
from alharness_plugins.models.sentence import Sentence
from alharness_plugins.models.setfit import SetFit
from alharness_plugins.models.sklearn_adapter import Sklearn, is_estimator


@alharness.hookimpl
def alharness_models() -> dict[str, type[alharness.Model]]:
    return {
        "logreg": LogReg,
        "mlp": MLP,
        "cnn": CNN,
        "colstm": CoLSTM,
        "sentence": Sentence,
        "finetune": FineTune,
        "setfit": SetFit,
        "albert": Albert,
        "mda-bilstm": MDABiLSTM,
        "sklearn": Sklearn,
    }


@alharness.hookimpl
def alharness_adapt(kind: str, foreign: object) -> Sklearn | None:
    return Sklearn(foreign) if kind == "model" and is_estimator(foreign) else None
