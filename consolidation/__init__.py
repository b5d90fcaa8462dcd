"""Check an AI agent's notes against what really happened. docs/python.md describes this API.

Each name is imported on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from consolidation.api.about import about as about
    from consolidation.api.check.run import check as check
    from consolidation.api.context import context as context
    from consolidation.api.curate import amend as amend
    from consolidation.api.doctor import doctor as doctor
    from consolidation.api.export import export as export
    from consolidation.api.forget import forget as forget
    from consolidation.api.forget import plan_forgetting as plan_forgetting
    from consolidation.api.ingest import ingest as ingest
    from consolidation.api.listing import injected as injected
    from consolidation.api.listing import pin as pin
    from consolidation.api.listing import prune as prune
    from consolidation.api.listing import unpin as unpin
    from consolidation.api.memory_tool import MemoryTool as MemoryTool
    from consolidation.api.night import run as run
    from consolidation.api.notes import as_of as as_of
    from consolidation.api.notes import notes as notes
    from consolidation.api.notes import why as why
    from consolidation.api.recorder import Recorder as Recorder
    from consolidation.api.review import apply as apply
    from consolidation.api.review import apply_all as apply_all
    from consolidation.api.review import inbox as inbox
    from consolidation.api.review import list_changes as list_changes
    from consolidation.api.review import reject as reject
    from consolidation.api.review import undo as undo
    from consolidation.api.review import undo_run as undo_run
    from consolidation.api.scopes import create_scope as create_scope
    from consolidation.api.scopes import delete_scope as delete_scope
    from consolidation.api.scopes import reconnect as reconnect
    from consolidation.api.scopes import remove as remove
    from consolidation.api.search import search_memory as search_memory
    from consolidation.api.status import status as status
    from consolidation.api.summaries import SummaryError as SummaryError
    from consolidation.api.wiki import pages as pages
    from consolidation.changes.model import Change as Change
    from consolidation.config import load_config as load_config
    from consolidation.errors import DreamError as DreamError
    from consolidation.focus import Focus as Focus
    from consolidation.options import Options as Options
    from consolidation.scope import Scope as Scope

_MODULES = {
    "agent.memory_tool": "MemoryTool",
    "agent.recorder": "Recorder",
    "api.about": "about",
    "api.check.run": "check",
    "api.context": "context",
    "api.curate": "amend",
    "api.doctor": "doctor",
    "api.export": "export",
    "api.forget": "forget plan_forgetting",
    "api.ingest": "ingest",
    "api.listing": "injected pin prune unpin",
    "api.night": "run",
    "api.notes": "as_of notes why",
    "api.review": "apply apply_all inbox list_changes reject undo undo_run",
    "api.scopes": "create_scope delete_scope reconnect remove",
    "api.search": "search_memory",
    "api.status": "status",
    "api.summaries": "SummaryError",
    "api.wiki": "pages",
    "changes.model": "Change",
    "config": "load_config",
    "errors": "DreamError",
    "focus": "Focus",
    "options": "Options",
    "scope": "Scope",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
