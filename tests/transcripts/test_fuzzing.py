"""Whatever a file holds, the readers give events that can be stored, or problems. Never a crash."""

import copy
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from consolidation.transcripts.events import Source
from consolidation.transcripts.redaction import redact
from consolidation.transcripts.redaction.rules import RULES
from tests.support.transcripts import Reading, claude, jsonl, samples, save, turn

ROUNDS = 25
ODD = [None, True, 0, -1, 1e308, 10**30, "", " ", "\ud83d", "\0", "user", "x" * 40]
ODD += [[], {}, [None], [[]], [{}], {"type": []}, {"text": 1}]
KEYS = """type role content message payload id uuid parentId parentUuid parent mapping messages
    text parts input arguments name output source item result toolUseResult attachment $set
    $rewindTo tool_calls timestamp cwd session forked_from_id answers metadata"""


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(data, dice):
    data = copy.deepcopy(data)
    for _ in range(dice.randint(1, 4)):
        if not (spots := list(places(data))):
            break
        (holder, key), (other, its_key) = dice.choice(spots), dice.choice(spots)
        value = copy.deepcopy(dice.choice([dice.choice(ODD), other[its_key]]))
        if (roll := dice.random()) < 0.2:
            del holder[key]
        else:
            holder[
                dice.choice(KEYS.split()) if roll < 0.4 and isinstance(holder, dict) else key
            ] = value
    return data


def damaged(data, dice):
    for _ in range(dice.randint(1, 3)):
        start = dice.randrange(len(data) + 1)
        filling = dice.choice([b"", b"\n", b'"', b"{", b"]", b"\\", dice.randbytes(3), data[:50]])
        data = data[:start] + filling + data[start + dice.choice([0, 1, 30]) :]
    return data


@pytest.mark.parametrize("name", samples())
def test_records_of_any_shape_and_damaged_bytes_never_crash_a_reader(read, tmp_path, name):
    dice, data = random.Random(name), samples()[name]
    whole = save(tmp_path / name, data).read_bytes()
    for _ in range(ROUNDS):
        for reading in (read(mutated(data, dice), name), read(damaged(whole, dice), name)):
            for draft in reading.drafts:
                assert draft.source in tuple(Source)
                assert draft.session.encode()
                assert "".join(
                    (draft.text, draft.tool, draft.call, draft.cwd, draft.branch)
                ).encode()


def test_what_the_readers_make_of_mutants_can_be_stored(store):
    dice = random.Random(0)
    for name, data in samples().items():
        for number in range(8):
            store.save(f"{number}-{name}", mutated(data, dice))
    assert store.ingest().events == len(store.events()) > 50


@given(junk=st.binary(max_size=200), place=st.integers(1, 3))
def test_junk_between_lines_never_costs_a_good_line(tmp_path, junk, place):
    lines = [jsonl([record]) for record in claude(*(turn("user", words) for words in "ABC"))]
    lines.insert(place, junk + b"\n")
    assert Reading(save(tmp_path / "a.jsonl", b"".join(lines))).said("user") == list("ABC")


PIECES = [
    "password", "API_KEY", "token", "secret", " is ", "=", ": ", '"', "'", " ", "\n", "hunter2x9",
    "https://u:", "@host", "Bearer ", "4111111111111111", "ghp_" + "a1" * 18, "é", "with ",
    "Cookie: ", "<password>", "</password>", "-----BEGIN PRIVATE KEY-----", "A1b2" * 8,
    "name: DB_PASSWORD", "value: letmein", ", ", "\t", "\v", "apiKeyProd",
]  # fmt: skip


def test_no_hint_hides_a_secret_from_its_rule_and_redaction_keeps_the_lines():
    dice = random.Random(0)
    for _ in range(1500):
        text = by_every_rule = "".join(dice.choices(PIECES, k=dice.randint(2, 10)))
        for rule in RULES:
            by_every_rule = rule.apply(by_every_rule)
        assert redact(text) == by_every_rule
        assert by_every_rule.count("\n") == text.count("\n")
