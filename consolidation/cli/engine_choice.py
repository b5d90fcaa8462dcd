"""The question that `dream init` asks in a terminal: which engine should judge."""

from pathlib import Path
from typing import TYPE_CHECKING

from consolidation.cli.output import progress_bars, say

if TYPE_CHECKING:
    from consolidation.llm.available import Available


def offer_engines(path: Path) -> None:
    """Ask, unless the file sets `engine`. Only an answer changes the file."""
    from consolidation.api.first_night import first_night_costs
    from consolidation.api.setup import set_options, spelled
    from consolidation.config import load_config
    from consolidation.llm.available import available_engines

    config = load_config(path)
    scopes = [scope for scope in config.scopes if "engine" not in scope.options.model_fields_set]
    if not scopes:
        return
    if not (engines := list(available_engines())):
        say("No model's key or program was found, so nights run offline. See docs/engines.md.")
        return
    with progress_bars() as progress:
        costs = first_night_costs(scopes, [engine.settings for engine in engines], progress)
    say("\nWho should judge your notes?", "bold")
    say("  0  No model: free, sends nothing, and corrects only what can be proved")
    for number, (engine, cost) in enumerate(zip(engines, costs, strict=True), 1):
        say(f"  {number}  {engine.label}: {_price(engine, cost)}")
    say("A model is sent your notes, and redacted parts of your sessions and code.")
    say(f"A run stops at ${config.settings.max_cost:.2f} (`max_cost`), and the next carries on.")
    if settings := _choice(engines):
        set_options(path, settings)
        say(f"Set the {settings['engine']} engine in {spelled(path)}.\n")
    else:
        say("None was chosen, so nights run offline. `dream init` will ask again.\n")


def _price(engine: "Available", cost: float) -> str:
    if not cost:
        return "a first night is free"
    dollars = f"about ${cost:.2f}" if cost >= 0.01 else "under $0.01"
    if engine.is_subscription:
        return f"a first night uses your plan's quota, worth {dollars}"
    return f"a first night costs {dollars}{', depending on the model' * engine.needs_model}"


def _choice(engines: list["Available"]) -> dict[str, str] | None:
    numbered = {str(number): engine for number, engine in enumerate(engines, 1)}
    while answer := _answer("Type a number, or press Enter to decide later: "):
        if answer == "0":
            return {"engine": "offline"}
        if engine := numbered.get(answer):
            if not engine.needs_model:
                return engine.settings
            model = _answer("The model's name: ")
            return engine.settings | {"model": model} if model and model.isprintable() else None
    return None


def _answer(question: str) -> str:
    try:
        return input(question).strip()
    except EOFError:
        return ""
