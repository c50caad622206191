import random

import feedmill as fm
import numpy as np
import pytest
from files import assert_resumes, outcomes, shared, written
from sklearn.datasets import load_svmlight_file


def assert_sklearns(path, dtype="float32", **options):
    matrix, labels, qids = load_svmlight_file(
        path, zero_based=True, query_id=True, dtype=dtype, **options
    )
    batch = fm.LibsvmDataset(path, dtype=dtype).batch(10**6).peek()
    ours = batch["features"].to_scipy().tocsr()
    assert ours.shape == matrix.shape
    assert (ours != matrix).nnz == 0
    assert batch.get("qid", np.array([])).tolist() == qids.tolist()
    if options:
        assert batch["label"].to_list() == [list(row) for row in labels]
    else:
        assert batch["label"].tolist() == labels.astype(dtype).tolist()


@shared("libsvm/*")
def test_real_files(path):
    if path.name != "ranking_qid_train.txt":
        return assert_sklearns(path)
    with pytest.raises(fm.DataError, match=r"\[17\].* line 1:"):
        list(fm.LibsvmDataset(path))


@pytest.mark.parametrize("kind", ["plain", "qid", "multilabel"])
def test_random_files_are_sklearns(tmp_path, kind):
    rng = random.Random(kind)

    def line():
        label = (
            ",".join(map(str, range(rng.randrange(4))))
            if kind == "multilabel"
            else rng.choice(["+1", "-1", "0.5"])
        )
        indices = sorted(rng.sample(range(10 ** rng.randrange(2, 10)), 1 + rng.randrange(8)))
        entries = [
            f"{i}:{rng.gauss(0, 9):.{rng.randrange(12)}{rng.choice('fge')}}" for i in indices
        ]
        words = [label, *[f"qid:{rng.randrange(99)}"] * (kind == "qid"), *entries]
        return rng.choice([" ", " ", "\t", "  "]).join(words) + rng.choice(
            ["\n", " \r\n", "# 1:2\n\n#\n"]
        )

    path = written(tmp_path, "".join(line() for _ in range(8000)))
    assert_sklearns(path, "float64", **({"multilabel": True} if kind == "multilabel" else {}))
    assert_resumes(fm.LibsvmDataset(path).batch(3000), [2])


def test_indices_are_kept_as_written(tmp_path):
    first, second = fm.LibsvmDataset(written(tmp_path, "1 7:1 0:2 3:0\n2"), num_features=9)
    assert first["features"].indices.tolist() == [[7], [0], [3]]
    assert (second["features"].shape, len(second["features"].values)) == ((9,), 0)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 9:1", "not below num_features"),
        ("1 -1:1", "out of range"),
        ("1 2:1 2:1", "[2]"),
        ("1 2:x", '"x" is not a valid value'),
        ("1 2:1,5", '"1,5" is not a valid value'),
        ("1 2:", "is not a valid value"),
        ("1 2", 'before "2"'),
        ("a 2:1", '"a" is not a valid label'),
        ("2:1", "multilabel"),
        ("1,2,3", "multilabel"),
        ("16777217 2:1", "cannot hold the label"),
    ],
)
def test_a_bad_line_fails_alone(tmp_path, line, cause):
    _, error, last = outcomes(fm.LibsvmDataset(written(tmp_path, f"0 1:1\n#\n{line}\n3 1:1"), 9))
    assert cause in str(error)
    assert "line 3: record 1 at byte offset 8" in str(error)
    assert last["label"] == 3
