"""The roles that plugins take in an arm. Options, plans, records and tables all follow this table.

docs/architecture.md says how to add one.
"""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "sampler", "augmenter", "model", "policy", "labeller", "dataset", "protocol", "metric"
]
"""What a hook offers. One kind can serve in several roles, as a sampler does."""

Role = Literal["first", "model", "sampler", "augmenter", "policy", "labeller", "assistant"]


@dataclass(frozen=True)
class RoleRules:
    kind: Kind
    default: str
    """The plugin for a study that names none, unless its protocol has another default."""
    help: str
    is_compared: bool = True
    """Whether its plugins share a table and a baseline. Otherwise each has tables of its own."""
    is_optional: bool = False
    """Whether the role is left out of an arm when it has its default.

    It is then absent from the arm's plugins, record and identity, so older runs stay valid.
    """


ROLES: dict[Role, RoleRules] = {
    "first": RoleRules("sampler", "random", "How to choose the start.", is_optional=True),
    "model": RoleRules("model", "logreg", "The classifier.", is_compared=False),
    "sampler": RoleRules("sampler", "random", "How to choose texts."),
    "augmenter": RoleRules("augmenter", "none", "How to add free examples."),
    "policy": RoleRules("policy", "batch", "How to spend."),
    "labeller": RoleRules(
        "labeller", "truth", "Who labels the picks.", is_compared=False, is_optional=True
    ),
    "assistant": RoleRules("labeller", "none", "Who also labels the whole pool.", is_optional=True),
}

LABELLERS: tuple[Role, ...] = tuple(role for role in ROLES if ROLES[role].kind == "labeller")
RANDOM_START = ROLES["first"].default


def is_absent(role: Role, label: str) -> bool:
    """Whether an arm with the plugin of this label goes without the role."""
    return ROLES[role].is_optional and label == ROLES[role].default
