"""Read front matter key by key, so that one invalid line spoils nothing and spans are exact."""

import json
import re
from dataclasses import dataclass

import yaml

from consolidation.text.sentences import one_line

_FENCED = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"^([ \t]*)([A-Za-z_][\w-]*)[ \t]*:(?=\s)[ \t]*", re.MULTILINE)
_SAFE_PLAIN = re.compile(r"(?!(?:true|false|null|yes|no|on|off)$)[^\W\d](?:(?!:\s|#).)*(?<![:\s])")
_SIMPLE = re.compile(
    r"""(?:\w+: +(?:"[^"\\\n]*"|\w(?:[^:\n]|:(?=\S))*)\n"""
    r"""|\w+: *\n(?:  \w+: +(?:"[^"\\\n]*"|\w(?:[^:\n]|:(?=\S))*)\n)*)*"""
)
"""Lines that are surely YAML. Nearly all front matter is like this, and is spared the parser."""
_NAMED = re.compile(r"^[ \t]*(?:name|description)[ \t]*:\s", re.MULTILINE | re.IGNORECASE)
_UNCLOSED = re.compile(r"---[ \t]*\n(?:name|description):\s")


@dataclass(frozen=True, slots=True)
class FrontMatterValue:
    """A scalar's value, and the span of its source with any quotes."""

    value: str
    start: int
    end: int


def read_front_matter(text: str) -> tuple[dict[str, FrontMatterValue], int]:
    """Return the values by lower-case key, and the offset at which the body starts.

    Only scalars at the top level or under `metadata` are read.
    """
    block = fenced(text)
    if not block or _is_prose(block[1]):
        return {}, 0
    fields: dict[str, FrontMatterValue] = {}
    parent, done = "", 0
    for key in _KEY.finditer(text, *block.span(1)):
        if key.start() < done:
            continue
        indent, name = key[1], key[2].lower()
        parent = parent if indent else name
        if name == "metadata" or (indent and parent != "metadata"):
            continue
        # A value takes in the following lines that are indented further.
        lines = re.compile(rf"[^\n]*(?:\n+[ \t]{{{len(indent) + 1},}}\S[^\n]*)*")
        value = lines.match(text, key.end(), block.end(1))
        done = key.end() + (len(value[0].rstrip()) if value else 0)
        fields.setdefault(name, _field(text, key.end(), done))
    return fields, block.end()


def fenced(text: str) -> re.Match[str] | None:
    """Match the lines between two `---` that open a text, if one of them looks like a key."""
    block = _FENCED.match(text)
    return block if block and _KEY.search(block[1]) else None


def front_matter_fault(text: str) -> str:
    """Say why a host that parses the front matter as YAML would fail, if it would."""
    block = fenced(text)
    if not block:
        return "it has no closing `---`" if _UNCLOSED.match(text) else ""
    if _is_prose(block[1]):
        return ""
    return _yaml_fault(block[1]) if text.startswith("---") else "it does not start on line 1"


def _is_prose(source: str) -> bool:
    """Whether the lines are Markdown between two rules, with a chance `Word:` among them."""
    if _NAMED.search(source):
        return False
    if _yaml_fault(source):
        return not re.match(r"[a-z_][\w-]*:\s", source)
    has_gap = bool(re.search(r"^[ \t]*\n", source, re.MULTILINE))
    return has_gap and not any(key[2][0].islower() for key in _KEY.finditer(source))


def _yaml_fault(source: str) -> str:
    if _SIMPLE.fullmatch(source):
        return ""
    try:
        parsed = yaml.compose(source, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 2}" if mark else "it"
        return f"{place} is not valid YAML, perhaps for lack of quotes round a value"
    return "" if isinstance(parsed, yaml.MappingNode) else "it is no list of keys and values"


def _field(text: str, start: int, end: int) -> FrontMatterValue:
    source = text[start:end]
    if source.startswith(('"', "'", "|", ">")):
        quoted = re.fullmatch(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s+#.*""", source)
        source = quoted[1] if quoted else source
        return FrontMatterValue(_unquoted(source), start, start + len(source))
    return FrontMatterValue(one_line(source), start, end)


def _unquoted(source: str) -> str:
    if re.fullmatch(r'"[^"\\\n]*"', source):
        return source[1:-1]
    try:
        value = str(yaml.safe_load(f"key: {source}\n")["key"]).strip()
    except (yaml.YAMLError, ValueError, OverflowError):
        return source[1:-1] if len(source) > 1 and source[0] == source[-1] else source
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def scalar(value: str, like: str = "") -> str:
    """Write a value as YAML, quoted as the source `like` is where that is safe."""
    value = one_line(value)
    if like.startswith("'"):
        return "'" + value.replace("'", "''") + "'"
    if not like.startswith('"') and _SAFE_PLAIN.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False)
