from consolidation.memory.statements import Analysis as Reading  # noqa: F401  # MOVED
from consolidation.memory.statements import Statement as Statement  # MOVED
from consolidation.memory.statements import analyse as read  # noqa: F401  # MOVED
from consolidation.memory.statements import statement as statement  # MOVED
from consolidation.text.clauses import Clause as Clause  # MOVED
from consolidation.text.senses import plain_words as plain_words  # MOVED
from consolidation.text.senses import senses as senses  # MOVED
from consolidation.text.similarity import jaccard as likeness  # noqa: F401  # MOVED
from consolidation.text.values import keeps_code as keeps_code  # MOVED
