"""A council that was fitted on 100 labels, beside scikit-learn on the same labels and rows.

uv run python benchmarks/learning.py DATA WORK SET...

DATA holds the labelled sets. WORK keeps the model's answers, so running it again resumes. The labels
come from the half that was tuned on, and the figures from the other half.
"""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import council
from council.calibration.metrics import auroc, interval
from council.engines.embedder import Embedder
from council.packs.loading import load_pack
from council.settings import load_settings
from council.subjects.columns import Columns
from labelled import SETS, Row, draw

LABELS = ROWS = 100


def classifiers(pack: str, labelled: list[Row], others: list[Row]) -> dict[str, np.ndarray]:
    """Untuned, on the columns that the pack reads, with a mark for each empty one."""
    matched = Columns(load_pack(pack), {}).match(labelled[0])
    columns = [own[0].header for field, own in matched.items() if field not in ("id", "as_of")]
    rows, count = labelled + others, len(labelled)
    texts = ["\n".join(row[column] for column in columns) for row in rows]
    words = (
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit(texts[:count]).transform(texts)
    )
    marks = csr_array([[float(not row[column]) for column in columns] for row in rows])
    meaning = csr_array(Embedder(load_settings().embedding_model).embed(texts))
    truth = [row["outcome"] == "good" for row in labelled]
    return {
        name: LogisticRegression().fit(inputs[:count], truth).decision_function(inputs[count:])
        for name, blocks in {"TF-IDF": [words], "with embeddings": [words, meaning]}.items()
        for inputs in [hstack([*blocks, marks]).tocsr()]
    }


def compare(data: Path, name: str, home: Path) -> None:
    own = SETS[name]
    labelled, others = draw(data, name, False, LABELS), draw(data, name, True, ROWS)
    shutil.rmtree(home / "calibrations", ignore_errors=True)
    report = council.fit(
        labelled, own.pack, label="outcome", favourable="good", question=own.question
    )
    print(f"{name}: {report.message}", report.to_pandas()[["rows", "auroc", "brier"]], sep="\n")
    results = council.evaluate(others, own.pack)
    at = [index for index, one in enumerate(results) if one.p_favourable is not None]
    truth = np.array([others[index]["outcome"] == "good" for index in at])
    fitted = np.array([results[index].p_favourable for index in at])
    unfitted = np.array(
        [(one.fit.judge_p_favourable if one.fit else one.p_favourable) for one in results]
    )
    rivals = {"unfitted": unfitted} | classifiers(own.pack, labelled, others)
    print(f"fitted, {len(at)} other rows: {figure(truth, fitted)}")
    for rival, scores in rivals.items():
        theirs = scores[at].astype(float)
        print(f"{rival}: {figure(truth, theirs)}; the fit's lead {figure(truth, fitted, theirs)}")


def figure(truth: np.ndarray, scores: np.ndarray, less: np.ndarray | None = None) -> str:
    def statistic(rows: np.ndarray) -> float:
        return auroc(truth[rows], scores[rows]) - (
            0 if less is None else auroc(truth[rows], less[rows])
        )

    low, high = interval(statistic, list(map(str, range(len(truth)))))
    return f"{statistic(np.arange(len(truth))):.3f} ({low:.3f} to {high:.3f})"


if __name__ == "__main__":
    os.environ["COUNCIL_HOME"] = str(folder := Path(sys.argv[2]).absolute() / "home")
    for one in sys.argv[3:]:
        compare(Path(sys.argv[1]), one, folder)
