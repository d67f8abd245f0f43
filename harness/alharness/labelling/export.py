"""Writes the model that the answers have trained as a folder that runs without alharness.

The model's own `export` writes `model.py` and all that it reads. To that come `predict.py`, which
names the classes and calibrates, and a card.
"""

import json
import textwrap
from collections.abc import Iterator
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from alharness.errors import AlharnessError, ContractError, UsageError
from alharness.labelling.assessment import quality_lines
from alharness.labelling.calibration import calibration_at
from alharness.labelling.classifier import trained_model
from alharness.labelling.estimate import FEWEST_CHECKS
from alharness.labelling.session import Session, Snapshot
from alharness.labelling.source import mode_for
from alharness.labelling.trainer import Trainer
from alharness.registry.fingerprint import file_sha256

MANIFEST = "export.json"
_LEFT_BY_OTHERS = {"__pycache__", ".DS_Store"}

_CARD = """\
# A text classifier

## Classes

In the order of `predict_proba`'s columns:

{classes}

## Use

It needs Python 3.10 or later, and the packages in `requirements.txt`:

{requirements}

`python predict.py FILE` prints a class and its confidence for each line of the file. In Python:

    from predict import classes, predict, predict_proba

    predict(["a text", "another"])

## Training

{training}

## Quality

{quality}

## What it reveals

{reveals}
"""


def export_model(session: Session, trainer: Trainer, folder: Path) -> Iterator[str]:
    """Write the folder, whole or not at all. Only an unchanged earlier export is replaced."""
    choice = trainer.plugins["model"]
    if not hasattr(choice.build(), "export"):
        raise UsageError(
            f"The {choice} cannot be exported, since it has no method export. With --model, "
            "choose one that has, such as logreg, sentence, finetune or setfit."
        )
    target = folder.resolve()
    try:
        _require_replaceable(folder)
        trained_model(session, trainer)  # A kill during the training leaves no folder behind.
        quality = quality_lines(session, trainer)
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            _fill(new, session, trainer, quality)
            _require_replaceable(folder)  # The training may have taken long.
            if target.exists():
                target.rename(Path(scratch, "old"))
            new.rename(target)
    except OSError as error:
        raise AlharnessError(f"{folder} cannot be written: {error.strerror or error}.") from error
    yield f"Wrote the model to {folder}. Its README.md says how to run it, and what it reveals."
    yield from quality


def _require_replaceable(folder: Path) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    advice = "Name another folder with --export."
    try:
        written = dict(json.loads((folder / MANIFEST).read_bytes())["sha256"])
    except (OSError, ValueError, LookupError, TypeError):
        raise UsageError(f"{folder} exists, and is not an earlier export. {advice}") from None
    for name, path in _files_in(folder):
        if name not in written or file_sha256(path) != written[name]:
            raise UsageError(f"{path} was added or changed since the last export. {advice}")


def _fill(folder: Path, session: Session, trainer: Trainer, quality: list[str]) -> None:
    snapshot = session.snapshot()
    reveals = trainer.classifier(snapshot).model.export(folder)
    needed = [folder / "model.py", folder / "requirements.txt"]
    if not isinstance(reveals, str) or not all(map(Path.is_file, needed)):
        raise ContractError(
            f"The export of the {trainer.plugins['model']} must write model.py and "
            "requirements.txt, and return a string that says what its files reveal."
        )
    power = calibration_at(snapshot, trainer).power
    card = _CARD.format(
        classes=_verbatim(list(session.classes)),
        requirements=_verbatim((folder / "requirements.txt").read_text("utf-8").splitlines()),
        training=textwrap.fill(_training(session, snapshot, trainer, power), 100),
        quality=_verbatim([part for line in quality for part in textwrap.wrap(line, 96)]),
        reveals=textwrap.fill(reveals, 100),
    )
    (folder / "README.md").write_text(card, "utf-8")
    code = files("alharness.labelling.standalone") / "predict.py"
    (folder / "predict.py").write_bytes(code.read_bytes())
    settings = {"classes": session.classes, "calibration_power": power}
    (folder / "predict.json").write_text(json.dumps(settings, indent=2))
    manifest = {"sha256": {name: file_sha256(path) for name, path in _files_in(folder)}}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2))
    # No less private than the texts, and no more so: safetensors would keep its file to the owner.
    mode = (folder / MANIFEST).stat().st_mode & mode_for(session.source.path)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(mode | (mode & 0o444) >> 2 if path.is_dir() else mode)


def _training(session: Session, snapshot: Snapshot, trainer: Trainer, power: float) -> str:
    model, augmenter = (trainer.plugins[role].component.label for role in ("model", "augmenter"))
    sentences = [
        f"alharness {version('alharness')} trained it on {len(snapshot.training):,} labelled "
        f"texts from a file of {len(trainer.pool.texts):,}, with the model `{model}`, the "
        f"augmenter `{augmenter}` and the seed {session.journal.seed}."
    ]
    if session.journal.picks:
        sentences.append(f"The sampler `{session.journal.choices.sampler}` chose what to ask.")
    if assisted := trainer.learner(snapshot).assisted:
        sentences.append(f"It also learnt from an assistant's labels for {assisted:,} more.")
    if unseen := len(session.classes) - len(set(snapshot.training.values())):
        sentences.append(f"No person's label that it learnt from names {unseen} of the classes.")
    if (checks := len(trainer.unseen(snapshot))) >= FEWEST_CHECKS:
        sentences.append(
            f"Its probabilities are calibrated on {checks:,} other answers, by raising "
            f"them to the power {power:.3g}."
        )
    else:
        sentences.append("Its probabilities are not calibrated, since there were too few checks.")
    return " ".join(sentences)


def _verbatim(lines: list[str]) -> str:
    """Return a block of Markdown in which nothing counts as markup."""
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())


def _files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield the name and the path of each file that the manifest should list."""
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if not path.is_dir() and name != Path(MANIFEST) and _LEFT_BY_OTHERS.isdisjoint(name.parts):
            yield name.as_posix(), path
