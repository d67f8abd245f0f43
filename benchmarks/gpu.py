"""Runs the standard protocol's CNN arms on a GPU and on the CPU, and compares time and F1.

For a machine that has JAX and SciPy but no network: `gpu.py --pack FOLDER` here, carry the folder
over, and run `python FOLDER/gpu.py` there.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# What the CNN arms import, besides JAX and SciPy, which are too large to carry.
CARRIED = "click cloudpickle filelock keras pandas platformdirs pluggy pydantic regex"
CARRIED += " rich scikit-learn"
EXPECTED_THERE = ("numpy-", "scipy-", "ml_dtypes-")


def pack(folder: Path, python_version: str) -> None:
    from alharness_plugins.datasets.embedded import Imdb

    pip, wheels = [sys.executable, "-m", "pip", "--quiet"], folder / "wheels"
    target = ["--only-binary=:all:", "--python-version", python_version]
    subprocess.run([*pip, "download", *target, "-d", wheels, *CARRIED.split()], check=True)
    subprocess.run([*pip, "wheel", "--no-deps", "-w", wheels, HERE.parent], check=True)
    for wheel in wheels.iterdir():
        if wheel.name.startswith(EXPECTED_THERE):
            wheel.unlink()
    Imdb().load().to_csv(folder / "reviews.csv.gz", index=False)
    shutil.copy(__file__, folder)
    size = sum(path.stat().st_size for path in folder.rglob("*"))
    print(f"Packed {size / 2**20:.0f} MiB into {folder}")


def unpack(into: Path) -> None:
    for wheel in (HERE / "wheels").glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(into)
    sys.path.insert(0, str(into))
    os.environ["PYTHONPATH"] = str(into)
    os.environ["KERAS_BACKEND"] = "jax"


def compare(options: argparse.Namespace, scratch: Path) -> None:
    import pandas as pd

    import alharness

    reviews = HERE / "reviews.csv.gz"
    dataset = {"imdb": pd.read_csv(reviews)} if reviews.exists() else "imdb"
    seconds, final_f1 = [], []
    for number, device in enumerate(options.devices):
        started = time.perf_counter()
        try:
            results = alharness.bench(
                sampler="ee",
                augmenter="plsda",
                model="cnn",
                dataset=dataset,
                protocol="standard",
                set=dict(setting.split("=", 1) for setting in options.set),
                seeds=options.seeds,
                jobs=options.jobs,
                device=device,
                out=scratch / f"results-{number}",
            )
        except alharness.AlharnessError as error:
            sys.exit(f"Error: {error}")
        seconds.append(time.perf_counter() - started)
        scores = results.scores()
        last = scores[scores.labels == scores.labels.max()]
        final_f1.append(last.groupby(["sampler", "augmenter"]).f1.mean())
        print(f"{device}: {seconds[-1]:.1f} s; the records say {', '.join(set(scores.device))}")
    first, second = options.devices
    table = pd.concat([*final_f1, final_f1[0] - final_f1[1]], axis=1)
    print(table.set_axis([f"F1 {first}", f"F1 {second}", "difference"], axis=1).round(4))
    print(f"{first} is {seconds[1] / seconds[0]:.2f} times as fast as {second}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pack", type=Path, metavar="FOLDER")
    parser.add_argument("--python-version", default="3.12", help="of the machine to pack for")
    parser.add_argument("--devices", nargs=2, default=["gpu", "cpu"])
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=8)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    if options.pack:
        pack(options.pack, options.python_version)
        return
    with tempfile.TemporaryDirectory() as scratch:
        if (HERE / "wheels").is_dir():
            unpack(Path(scratch) / "packages")
        compare(options, Path(scratch))


if __name__ == "__main__":
    main()
