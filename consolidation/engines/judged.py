from consolidation.engines.past_verdicts import judge_key as judge_of  # noqa: F401  # MOVED
from consolidation.engines.past_verdicts import past_verdicts as judged  # noqa: F401  # MOVED
