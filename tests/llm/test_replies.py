import json
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from consolidation.llm.faults import ModelFault
from consolidation.llm.replies import read_answer
from consolidation.llm.request import ModelReply


class Item(BaseModel):
    verdict: Literal["wrong", "supported"]
    summary: str = ""


class Report(BaseModel):
    summary: str = ""
    items: list[Item | None] = []


REPORT = Report(summary='a } and a "{"', items=[Item(verdict="wrong", summary="inner")])
TEXT = REPORT.model_dump_json()
SCHEMA = json.dumps(Report.model_json_schema())


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        f"Here is {{the}} answer:\n```json\n{TEXT}\n```\nDone :}}",
        f'<think>Perhaps {{"summary": "draft</think>{TEXT}',
        f'{SCHEMA}\n{{"summary": "an example"}}\n{TEXT}\n{{"tokens": 5}}',
        f'Perhaps {{"summary": "draft</think>{TEXT}',
        f'Thinking...\nStart with {{"summary": "x,\n...done thinking.\n\n{TEXT}',
        f'I will start with {{"summary" and go on. The answer:\n{TEXT}',
        TEXT.replace("wrong", "Wrong"),
    ],
)
def test_the_answer_is_found_among_chatter(text):
    assert read_answer(ModelReply(text), Report) == REPORT


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I cannot help with {} that.",
        '{"error": "over quota"}',
        SCHEMA,
        TEXT.replace("wrong", "unsure"),
        TEXT.replace('"items":', '"items"'),
        '{"summary": "\\ud83d"}',
        f"<think>{TEXT}",
        f"Thinking...\nPerhaps {TEXT}",
        '{"items": [\n{"verdict": "wrong", "summary": "inner"}\n',
        '{"a":' * 5000 + "1" + "}" * 5000,
    ],
    ids=lambda text: text[:30],
)
def test_nothing_else_passes_for_an_answer_with_nothing_to_report(text):
    assert isinstance(read_answer(ModelReply(text), Report), ModelFault)


def test_no_part_of_an_answer_passes_for_the_whole():
    assert all(
        isinstance(read_answer(ModelReply(TEXT[:n]), Report), ModelFault) for n in range(len(TEXT))
    )


@given(st.text(alphabet='{}"\\`\n é:'))
def test_any_text_survives_inside_an_answer(summary):
    report = Report(summary=summary)
    assert read_answer(ModelReply(f"So: {report.model_dump_json()}."), Report) == report
