import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from consolidation.llm.faults import Reason
from consolidation.transcripts.events import OWN_REQUEST


def python(script, *words):
    return {
        "engine": "command",
        "command": shlex.join([sys.executable, "-IS", "-c", script, *words]),
    }


def test_the_program_gets_a_marked_prompt_in_an_empty_folder_and_no_shell(night, tmp_path):
    script = """
import json, os, sys
seen = [sys.stdin.read(), os.getcwd(), os.listdir(), sys.argv[1:]]
print("Sure!\\n```json\\n" + json.dumps({"said": json.dumps(seen)}) + "\\n```\\nAnything else?")
"""
    options = python(script)
    options["command"] += ' $HOME ; ""'
    night(**options, dry_run=True, dump=tmp_path / "out").ask("the prompt")
    run = night(**options)
    text, folder, files, words = json.loads(run.ask("the prompt")["the prompt"])
    assert text.splitlines()[0] == OWN_REQUEST
    assert '"required":["said"]' in text and text.endswith("the prompt\n")
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == [text]
    assert (files, words, Path(folder).exists()) == ([], ["$HOME", ";", ""], False)
    assert run.usage.calls == 1


def test_a_relative_program_is_found_and_need_not_read_its_input(night):
    Path("answer").write_text("""#!/bin/sh\necho '{"said": "yes"}'\n""")
    Path("answer").chmod(0o755)
    assert list(night(engine="command", command="./answer").ask("x " * 50_000).values()) == ["yes"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs process groups")
def test_a_timeout_kills_the_programs_children_too(night, tmp_path):
    lock = tmp_path / "held"
    script = """
import fcntl, os, sys, time
fcntl.flock(held := open(sys.argv[1], "w"), fcntl.LOCK_EX)
os.fork()
time.sleep(60)
"""
    run = night(**python(script, str(lock)), timeout=1)
    assert run.ask("a") == {"a": None} and run.reasons.get("a") is Reason.TIMEOUT
    assert lock.exists()
    with FileLock(lock, timeout=5) as freed:
        assert freed.is_locked


def test_a_failing_program_is_named_but_not_quoted(night):
    run = night(**python("import sys; sys.stderr.write(sys.stdin.read()); sys.exit(3)"))
    assert run.ask("PRIVATE") == {"PRIVATE": None}
    assert "status 3" in run.messages[0] and "PRIVATE" not in run.messages[0]


@pytest.mark.parametrize("command", [None, "", "open 'quote", "./no-such-program -p"])
def test_a_command_that_cannot_run_gives_one_message(night, command):
    run = night(engine="command", command=command)
    assert run.ask("a", "b") == {"a": None, "b": None}
    (message,) = run.messages
    assert "`command`" in message and run.reasons.get("b") is Reason.FATAL


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs process groups")
def test_the_program_and_its_children_end_when_the_run_is_killed(tmp_path):
    lock = tmp_path / "held"
    program = """
import fcntl, os, sys, time
fcntl.flock(held := open(sys.argv[1], "w"), fcntl.LOCK_EX)
sys.stdin.read()
if os.fork():
    os.kill(os.getppid(), 9)
time.sleep(60)
"""
    run = """
import sys, types
from consolidation.llm.command import Command
from consolidation.options import Options
(command := Command(Options(command=sys.argv[1]))).open()
command.send(types.SimpleNamespace(instructions="", prompt=""))
"""
    words = [sys.executable, "-c", run, python(program, str(lock))["command"]]
    assert subprocess.run(words, check=False).returncode == -9
    with FileLock(lock, timeout=5) as freed:
        assert freed.is_locked
