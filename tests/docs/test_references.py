"""The references say what the code does, and every command and link in the manual is real."""

import ast
import re
import shlex
from pathlib import Path

import duckdb
import pytest
import typer.main

import consolidation
from consolidation.cli import app
from consolidation.config import load_config
from docs import references

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_generated_references_are_current():
    stale = [page.name for page, text in references.pages().items() if page.read_text() != text]
    assert stale == [], "Run: uv run python docs/references.py"


def test_type_checkers_see_every_public_name():
    tree = ast.parse(Path(consolidation.__file__).read_text())
    typed = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.asname}
    assert typed == set(consolidation.__all__)


def test_the_schema_names_every_exported_column(scope, tmp_path):
    sections = re.findall(r"^## (\w+)\n([^#]*(?:#(?!#)[^#]*)*)", read("schema.md"), re.MULTILINE)
    documented = {
        table: set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)", text, re.MULTILINE))))
        for table, text in sections
    }
    files = consolidation.export(scope, tmp_path / "out", events=True)
    assert documented == {file.stem: set(duckdb.read_parquet(str(file)).columns) for file in files}


@each_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`|^    .*?$", "", page.read_text(), flags=re.DOTALL | re.M)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in {re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings}


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert listed == {page.name for page in PAGES[1:]}


@each_page
def test_every_command_and_flag_exists(page):
    commands = typer.main.get_command(app).commands
    found = re.findall(
        r"(?:`|^ {4}|^\$ |^|uv run )dream ([a-z]+[^`\n#|>]*)", page.read_text(), re.M
    )
    for name, *words in map(shlex.split, found):
        known = {flag for parameter in commands[name].params for flag in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= {*known, "--help"}, name


@each_page
def test_every_configuration_loads(page, home):
    for text in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL):
        (home / "dream.toml").write_text(text)
        assert load_config().path == home / "dream.toml"


def read(name):
    return (ROOT / "docs" / name).read_text()
