"""Reads data sets from the Hugging Face Hub, or from a local folder in one of its forms."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alharness.errors import UsageError, summarise
from alharness.extras import require
from alharness.readers import limits
from alharness.readers.spelling import PARTS
from alharness.readers.table import Table


def read(name: str) -> Table:
    """Read `NAME` or `NAME:CONFIGURATION`, with its parts in the column `split`."""
    require("datasets", extra="hf")
    try:
        parts = _load(name)
    except UsageError:
        raise
    except Exception as error:  # They come from the network, the hub, Arrow and `datasets`.
        raise UsageError(f"it cannot be loaded: {summarise(error):.300}") from None

    # `validation_matched` is a validation part; `unsupervised` is none of ours.
    words = {part: part.partition("_")[0] for part in parts}
    kept = {part: word for part, word in words.items() if word in PARTS}
    kept = kept or dict.fromkeys(parts, "train")
    names = [name for name in parts[next(iter(kept))].column_names if name != "split"]
    limits.check_shape(sum(len(parts[part]) for part in kept), len(names))
    limits.check(sum(parts[part].data.nbytes for part in kept), limits.BYTES, "bytes")
    values = [[cell for part in kept for cell in _cells(parts[part], name)] for name in names]
    split = [word for part, word in kept.items() for _ in range(len(parts[part]))]
    notes = tuple(f"its part {part!r} is left out" for part in parts if part not in kept)
    return Table([*names, "split"], [*values, split], notes)


def _load(name: str) -> dict[str, Any]:
    import datasets

    folder = Path(name).expanduser()
    if (folder / "dataset_dict.json").is_file():
        return dict(datasets.load_from_disk(str(folder)))
    if (folder / "state.json").is_file():
        return {"train": datasets.load_from_disk(str(folder))}
    path, _, configuration = (str(folder), "", "") if folder.exists() else name.partition(":")
    builder = datasets.load_dataset_builder(path, configuration or None)
    limits.check(builder.info.dataset_size or 0, limits.BYTES, "bytes")  # Before the download.
    builder.download_and_prepare()
    return {str(part): rows for part, rows in builder.as_dataset().items()}


def _cells(part: Any, name: str) -> list[object]:
    if name not in part.column_names:
        return [None] * len(part)
    cells, feature = part.data.column(name).to_pylist(), part.features[name]
    # Several labels are a list of such classes.
    classes = getattr(getattr(feature, "feature", feature), "names", None)
    return with_class_names(cells, classes) if classes else cells


def with_class_names(cells: Sequence[object], classes: Sequence[str]) -> list[object]:
    """Replace the numbers of a `ClassLabel` by the names. The number -1 means no label."""
    name_of: dict[object, str] = dict(enumerate(classes))
    return [
        list(map(name_of.get, cell)) if isinstance(cell, list) else name_of.get(cell)
        for cell in cells
    ]
