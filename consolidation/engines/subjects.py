from consolidation.engines.protocol import SubjectKind as SubjectKind  # MOVED
from consolidation.engines.recurrences import subjects_of as subjects_of  # MOVED
