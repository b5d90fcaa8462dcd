"""Put the deployments on the server, and keep what the user has saved there."""

import pkgutil
from datetime import datetime
from typing import Any
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.utilities.callables import parameter_schema
from prefect.variables import Variable

from consolidation.config import Config
from consolidation.flows.nightly import nightly
from consolidation.flows.rerun import rerun
from consolidation.orchestration.deployments import definitions, nightly_schedule

LAST_SCHEDULE = "dream_toml_schedule"
"""A Prefect variable: the schedule that `dream.toml` had when it was last read."""


async def register(runner: Runner, config: Config) -> tuple[list[UUID], list[str]]:
    """Register the deployments. Return their ids, and a line for each setting that was not kept.

    The file's schedule is sent only when it has changed, so the later edit wins.
    """
    schedule = nightly_schedule(config)
    last, wanted = await Variable.aget(LAST_SCHEDULE), _described(schedule)
    ids: list[UUID] = []
    notices: list[str] = []
    for definition in definitions():
        entrypoint = definition["entrypoint"]
        flow: Flow[..., Any] = pkgutil.resolve_name(entrypoint)
        saved = await _saved(flow)
        new = {"tags": definition["tags"], "description": flow.description}
        settings = _kept(saved, config, notices) if saved else new
        present = [_described(entry.schedule) for entry in saved.schedules] if saved else []
        if "schedules" in definition and not (saved and (last == wanted or present == [wanted])):
            settings["schedules"] = [_replacing(saved, schedule) if saved else schedule]
            if present and present != [last]:
                notices.append(f"The schedule in {config.path} replaces Prefect's {present[0]}.")
        deployment = RunnerDeployment(
            name=definition["name"], flow_name=flow.name, entrypoint=entrypoint, **settings
        )
        ids.append(await runner.aadd_deployment(deployment))
        form = DeploymentUpdate(parameter_openapi_schema=_form(flow, config))
        async with get_client() as client:
            await client.update_deployment(ids[-1], form)
    await Variable.aset(LAST_SCHEDULE, wanted, tags=["dream"], overwrite=True)
    return ids, notices


def _kept(saved: DeploymentResponse, config: Config, notices: list[str]) -> dict[str, Any]:
    """Choose the settings for a deployment that exists. What is left out stays as it is."""
    settings: dict[str, Any] = {"paused": saved.paused}
    chosen, names = saved.parameters.get("scope"), scope_choices(config)
    if chosen is not None and names and chosen not in names:
        settings["parameters"] = {k: v for k, v in saved.parameters.items() if k != "scope"}
        notices.append(f"{saved.name} loses its saved scope {chosen!r}, which is gone.")
    return settings


def _replacing(saved: DeploymentResponse, schedule: CronSchedule) -> DeploymentScheduleCreate:
    """The file's schedule in place of those on the server. It switches nothing on."""
    if not saved.schedules:
        return DeploymentScheduleCreate(schedule=schedule)
    first, active = saved.schedules[0], any(entry.active for entry in saved.schedules)
    return DeploymentScheduleCreate(
        schedule=schedule, active=active, parameters=first.parameters, slug=first.slug
    )


def scope_choices(config: Config) -> list[str]:
    """Name the scopes for the form to list, or none if a pattern can add one at any moment."""
    tables = config.settings.scopes
    return [] if any(t.is_pattern for t in tables.values()) else list(tables)


def _form(flow: Flow[..., Any], config: Config) -> dict[str, Any]:
    """Build the schema of the flow's parameters, with a list of the scopes to choose from."""
    schema = parameter_schema(flow)
    if "scope" in schema.properties and (names := scope_choices(config)):
        schema.properties["scope"]["enum"] = names
        del schema.properties["scope"]["default"]
        if flow is rerun and len(names) > 1:
            schema.required = ["scope"]
    return schema.model_dump_for_openapi()


async def _saved(flow: Flow[..., Any]) -> DeploymentResponse | None:
    async with get_client() as client:
        try:
            return await client.read_deployment_by_name(f"{flow.name}/{flow.name}")
        except ObjectNotFound:
            return None


async def schedule_nights(since: datetime) -> None:
    """Create the runs that are due from then on.

    A change to a deployment deletes its future runs, and Prefect's scheduler comes by seconds
    later and looks only ahead. A run that exists is not created twice.
    """
    if (saved := await _saved(nightly)) and not saved.paused:
        async with get_client() as client:
            await client.request(
                "POST",
                "/deployments/{id}/schedule",
                path_params={"id": saved.id},
                json={"start_time": since.isoformat()},
            )


async def next_nights(config: Config) -> str:
    """Say when nights really start, and which of their settings come from Prefect's UI."""
    saved = await _saved(nightly)
    if not saved:
        return "No night will start: `nightly` was deleted in Prefect. A restart brings it back."
    active = [_described(entry.schedule) for entry in saved.schedules if entry.active]
    if saved.paused or not active:
        return "No night will start until the schedule of `nightly` is on again in Prefect's UI."
    line = f"The night starts at {' and '.join(active)}"
    if active != [_described(nightly_schedule(config))]:
        line += f", as saved in Prefect's UI and not as in {config.path}"
    fields = parameter_schema(nightly).properties
    own = [
        f"{name} = {value!r}"
        for name, value in saved.parameters.items()
        if value != fields.get(name, {}).get("default")
    ]
    return f"{line}. Prefect has saved {', '.join(own)} for it." if own else f"{line}."


def _described(schedule: Any) -> str:
    if isinstance(schedule, CronSchedule):
        return f"{schedule.cron!r} ({schedule.timezone or 'UTC'})"
    return (
        repr(schedule.rrule) if hasattr(schedule, "rrule") else f"intervals of {schedule.interval}"
    )
