"""The folders keep their order, and the docs' programs run."""

import pathlib
import re

import pytest
from frameworks import run

ROOT = pathlib.Path(__file__).parents[1]
FOLDERS = ["runtime", "tensor", "io", "ops", "serialization", "engine", "sources", "transforms"]


def test_a_folder_includes_only_the_folders_before_it():
    source = ROOT / "src/feedmill"
    assert {path.name for path in source.iterdir() if path.is_dir()} == set(FOLDERS)
    for rank, folder in enumerate(FOLDERS):
        for path in (source / folder).rglob("*.*"):
            included = re.findall(r'#include ["<]feedmill/(\w+)', path.read_text())
            assert set(included) <= set(FOLDERS[: rank + 1]), path


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_a_page_links_to_files_that_exist_and_its_python_runs(page):
    text = page.read_text()
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists(), target
    run("-c", "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)))
