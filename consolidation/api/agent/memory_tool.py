"""A backend for Anthropic's memory tool, on a scope's folder."""

from anthropic.lib.tools import BetaFunctionToolResultType, ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta
from pydantic import TypeAdapter, ValidationError

from consolidation.api.agent.live_memory import LiveMemory
from consolidation.errors import DreamError, UsageError
from consolidation.scope import Scope, describe

ROOT = "/memories"
_Command = beta.BetaMemoryTool20250818Command
_COMMANDS: TypeAdapter[_Command] = TypeAdapter(_Command)


class MemoryTool(BetaAbstractMemoryTool):
    """A backend for Anthropic's memory tool. Writes are logged as changes, and reads count as use.

    `session` names the conversation, so that its reads count once.
    """

    def __init__(
        self,
        scope: Scope,
        session: str | None = None,
        *,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        if not scope.memory.exists():
            scope.memory.mkdir(0o700, parents=True, exist_ok=True)
        self._live = LiveMemory(scope, session)

    def call(self, input: object) -> BetaFunctionToolResultType:
        """Validate a command and run it. The SDK passes on whatever the model wrote."""
        try:
            return self.execute(_COMMANDS.validate_python(input))
        except ValidationError as error:
            raise ToolError(f"That is no memory command. {describe(error)}.") from None
        except (DreamError, UnicodeError) as error:
            raise ToolError(str(error)) from None
        except OSError as error:
            raise ToolError(f"{error.strerror}. Nothing was changed.") from None

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path = _relative(command.path)
        if self._live.is_folder(path):
            files = [f"{ROOT}/{file}" for file in self._live.files(path)]
            return "\n".join([f"{command.path} holds {len(files)} files.", *files])
        if not self._live.files(path):
            raise UsageError(f"{command.path} does not exist.")
        lines = list(enumerate(self._live.read(path).split("\n"), 1))
        asked = command.view_range or []
        first, last = asked if len(asked) == 2 else (1, -1)
        shown = lines[max(first, 1) - 1 : None if last == -1 else last]
        return "\n".join([f"{command.path}:", *(f"{number:6}\t{line}" for number, line in shown)])

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        self._live.create(_relative(command.path), command.file_text)
        return f"Created {command.path}."

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        self._live.replace(_relative(command.path), command.old_str, command.new_str)
        return f"Edited {command.path}."

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        self._live.insert(_relative(command.path), command.insert_line, command.insert_text)
        return f"Edited {command.path}."

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        self._live.delete(_relative(command.path))
        return f"Deleted {command.path}."

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        self._live.move(_relative(command.old_path), _relative(command.new_path))
        return f"Renamed {command.old_path} to {command.new_path}."


def _relative(path: str) -> str:
    if not f"{path}/".startswith(f"{ROOT}/"):
        raise UsageError(f"{path!r} is outside {ROOT}, where every path must lie.")
    return path.removeprefix(ROOT).strip("/")
