"""The folders keep their order, and the examples and the docs' programs run."""

import pathlib
import re
import subprocess
import sys

import pytest

ROOT = pathlib.Path(__file__).parents[1]
FOLDERS = ["runtime", "tensor", "io", "ops", "serialization", "engine", "sources", "transforms"]


def test_a_folder_includes_only_the_folders_before_it():
    source = ROOT / "src/feedmill"
    assert {path.name for path in source.iterdir() if path.is_dir()} == set(FOLDERS)
    for rank, folder in enumerate(FOLDERS):
        for path in (source / folder).rglob("*.*"):
            included = re.findall(r'#include ["<]feedmill/(\w+)', path.read_text())
            assert set(included) <= set(FOLDERS[: rank + 1]), path


def example_output(name, language):
    command = [sys.executable, ROOT / f"examples/{name}.py"]
    if language == "cpp":
        command = [ROOT / "build/native/examples" / name]
    return subprocess.check_output(command, text=True)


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


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_a_page_links_to_files_that_exist_and_its_python_runs(page):
    text = page.read_text()
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists(), target
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
