import pathlib
import re
import runpy
import subprocess
import sys

import feedmill as fm
import pytest
import tokenizers

ROOT = pathlib.Path(__file__).parents[1]


def example_output(name, language, *arguments):
    command = [sys.executable, ROOT / f"examples/{name}.py"]
    if language == "cpp":
        command = [ROOT / "build/native/examples" / name]
    return subprocess.check_output([*command, *arguments], text=True)


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_the_demo_learns(language):
    output = example_output("wordnet", language)
    assert "117659 definitions" in output
    assert float(re.search(r"held-out accuracy: (\S+)", output)[1]) >= 0.70


@pytest.mark.parametrize("language", ["python", "cpp"])
@pytest.mark.parametrize(
    ("name", "last_line"),
    [
        ("padded_batches", "1 3 4 5 8 2 1 3 2 0 0 0 in shape 2 6"),
        ("serialized_batches", "values 20 30 40 at 0 0 0 3 1 2"),
        ("handle_store", "0 entries are left"),
    ],
)
def test_short_examples(name, last_line, language):
    assert example_output(name, language).splitlines()[-1] == last_line


def test_cpp_serves_what_python_saved(tmp_path):
    training = example_output("saved_expression", "python", tmp_path / "saved")
    assert training.startswith("price: 1 3\n")
    assert example_output("saved_expression", "cpp", tmp_path / "saved") == training


def test_a_tokenizer_runs_on_batches(tmp_path):
    words = ["<pad>", "?", "the", "mill", "turns"]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({w: i for i, w in enumerate(words)}, "?")
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["<pad>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    output = example_output("hugging_face_tokenizer", "python", tmp_path / "tokenizer.json")
    assert output.splitlines() == [
        "2 3 1 = the mill ?",
        "2 1 0 = the ?",
        "1 2 3 4 = ? the mill turns",
    ]


def test_token_noise():
    example = runpy.run_path(str(ROOT / "examples/token_noise.py"))
    sequences = fm.Dataset.range(2, 200).map(fm.range(fm.element))
    kept = [ids.tolist() for ids in sequences.map(example["token_dropout"](fm.element, 0.3, 1))]
    assert all(ids == sorted(set(ids)) for ids in kept)
    assert sum(map(len, kept)) == pytest.approx(0.7 * sum(range(2, 200)), rel=0.03)

    pairs = sequences.map(example["span_corruption"](fm.element, 1000, 2))
    for length, pair in enumerate(pairs, 2):
        spans = {}
        for token in pair["targets"]:
            if token > 900:
                span = spans[token] = []
            else:
                span.append(token)
        assert [t for token in pair["inputs"] for t in spans.get(token, [token])] == [
            *range(length)
        ]
        assert sum(map(len, spans.values())) == pytest.approx(0.15 * length, abs=1)
