"""Tell when the agent's own shell or file tool brings in text that somebody else wrote."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import pairwise

import re2

from consolidation.text.hashing import digest

_INSTALLED = (
    r"node_modules|bower_components|(?:site|dist)-packages|\.cargo/registry|pkg/mod"
    r"|\.m2/repository|\.gradle/caches|maildir"
)
_COPIED = r"vendor(?:ed)?|third[_-]?party|3rdparty|pods|\.?venv|downloads|attachments|inbox"
_INSTALLED_PATH = re.compile(rf"/(?:{_INSTALLED})(?:/|$)", re.I)
_COPIED_PATH = re.compile(rf"/(?:{_COPIED})(?:/|$)", re.I)
_MAIL_PATH = re.compile(r"/var/(?:spool/)?mail/|.*\.(?:eml|emlx|mbox|msg|ics)$", re.I | re.S)
_MATCH_LINE = re.compile(r"^([^\s:/]{0,255}/[^\s:]{1,1000}?)(?::|-\d+-).*\n?", re.M)
_HINT = re2.compile(rf"(?i)(?:{_INSTALLED}|{_COPIED})/".encode())
"""Every result is searched for this, which RE2 does many times faster than `re`."""

_FETCHES = re.compile(
    r"(?:(?:curl|wget|lynx|w3m|httpie|Invoke-WebRequest|Invoke-RestMethod)\s"
    r"|\b(?:urlopen|fetch|(?:requests|httpx|axios)\.\w+)\()([^|;\n]*)"
)
_HOST = re.compile(r"://(?:[^\s/@]*@)?(\[[^\]]*\]|[^\s/:\"'?)]+)")
_BARE_HOST = re.compile(r"""(?:^|\s)["']?((?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai|sh|co))\b""")
_LOCAL = re.compile(
    r"[^.]*|\[::1?\]|(?:127|10|0|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d+)+"
    r"|.*\.(?:localhost|local|internal|test)"
)
_CALLS_OUT = re.compile(r"\b(?:imaplib|poplib|tools\.mcp__)")

_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[;&|()`\n]|>+|[^\s;&|()`>"']+""")
_WRAPPER = re.compile(
    r"\w+=.*|-.*|\d+\w?|sudo|time|timeout|nice|env|xargs|do|then|uvx?|pipx|poetry|run|npx|bunx"
    r"|node|ruby|python[\d.]*|(?:ba|z)?sh"
)
_READERS = {"cat", "head", "tail", "less", "more", "bat", "nl", "sed", "awk", "jq", "strings"}
_READERS |= {"grep", "egrep", "rg", "ag", "pdftotext", "pandoc", "type", "get-content"}
_EXCLUDES = re.compile(r"-\w*v\w*|-g|--glob|--exclude.*|--ignore.*")
_TAKES_ANY_WORD = _READERS | {"cd", "ls", "find", "echo", "mkdir", "rm", "which", "pytest", "make"}
_MESSAGES = re.compile(
    r"(?:[eg]?mailx?|mailbox|inbox|imap|outlook|(?:neo)?mutt|himalaya|notmuch|mblaze|sms|imsg|wacli"
    r"|issue|ticket|jira|linear|zendesk|pr|mr|comment|discussion|gist|notification|message|chat"
    r"|slack|discord|telegram|whatsapp|tweet|rss|feed|calendar|gcalcli|notion|confluence)s?"
)
_OWN_ACTIONS = {"create", "merge", "close", "edit", "checks", "checkout", "ready", "send", "test"}
_FORGES = {"gh", "glab", "tea"}
_FORGE_READS = {"api", "search", "release", "repo"}
_OUTPUT = {">", ">>", "-o", "-O", "--output", "tee"}


def is_remote(text: str) -> bool:
    """Return whether the text holds the address of a machine outside the local network."""
    return "://" in text and _any_remote(_HOST.findall(text))


def is_third_party(path: str, cwd: str, fetched: Collection[str] = ()) -> bool:
    """Return whether the file is a dependency, a download or a mail.

    `fetched` has the hashes of the paths that the session downloaded. A project may itself be in
    a folder such as Downloads, so those names count only in the part of the path below `cwd`.
    """
    full, project = _absolute(path, cwd), _absolute(".", cwd)
    inside = "" if full == project else full.removeprefix(f"{project}/")
    installed = _INSTALLED_PATH.search(f"/{full}")
    if installed or _COPIED_PATH.search(f"/{inside}") or _MAIL_PATH.match(full):
        return True
    parts = full.split("/")[:50] if fetched else []
    return any(digest("/".join(parts[: end + 1])) in fetched for end in range(len(parts)))


def brings_third_party(command: str, cwd: str, fetched: Collection[str] = ()) -> bool:
    """Return whether a command prints a remote page, people's messages or a third party's file."""
    command = command.replace("\\\n", " ")
    for target in _FETCHES.findall(command):
        hosts = _HOST.findall(target) or _BARE_HOST.findall(target) or _HOST.findall(command)
        if _any_remote(hosts):
            return True
    for folder, (program, *words) in _simple_commands(command, cwd):
        if _reads_messages(program, words):
            return True
        paths = (posixpath.join(folder, path) for path in _files_read(program, words))
        if any(is_third_party(path, cwd, fetched) for path in paths):
            return True
    return bool(_CALLS_OUT.search(command))


def downloads(command: str, cwd: str, *, external: bool) -> Iterator[str]:
    """Yield the hashes of the paths into which a command clones or saves `external` output."""
    if not external and "clone" not in command:
        return
    for folder, words in _simple_commands(command, cwd):
        saved = [path for flag, path in pairwise(words) if external and flag in _OUTPUT]
        if "clone" in words[1:3] and "/" in words[-1] and not words[-1].startswith(("/", ".", "~")):
            saved.append(posixpath.basename(words[-1]).removesuffix(".git"))
        elif "clone" in words[1:3]:
            saved.append(words[-1])
        paths = {_absolute(posixpath.join(folder, path), cwd) for path in saved}
        yield from map(digest, paths - {"/dev/null", _absolute(".", cwd)})


def split_matches(output: str, cwd: str) -> tuple[str, str]:
    """Return a search's output without the lines from third parties' files, and those lines."""
    if "/" not in output or not _HINT.search(output.encode(errors="replace")):
        return output, ""
    found = []

    def take(line: re.Match[str]) -> str:
        if not is_third_party(line[1], cwd):
            return line[0]
        found.append(line[0])
        return ""

    return _MATCH_LINE.sub(take, output), "".join(found)


def _any_remote(hosts: list[str]) -> bool:
    return any(not _LOCAL.fullmatch(host.lower()) for host in hosts)


@lru_cache(maxsize=256)
def _absolute(path: str, cwd: str) -> str:
    path = path.removeprefix("file://")
    return posixpath.normpath(posixpath.join(cwd, path).replace("\\", "/"))


def _simple_commands(command: str, cwd: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the folder and the words of each program that a command line runs."""
    words: list[str] = []
    for token in (*_TOKEN.findall(command), ";"):
        if token not in ";&|()`\n":
            if not words and token[0] in "\"'" and " " in token:  # As in `sh -c "..."`.
                yield from _simple_commands(token[1:-1], cwd)
            elif words or not _WRAPPER.fullmatch(token):
                words.append(token.strip("\"'"))
        elif words:
            yield cwd, words
            cwd = posixpath.join(cwd, words[-1])[-4096:] if words[0] == "cd" else cwd
            words = []


def _reads_messages(program: str, words: list[str]) -> bool:
    """Return whether the program, or its subcommand, is named for mail, chat or a tracker."""
    name = posixpath.basename(program).lower()
    if name in _TAKES_ANY_WORD:
        return False
    names = re.split(r"[-_.]", name)
    verbs = [word for word in words if not word.startswith("-") and "/" not in word][:2]
    if name in _FORGES:
        verbs = [word for word in words if word.isalpha()][:2]
    if not _OWN_ACTIONS.isdisjoint((*names, *verbs)):
        return False
    forge = name in _FORGES and not _FORGE_READS.isdisjoint(verbs[:1])
    return forge or any(map(_MESSAGES.fullmatch, (*names, *verbs[:1])))


def _files_read(program: str, words: list[str]) -> Iterator[str]:
    """Yield the arguments that may be files which the program prints."""
    if posixpath.basename(program).lower() in _READERS:
        for before, word in pairwise(["", *words]):
            skipped = _EXCLUDES.fullmatch(before) or before in (">", ">>")
            if not skipped and not word.startswith(("-", "!")):
                yield word
