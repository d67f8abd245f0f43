"""What a chosen start and free labels gain after one batch: the figures of docs/samplers.md and
docs/augmenters.md.

    python benchmarks/starts.py --model sentence
"""

import click
import pandas as pd

import alharness

LABELS = {"ag-news": (16, 32, 128), "trec6": (32, 128), "banking77": (128, 512)}
CHOICES = {
    "first": ["random", "maxherding", "kmeans", "probcover", "typiclust"],
    "augmenter": ["none", "label-names", "self-training"],
}


@click.command()
@click.option("--model", default="sentence")
@click.option("--dataset", "datasets", multiple=True, default=list(LABELS))
@click.option("--jobs", type=int)
@click.option("--out", default="results")
def main(model, datasets, jobs, out):
    for role, names in CHOICES.items():
        scores = pd.concat(
            alharness.bench(
                **{role: names},
                dataset=dataset,
                model=model,
                set=[
                    {"pool": 3500, "test": 1500, "start": n, "budget": n}
                    for n in LABELS.get(dataset, (32, 128))
                ],
                seeds=5,
                jobs=jobs,
                out=out,
            ).scores()
            for dataset in datasets
        )
        table = scores.pivot_table("f1", ["dataset", "labels"], role, sort=False)
        print(table[names].round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
