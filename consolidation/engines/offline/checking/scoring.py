"""The one scoring step: follow a claim's signs through time, and say where they leave it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from consolidation.changes.model import Verdict
from consolidation.engines.offline.checking.beliefs import Belief
from consolidation.engines.offline.checking.signs import Says, Sign
from consolidation.engines.offline.checking.stems import all_stems
from consolidation.engines.offline.checking.values import Kind, Value
from consolidation.engines.protocol import Finding

MOST_QUOTES = 4
WAVERED = "Later words suggest that it may have changed back, so this is only a flag."


@dataclass
class Trail:
    """What has been seen of one claim."""

    belief: Belief
    doubts: dict[Value | None, Sign] = field(default_factory=dict)
    """The latest sign against each of its values, and against the claim as a whole."""
    support: dict[str, Sign] = field(default_factory=dict)
    """By session, since a session is one witness."""
    settled: datetime | None = None
    """When it was last seen to hold."""
    pending: Sign | None = None
    """A doubt that an earlier night proposed."""

    hint: Sign | None = None
    """The latest hint. Any later word that the claim may hold ends it."""

    def add(self, sign: Sign) -> None:
        if sign.says >= Says.HINTS:
            self._doubt(sign)
            return
        names_subject = sign.old and sign.old.kind in (Kind.NAME, Kind.CODE)
        hint = self.hint
        if hint and hint.time < sign.time and (sign.old == hint.old or not names_subject):
            self.hint = None
        for old, doubt in list(self.doubts.items()):
            if doubt.time > sign.time or doubt.event.id == sign.event.id:
                continue
            if sign.old and old != sign.old:
                continue
            if sign.says is not Says.WAVERS:
                del self.doubts[old]
                self.settled = sign.time
                if self.pending:
                    self.support[sign.event.session] = sign
            elif doubt.says is Says.SPELLS_OUT:
                reason, quotes = f"{doubt.reason} {WAVERED}", (*doubt.quotes, *sign.quotes)
                self.doubts[old] = replace(doubt, says=Says.SUGGESTS, reason=reason, quotes=quotes)
        if sign.says is Says.CONFIRMS and all(d.time > sign.time for d in self.doubts.values()):
            self.support[sign.event.session] = sign
            self.settled = max(sign.time, self.settled or sign.time)

    def _doubt(self, sign: Sign) -> None:
        """Later evidence beats earlier, except that a hint adds nothing to the same thing said."""
        dated, earlier = self.belief.dated, self.doubts.get(sign.old)
        if not dated or not dated.yields_to(sign.event):
            return
        if self.settled and sign.time < self.settled:
            return
        if sign.says is Says.HINTS:
            self.hint = sign
            return
        if earlier and earlier.agrees_with(sign):
            if sign.says <= earlier.says:
                return
        elif earlier and (earlier.time, earlier.says) >= (sign.time, sign.says):
            return
        elif earlier:
            sign = replace(sign, quotes=(*earlier.quotes, *sign.quotes)[-MOST_QUOTES:])
        self.doubts[sign.old] = sign

    def findings(self) -> Iterator[Finding]:
        claim, doubts = self.belief.claim, list(self.doubts.values())
        if not doubts:
            if quotes := tuple(quote for sign in self.support.values() for quote in sign.quotes):
                yield from (Finding(claim, Verdict.SUPPORTED, quotes=(q,)) for q in quotes)
            return
        if doubts == [self.pending]:
            return
        sure = [sign for sign in doubts if sign.says is Says.SPELLS_OUT]
        swaps = [sign for sign in sure if sign.old]
        chosen = swaps or sure or [sign for sign in doubts if sign.old] or doubts
        reason = " ".join(dict.fromkeys(sign.reason for sign in chosen[:2]))
        quotes = tuple(dict.fromkeys(quote for sign in chosen for quote in sign.quotes))
        unsure = [sign for sign in doubts if sign not in sure]
        cited = max((quote.event for quote in quotes), default=0)
        # A later doubt stops the edit. So does an unsure half of it, as nobody said the mixture.
        if sure and not any(
            (sign.time > max(s.time for s in chosen) and sign.event.id > cited)
            or _is_rest_of(sign, chosen[0])
            for sign in unsure
        ):
            dated = self.belief.dated
            never = dated and dated.firm and all(sign.time <= dated.time for sign in chosen)
            verdict = Verdict.WRONG if never else Verdict.OUTDATED
            yield Finding(claim, verdict, reason, quotes, _edited(claim.text, swaps))
        # If the evidence checks refuse the edit, the doubt still stands.
        yield Finding(claim, Verdict.DISPUTED, reason, quotes)


def _is_rest_of(sign: Sign, sure: Sign) -> bool:
    """Whether both values are parts of one, as a day and its hour are."""
    if not sign.old or not sure.old or sign.event != sure.event:
        return False
    return max(sign.old.start - sure.old.end, sure.old.start - sign.old.end) <= len(" from ")


def _edited(text: str, swaps: list[Sign]) -> str:
    """The claim with its new values, or nothing if it is withdrawn."""
    spans = sorted((sign.old.start, sign.old.end, sign.new) for sign in swaps if sign.old)
    for start, end, new in reversed(spans):
        noun = re.match(r" [a-z]+", text[end:])
        if noun and " " in new and all_stems(noun[0]) == all_stems(new)[1:]:
            end += noun.end()  # The new number brings its noun along.
        text = text[:start] + new + text[end:]
    return text if swaps else ""
