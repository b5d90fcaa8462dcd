"""The deployments of `prefect.yaml`, and what they take from `dream.toml`."""

from importlib.resources import files
from typing import Any

import yaml
from prefect.client.schemas.schedules import CronSchedule
from tzlocal import get_localzone_name

from consolidation.config import Config
from consolidation.errors import UsageError
from consolidation.orchestration.plans import configured
from consolidation.scope import dream_home


def definitions() -> list[dict[str, Any]]:
    """Read the deployments of `prefect.yaml`, which is installed with the flows."""
    text = (files("consolidation.flows") / "prefect.yaml").read_text("utf-8")
    return list(yaml.safe_load(text)["deployments"])


def nightly_schedule(config: Config) -> CronSchedule:
    """Build the schedule that `dream.toml` gives, or say what is wrong with it."""
    schedule = config.settings.schedule
    try:
        CronSchedule(cron=schedule.cron)
    except ValueError:
        raise UsageError(
            f"{config.path}: schedule.cron: {schedule.cron!r} is no cron expression. "
            "Write five fields, such as '0 3 * * *' for three in the morning."
        ) from None
    try:
        return CronSchedule(cron=schedule.cron, timezone=schedule.timezone or get_localzone_name())
    except (ValueError, LookupError):
        zone = repr(schedule.timezone) if schedule.timezone else "this machine's zone"
        raise UsageError(
            f"{config.path}: schedule.timezone: {zone} is not known. "
            "Give an IANA name, such as 'Europe/Paris'."
        ) from None


def read_settings() -> dict[str, Any]:
    """Give `prefect.yaml` the schedule, and the paths where runs find their files."""
    config = configured()
    schedule = nightly_schedule(config)
    return {
        "cron": schedule.cron,
        "timezone": schedule.timezone or "UTC",
        "config": str(config.path),
        "home": str(dream_home()),
    }
