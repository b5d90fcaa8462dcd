"""The references say what the code does, and every command and link in the manual is real."""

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
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_generated_references_are_current():
    stale = [page.name for page, text in references.pages().items() if page.read_text() != text]
    assert stale == [], "Run: uv run python docs/references.py"


def test_the_schema_names_every_exported_column(scope, tmp_path):
    exports = section("schema.md", "Exports")
    sections = re.findall(r"^### (\w+)\n([^#]*(?:#(?!#)[^#]*)*)", exports, re.MULTILINE)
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
        assert leads_somewhere(page.parent / path if path else page, anchor), f"{path}#{anchor}"


def test_every_page_that_the_source_mentions_exists():
    mentions = re.findall(r"\b(docs/[\w-]+\.md)#?([\w-]*)", source())
    assert mentions
    assert [each for each in mentions if not leads_somewhere(ROOT / each[0], each[1])] == []


def test_every_rule_that_the_source_cites_is_published():
    published = re.findall(r"^(\d+)\. ", section("concepts.md", "The rules"), re.MULTILINE)
    assert published == [str(number + 1) for number in range(len(published))]
    citations = re.findall(r"\b[Rr]ules?\s+(\d+(?:(?:,|\s+and|\s+to)\s+\d+)*)", source())
    cited = set(re.findall(r"\d+", " ".join(citations)))
    assert cited and cited <= set(published)


def test_every_image_is_shown():
    shown = re.findall(r"images/([\w.-]+)\)", "".join(page.read_text() for page in PAGES))
    assert set(shown) == {image.name for image in (ROOT / "docs" / "images").iterdir()}


@each_page
def test_no_command_installs_the_package_by_name(page):
    assert re.findall(r"\b(?:install|add|uvx) .*agent-dreaming", page.read_text()) == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert listed == {page.name for page in MANUAL}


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


def section(name, heading):
    text = (ROOT / "docs" / name).read_text()
    return text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def leads_somewhere(target, anchor):
    if not (anchor and target.exists()):
        return target.exists()
    prose = re.sub(r"```.*?```", "", target.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return anchor in {re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings}


def source():
    """The text of the product's code and of its deployments."""
    files = [f for top in ("consolidation", "flows", "prompts") for f in (ROOT / top).rglob("*.py")]
    return "\n".join(file.read_text() for file in [*files, ROOT / "prefect.yaml"])


def test_every_file_that_the_architecture_names_exists():
    root = Path(__file__).parents[2]
    named = re.findall(
        r"`(\w+/[\w/]*(?:\.py|\.jinja)?)`", (root / "docs/architecture.md").read_text()
    )
    missing = {
        n for n in named if not any((root / top / n).exists() for top in ("", "consolidation"))
    }
    assert len(named) > 30 and missing == {"cache/", "tests/factories.py"}  # These are examples.
