"""A backend for Anthropic's memory tool, on a scope's folder."""

from anthropic.lib.tools import BetaFunctionToolResultType, ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types.beta import (
    BetaCacheControlEphemeralParam,
    BetaMemoryTool20250818Command,
    BetaMemoryTool20250818CreateCommand,
    BetaMemoryTool20250818DeleteCommand,
    BetaMemoryTool20250818InsertCommand,
    BetaMemoryTool20250818RenameCommand,
    BetaMemoryTool20250818StrReplaceCommand,
    BetaMemoryTool20250818ViewCommand,
)
from pydantic import TypeAdapter, ValidationError

from consolidation.api.live import LiveMemory
from consolidation.errors import DreamError, UsageError
from consolidation.scope import Scope, describe

ROOT = "/memories"
_COMMANDS: TypeAdapter[BetaMemoryTool20250818Command] = TypeAdapter(BetaMemoryTool20250818Command)


class MemoryTool(BetaAbstractMemoryTool):
    """A backend for Anthropic's memory tool. Writes are logged as changes, and reads count as use.

    `session` names the conversation, so that its reads count once.
    """

    def __init__(
        self,
        scope: Scope,
        session: str | None = None,
        *,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        if not scope.memory.exists():
            scope.memory.mkdir(0o700, parents=True, exist_ok=True)
        self._live = LiveMemory(scope, session)

    def call(self, input: object) -> BetaFunctionToolResultType:
        """The SDK passes on whatever the model wrote, so it is validated here."""
        try:
            return self.execute(_COMMANDS.validate_python(input))
        except ValidationError as error:
            raise ToolError(f"That is no memory command. {describe(error)}.") from None
        except (DreamError, UnicodeError) as error:
            raise ToolError(str(error)) from None
        except OSError as error:
            raise ToolError(f"{error.strerror}. Nothing was changed.") from None

    def view(self, command: BetaMemoryTool20250818ViewCommand) -> str:
        path = _inside(command.path)
        if self._live.is_folder(path):
            files = [f"{ROOT}/{file}" for file in self._live.files(path)]
            return "\n".join([f"{command.path} holds {len(files)} files.", *files])
        if not self._live.files(path):
            raise UsageError(f"{command.path} does not exist.")
        lines = list(enumerate(self._live.read(path).split("\n"), 1))
        first, last = command.view_range if len(command.view_range or ()) == 2 else (1, -1)  # type: ignore[misc]
        shown = lines[max(first, 1) - 1 : None if last == -1 else last]
        return "\n".join([f"{command.path}:", *(f"{number:6}\t{line}" for number, line in shown)])

    def create(self, command: BetaMemoryTool20250818CreateCommand) -> str:
        self._live.create(_inside(command.path), command.file_text)
        return f"Created {command.path}."

    def str_replace(self, command: BetaMemoryTool20250818StrReplaceCommand) -> str:
        self._live.replace(_inside(command.path), command.old_str, command.new_str)
        return f"Edited {command.path}."

    def insert(self, command: BetaMemoryTool20250818InsertCommand) -> str:
        self._live.insert(_inside(command.path), command.insert_line, command.insert_text)
        return f"Edited {command.path}."

    def delete(self, command: BetaMemoryTool20250818DeleteCommand) -> str:
        self._live.delete(_inside(command.path))
        return f"Deleted {command.path}."

    def rename(self, command: BetaMemoryTool20250818RenameCommand) -> str:
        self._live.move(_inside(command.old_path), _inside(command.new_path))
        return f"Renamed {command.old_path} to {command.new_path}."


def _inside(path: str) -> str:
    if not f"{path}/".startswith(f"{ROOT}/"):
        raise UsageError(f"{path!r} is outside {ROOT}, where every path must lie.")
    return path.removeprefix(ROOT).strip("/")
