"""The flows' parameters, with the titles and help that Prefect's forms show."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Final, Literal

from pydantic import Field

from consolidation.options import EngineName

CONFIGURED: Final = "as configured"

StageName = Literal["ingest", "learn", "check", "merge", "repair", "wiki", "promote"]
EngineChoice = Literal["as configured", EngineName]

OneScope = Annotated[
    str,
    Field(title="Scope", description="Its name in dream.toml. Not needed if there is only one."),
]
AnyScope = Annotated[
    str, Field(title="Scope", description="Its name in dream.toml. Leave it empty for every scope.")
]
Stages = Annotated[
    Sequence[StageName],
    Field(title="Stages", description="Run only these. Leave it empty for a whole night."),
]
Since = Annotated[
    date | None, Field(title="Since", description="Skip sessions that ended before this day.")
]
Note = Annotated[
    str,
    Field(title="One note", description="Check only this file, as a path in the memory folder."),
]
Engine = Annotated[EngineChoice, Field(title="Engine", description="Who judges in this run.")]
Model = Annotated[
    str, Field(title="Model", description="The model that judges, if not the configured one.")
]
Again = Annotated[
    bool,
    Field(
        title="Check again although nothing changed",
        description="Earlier verdicts and kept answers are ignored, so a model is paid again.",
    ),
]
Limit = Annotated[
    int, Field(title="Changes to show", description="The riskiest come first.", ge=1, le=100)
]
Wait = Annotated[
    int,
    Field(
        title="Minutes to wait",
        description="With no answer by then, the run fails and every change stays pending.",
        ge=1,
        le=24 * 60,
    ),
]
