"""Take the paths, names, commands, settings, versions and commits out of a claim."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from consolidation.text.tokens import CODE_SPAN, tokens
from consolidation.text.wordlists import STOP_WORDS

MOST_REFERENCES = 16
LONGEST_SEARCHED = 2000
"""The characters of a claim that are searched."""
SHORTEST_CODE, SHORTEST_WORD = 3, 4
"""The characters that a reference needs in backticks, and in prose."""
TASK_FILES = {
    "npm": r"package\.json",
    "pnpm": r"package\.json",
    "yarn": r"package\.json",
    "bun": r"package\.json",
    "deno": r"deno\.jsonc?",
    "composer": r"composer\.json",
    "make": r"(?:GNU)?[Mm]akefile|.*\.mk",
    "just": r"\.?[Jj]ustfile",
    "task": r"Taskfile\.ya?ml",
    "mise": r"\.?mise(?:\.\w+)?\.toml",
    "rake": r"Rakefile|.*\.rake",
}
"""The names of the files in which each runner's tasks are defined."""
_OWN_COMMANDS = frozenset(
    """add audit ci config create dedupe deploy dlx exec global help i info init install link list
    ls outdated pack publish rebuild remove require run store uninstall unlink up update upgrade
    version view why workspace workspaces x""".split()  # noqa: SIM905
)
"""What package managers do by themselves, with no task of that name."""
_COMMAND = re.compile(
    rf"(?:^|(?<=[`$;&|] )|(?<=`))({'|'.join(TASK_FILES)})"
    r"(?: (?:--filter|-F|-C|--prefix|-w|--cwd) \S+| --?[\w=@/-]+)*"
    r"( (?:run(?:-script)?|task))? ([a-z][\w:.-]*\w)(?![\w:*<=/-])"
)
_SETTING = re.compile(
    r"""(--?[a-z][\w-]+|[A-Za-z_][\w.]{2,})(?:\(\))?\s*(?:=|:\s)\s*["']?([\w./:-]+)["']?"""
)
_VERSION = re.compile(
    r"(?<![\w./-])([A-Za-z@][\w@/.+-]*[\w+])`?\**(?: v(?=\d)|[ @](?=\d+\.[\dx])|[=>~^]=)"
    r"(\d+(?:\.\d+)*)"
)
_COMMIT = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,40}")
_FILE_NAME = re.compile(r"(?:^|/)(?:[\w*@+-][\w*.@+-]*\.[a-z]\w{0,7}|\.[a-z][\w.-]+)$")
_IDENTIFIER = re.compile(r"[a-z][A-Z]|[A-Za-z\d]_[A-Za-z]|^--[a-z]")
_WHOLE = re.compile(r"[\w@.~/*\[-][\w@./:*+\[\]-]*")


class ReferenceKind(StrEnum):
    PATH = "path"
    NAME = "name"
    SETTING = "setting"
    COMMAND = "command"
    VERSION = "version"
    COMMIT = "commit"


@dataclass(frozen=True)
class Reference:
    """Something that a claim mentions, and that a checkout might hold."""

    kind: ReferenceKind
    text: str
    """As the claim spells it. For a command, its task. For a version, what has the version."""
    detail: str = ""
    """A command's runner, a setting's value, or a version's number."""

    def __str__(self) -> str:
        if self.kind is ReferenceKind.COMMAND:
            return f"{self.detail} {self.text}"
        if self.kind is ReferenceKind.SETTING:
            return f"{self.text} = {self.detail}"
        return f"{self.text} {self.detail}".strip()


def references_in(claim: str) -> list[Reference]:
    text = claim[:LONGEST_SEARCHED]
    found = [*_commands(text)]
    for code in CODE_SPAN.findall(text):
        found += _in_code(code.strip("`").strip())
    prose = CODE_SPAN.sub(" ", text)
    found += filter(None, (_in_prose(prose, token) for token in tokens(prose)))
    found += (
        Reference(ReferenceKind.VERSION, name, number)
        for name, number in _VERSION.findall(text)
        if name.lower() not in STOP_WORDS
    )
    return list(dict.fromkeys(found))[:MOST_REFERENCES]


def _commands(text: str) -> Iterator[Reference]:
    for runner, verb, task in _COMMAND.findall(text):
        needs_verb = runner in ("npm", "bun", "deno", "mise")
        is_built_in = runner in ("pnpm", "yarn", "composer") and task in _OWN_COMMANDS
        if verb or not (needs_verb or is_built_in or task in STOP_WORDS):
            yield Reference(ReferenceKind.COMMAND, task, runner)


def _in_code(code: str) -> Iterator[Reference]:
    """Yield the references in a span of backticks, without arguments or line numbers."""
    whole = re.sub(r"\(.*\)$|(?<=\w):\d+(?:-\d+)?$", "", code).strip("\"'")
    if setting := _SETTING.fullmatch(code):
        yield Reference(ReferenceKind.SETTING, setting[1], setting[2])
    elif _WHOLE.fullmatch(whole) and "://" not in whole:
        kind = ReferenceKind.NAME if code.endswith(")") else _kind(whole)
        kind = kind or (ReferenceKind.PATH if "/" in whole else ReferenceKind.NAME)
        if len(whole) >= SHORTEST_CODE and any(map(str.isalpha, whole)):
            yield Reference(kind, whole if kind is ReferenceKind.PATH else whole.strip("*+"))
    else:
        yield from filter(None, (_in_prose(code, token) for token in tokens(code)))


def _in_prose(text: str, token: re.Match[str]) -> Reference | None:
    """Return a reference for a word outside backticks, if its shape marks it as one."""
    word, before = token[0], text[max(token.start() - 2, 0) : token.start()]
    follows_placeholder = before.endswith((">", "*", "}", "]", ">/", ">-", ">."))
    if "://" in word or len(word) < SHORTEST_WORD or follows_placeholder:
        return None
    if "=" in word:
        setting = _SETTING.fullmatch(word)
        return Reference(ReferenceKind.SETTING, setting[1], setting[2]) if setting else None
    is_folder = word.endswith("/") or word.startswith("./") or text[: token.start()] == "cd "
    if kind := _kind(word) or (ReferenceKind.PATH if is_folder else None):
        return Reference(kind, word)
    if "/" in word:  # "and/or" and "Firebase/Supabase" are no paths.
        is_path = word.count("/") > 1 and word.islower()
        return Reference(ReferenceKind.PATH, word) if is_path else None
    is_name = _IDENTIFIER.search(word) or text.startswith("(", token.end())
    return Reference(ReferenceKind.NAME, word) if is_name else None


def _kind(word: str) -> ReferenceKind | None:
    if _COMMIT.fullmatch(word):
        return ReferenceKind.COMMIT
    return ReferenceKind.PATH if _FILE_NAME.search(word) else None
