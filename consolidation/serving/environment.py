"""The environment of our Prefect processes. Prefect reads it on import, so they are children."""

import os
from pathlib import Path

from consolidation.scope import database_in, dream_home

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


def inherited() -> dict[str, str]:
    """Give the environment for a server of the user's: their settings, without telemetry."""
    return dict(os.environ) | NO_TELEMETRY | {"DREAM_HOME": str(dream_home())}


def private(home: Path, port: int, password: str) -> dict[str, str]:
    """Give the environment for our own server in `home`, with none of the user's settings."""
    address = f"http://127.0.0.1:{port}"
    own = {name: value for name, value in inherited().items() if not name.startswith("PREFECT_")}
    direct = ",".join(filter(None, (own.get("no_proxy") or own.get("NO_PROXY"), "127.0.0.1")))
    database = f"sqlite+aiosqlite:///{database_in(home)}"
    return (
        own
        | NO_TELEMETRY
        | {
            "no_proxy": direct,
            "NO_PROXY": direct,
            "PREFECT_HOME": str(home),
            "PREFECT_PROFILES_PATH": str(home / "profiles.toml"),
            "PREFECT_API_URL": f"{address}/api",
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",  # The UI has the rest.
            "PREFECT_UI_URL": address,
            "PREFECT_API_AUTH_STRING": password,
            "PREFECT_SERVER_API_AUTH_STRING": password,
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": database,
            # One write for each change of a task's state is too slow for thousands of scopes.
            "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "500",
            "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
            "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
            "PREFECT_SERVER_UI_API_URL": "/api",
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        }
    )
