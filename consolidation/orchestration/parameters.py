"""The flows' parameters, with the help that Prefect's forms show."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Final, Literal

from pydantic import Field

from consolidation.focus import StageName
from consolidation.options import EngineName

CONFIGURED: Final = "as configured"

Only = Annotated[
    str, Field(description="Run only the scopes whose names fit, such as `customer/a*`.")
]
MaxCost = Annotated[
    float | None,
    Field(description="Dollars that this night may spend, instead of the limit in dream.toml."),
]
OneScope = Annotated[str, Field(description="The scope to run, by its name in dream.toml.")]
AnyScope = Annotated[
    str, Field(description="A scope's name in dream.toml. Leave it empty for every scope.")
]
Stages = Annotated[
    Sequence[StageName], Field(description="Run only these. Leave it empty for a whole night.")
]
Since = Annotated[date | None, Field(description="Skip sessions that ended before this day.")]
Note = Annotated[str, Field(description="Check only this note, as a path in the memory folder.")]
Engine = Annotated[
    Literal["as configured", EngineName], Field(description="Who judges in this run.")
]
Model = Annotated[str, Field(description="The model that judges, if not the configured one.")]
Again = Annotated[
    bool, Field(description="Check again although nothing changed. A model is paid again.")
]
Limit = Annotated[
    int, Field(description="How many changes to show. The riskiest come first.", ge=1, le=100)
]
Wait = Annotated[
    int,
    Field(
        description="With no answer in this time, the run fails and every change stays pending.",
        ge=1,
        le=24 * 60,
    ),
]
