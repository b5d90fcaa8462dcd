"""`dream ingest`."""

from dataclasses import asdict

from consolidation.cli.app import Json, Memory, ScopeName, Transcripts, app, chosen_scope
from consolidation.cli.output import print_json, progress_bars, say
from consolidation.gc_tuning import collect_rarely
from consolidation.tally import counted


@app.command()
def ingest(
    memory: Memory = None,
    scope: ScopeName = None,
    transcripts: Transcripts = None,
    as_json: Json = False,
) -> None:
    """Read new transcripts, so that they can be searched. No note is checked or changed."""
    collect_rarely()
    from consolidation.api import ingest as api

    chosen = chosen_scope(memory, scope, transcripts)
    with progress_bars() as progress:
        tally = api.ingest(chosen, progress)
    if as_json:
        problems = [asdict(problem) for problem in tally.problems]
        print_json({"sessions": tally.sessions, "events": tally.events, "problems": problems})
    else:
        if tally.events:
            say(f"Read {counted(tally.events, 'event')} in {counted(tally.sessions, 'session')}.")
        elif chosen.transcripts:
            say("Nothing new.")
        else:
            say("Nothing new. Name a file or folder of transcripts with --transcripts.")
        for problem in tally.problems:
            say(f"{problem.path}: {problem.message}", "yellow")
