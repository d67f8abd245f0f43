"""The data sets that also hold the recorded answers of LLMs and crowds.

Each such labeller has a column of class names, with an empty string where it gave no answer.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from alharness_plugins.datasets.download import GITHUB, Download
from alharness_plugins.datasets.downloaded import Banking77, in_words

if TYPE_CHECKING:
    import pandas as pd


class Banking77Llm(Download):
    """3,080 questions to a bank, by 77 intents, with two LLMs' answers. Downloaded.

    The test part of Casanueva et al. 2020. Stogiannidis et al. 2023 recorded `gpt4` and `gpt35`.
    """

    name = "banking77-llm"
    address = GITHUB
    sums: ClassVar = {
        "stoyian/OCaTS/26d5acf9298ef0336041b4ab6fada39d23ab5b70/data/raw/banking77/test.csv": (
            "a11f6bc990121b19f55b8cba0d0f3dcf54fa8bb962b16ee3b97342b580bf74c3"
        ),
        # Only this file has the names of the classes.
        Banking77.address.removeprefix(GITHUB) + "train.csv": Banking77.sums["train.csv"],
    }

    def load(self) -> pd.DataFrame:
        folder = self.fetch()
        intents = sorted(set(_table(folder / "train.csv")["category"]), key=str.lower)
        names = {str(number): in_words(intent) for number, intent in enumerate(intents)}
        names["77"] = ""
        rows = _table(folder / "test.csv")
        return _frame(
            text=rows["text"],
            label=rows["label"].map(names),
            gpt4=rows["gpt-label"].map(names),
            gpt35=rows["gpt35-label_rep"].map(names),
        )


class Stance(Download):
    """2,049 opinions on global warming, by 3 stances, with an LLM's and a crowd's. Downloaded.

    Luo et al. 2020 collected `worker_0` to `worker_7`, from which the labels are derived.
    Candès et al. 2025 recorded `gpt4o`.
    """

    name = "stance"
    address = GITHUB
    sums: ClassVar = {
        "tijana-zrnic/pac-labels/b415b58756b14b384529ac9cf146bd5d4c8139aa/datasets/stance.csv": (
            "7c748b5668df93c70b06d3b8c68142c31ee3694a9ecd7373decc3a9c3832703d"
        ),
        "yiweiluo/GWStance/7c448113a598830d3577615f48fdeab2383147ca/GWSD.tsv": (
            "ebac0a1abf7e38a7708c7f8d0e699e0c7117a716a30d8befb0ca5d0e1e259c12"
        ),
    }

    def load(self) -> pd.DataFrame:
        folder = self.fetch()
        rows = _table(folder / "stance.csv")
        # But for this row, which stance.csv lacks, both files have the same texts in one order.
        crowd = _table(folder / "GWSD.tsv", "\t").drop(index=1655).reset_index(drop=True)
        workers = {column: crowd[column] for column in crowd.filter(like="worker_").columns}
        frame = _frame(text=rows["text"], label=rows["Y"], gpt4o=rows["Yhat (GPT4o)"], **workers)
        # The other rows repeat a few sentences that screened the workers.
        return frame[crowd["sent_id"].str.startswith("t")].reset_index(drop=True)


class Politeness(Download):
    """5,480 requests, impolite or polite, with an LLM's answers. Downloaded.

    Danescu-Niculescu-Mizil et al. 2013. Gligorić et al. 2025 recorded `gpt4o`.
    """

    name = "politeness"
    address = f"{GITHUB}kristinagligoric/cdi-tutorial/1bcf3e0433de168293a712ed7aca2fc32a2959e7/"
    sums: ClassVar = {
        "data/politeness_dataset.csv": (
            "559d6d5446946e4bd99900c730dd2c4c14f3ae26346f092cf0e4e2d9232e961c"
        )
    }

    def load(self) -> pd.DataFrame:
        rows = _table(self.fetch() / "politeness_dataset.csv")
        labels = rows["Prediction_human"].map({"0": "impolite", "1": "polite"})
        return _frame(text=rows["Text"], label=labels, gpt4o=rows["Prediction_gpt-4o"])


class FilmsLlm(Download):
    """8,662 sentences on films, negative or positive, with an LLM's answers. Downloaded.

    Pang and Lee 2005, "Seeing Stars". Xiao et al. 2023 recorded `gpt35`.
    """

    name = "films-llm"
    address = (
        f"{GITHUB}Justherozen/FreeAL/"
        "fb3a5d932ecf8992961f3f89098213019ca20fa3/self_training_slm/data_in/mr/"
    )
    sums: ClassVar = {
        "train.csv": "c1e2cc34d7d271f274c0e8ef24241716cdfee4ca22ad6f741d7be2f1a845f63e",
        "train_chat_bt.csv": "b1f000405c93d5cb244386ea18ef802fd0275a46d1ccee9c036683f428357ee4",
    }

    def load(self) -> pd.DataFrame:
        names = {"0": "negative", "1": "positive", "-1": ""}
        folder = self.fetch()
        rows = _table(folder / "train.csv", header=None)
        answers = _table(folder / "train_chat_bt.csv", header=None)[0]
        return _frame(text=rows[1], label=rows[0].map(names), gpt35=answers.map(names))


class NewsCrowd(Download):
    """10,000 news items on 4 topics, with a crowd's answers. Downloaded.

    Zhang, Zhao and LeCun 2015. `crowd` is the vote of three people, from NoisyAG-News.
    """

    name = "news-crowd"
    address = f"{GITHUB}hhf-hd/NoisyAG-News/94f5e5b24d49a64c0128caf90247869f991bd7c0/dataset/"
    sums: ClassVar = {
        "samples10000valMed.csv": "b8d073074344b16bcf53357ba236bc832abe125fe4ce9dea4e5a72371f6265f7"
    }

    def load(self) -> pd.DataFrame:
        names = {"0": "World", "1": "Sports", "2": "Business", "3": "Sci/Tech"}
        # The file's column `group` is left out, since it gives the label away.
        rows = _table(self.fetch() / "samples10000valMed.csv")
        return _frame(
            text=rows["text"], label=rows["gt"].map(names), crowd=rows["label"].map(names)
        )


def _table(path: Path, separator: str = ",", header: int | None = 0) -> pd.DataFrame:
    import pandas as pd

    return pd.read_csv(path, sep=separator, header=header, dtype=object, na_filter=False)


def _frame(**columns: pd.Series[str]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(columns, dtype=object)
