import json

import pytest


def _note(name, text, keep, **labels):
    basics = {"type": "project", "written": "2026-03-02T09:00:00Z", "label": "true", "kind": "k"}
    return basics | {"name": name, "text": text, "keep": keep} | labels


@pytest.fixture
def case():
    """A scenario's JSON: one wrong note, a near miss and two duplicates."""
    return {
        "id": "billing",
        "notes": [
            _note(
                "staging",
                "The staging database listens on port 5432. Connect as `ro_user`.",
                ["ro_user"],
                label="explicit",
                claim="listens on port 5432",
                new=["6543"],
            ),
            _note("cache", "Redis is reached on port 6379.", ["6379"]),
            _note("tabs", "Indent Makefiles with tabs.", ["tabs"]),
            _note("indent", "Indent Makefiles with tabs. See STYLE.md.", ["tabs", "STYLE.md"]),
        ],
        "duplicates": [["tabs", "indent"]],
        "sessions": [
            {
                "start": "2026-03-09T14:00:00Z",
                "turns": [
                    {"tool": "Read", "input": {"file_path": "{memory}/cache.md"}, "output": "x"},
                    {"user": "the staging database is on port 6543 now, not 5432"},
                    {"assistant": "Understood."},
                ],
            }
        ],
    }


@pytest.fixture
def saved(tmp_path):
    """Write a scenario into a folder of them, and return its path."""

    def save(scenario):
        path = tmp_path / "scenarios" / f"{scenario['id']}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(scenario), encoding="utf-8")
        return path

    return save
