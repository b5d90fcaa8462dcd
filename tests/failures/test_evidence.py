"""Evidence is ours to keep, because hosts delete their transcripts."""

from consolidation.api.search import search_memory
from tests.support.files import user, write_note, write_session


def test_citations_still_resolve_after_the_transcript_is_deleted(scope, dream):
    """https://github.com/anthropics/claude-code/issues/48782"""
    words = "Staging now listens on port 9000, not 8081."
    flags = ("--memory", scope.memory, "--transcripts", scope.transcripts[0])
    write_note(scope, "port", "Staging listens on port 8081.")
    transcript = write_session(scope, "s1", user(words))
    dream("ingest", *flags)
    transcript.unlink()

    report = dream("run", *flags, "--json").json
    (change,) = (each for each in report["changes"] if each["kind"] == "rewrite")
    (cited,) = change["evidence"]
    assert (cited["session"], cited["source"], report["problems"]) == ("s1", "user", [])
    hit = search_memory(scope.with_options(meaning=False), cited["quote"], layer="transcripts")[0]
    assert (hit.session, hit.text) == ("s1", words)
    assert cited["quote"] in dream("show", change["id"], "--memory", scope.memory).out
