"""Estimate what a first night would cost with each engine. Nothing is sent, and nothing is kept."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from consolidation.engines.model import forecast
from consolidation.errors import DreamError
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.ingest import ingest
from consolidation.tally import Progress, no_progress
from consolidation.transcripts.discovery import is_database, transcript_files


def first_night_costs(
    scopes: Sequence[Scope],
    engines: Sequence[Mapping[str, str]],
    progress: Progress = no_progress,
    sample_bytes: int = 40_000_000,
) -> list[float]:
    """Return the dollars for all the scopes with each engine's settings.

    Of all their transcripts together, about `sample_bytes` are read.
    """
    costs = [0.0] * len(engines)
    for done, scope in enumerate(scopes):
        progress("Estimating a first night", done, len(scopes))
        # A scope that cannot be read would cost nothing. `dream status` says what is wrong.
        with tempfile.TemporaryDirectory(prefix="dream-") as home, suppress(DreamError, OSError):
            files, scale = _sample(scope, sample_bytes // len(scopes))
            trial = replace(scope.with_options(meaning=False), home=Path(home))
            context = NightContext(trial, "")
            ingest(replace(trial, transcripts=files), context.tally)
            for number, settings in enumerate(engines):
                options = trial.with_options(**settings).options
                costs[number] += forecast.night(context, options, scale).cost
    return costs


def _sample(scope: Scope, room: int) -> tuple[tuple[Path, ...], float]:
    """Return evenly spaced files, and how many each stands for. A database is read whole."""
    files = transcript_files(scope)
    if not files or any(map(is_database, files)):
        return scope.transcripts, 1
    step = sum(file.stat().st_size for file in files) // max(room, 1) + 1
    return tuple(files[::step]), len(files) / len(files[::step])
