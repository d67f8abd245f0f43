"""Runs an export in a process that can import only some packages."""

import json
import subprocess
import sys

import numpy as np

ODD_TEXTS = [
    "",
    " \r\n",
    "goal bank " * 20_000,
    "这场比赛很好看",
    "😀👍🏽 goal",
    "a<br />b\r\nCafé",
]

_PROGRAM = """
import json, sys
sys.modules.update(dict.fromkeys(sys.argv[2:]))  # To import any of these is now an error.
sys.path.insert(0, sys.argv[1])
import predict
texts = json.load(sys.stdin)
print(json.dumps([predict.predict(texts), predict.predict_proba(texts).tolist()]))
"""


def run_export(folder, texts, without=()):
    """Return the classes and the probabilities that it gives."""
    barred = ["alharness", "alharness_plugins", "keras", "tensorflow", *without]
    command = [sys.executable, "-I", "-c", _PROGRAM, str(folder), *barred]
    printed = subprocess.check_output(command, input=json.dumps(texts), text=True)
    names, probabilities = json.loads(printed)
    return names, np.array(probabilities)
