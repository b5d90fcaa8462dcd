from consolidation.verify.evidence import evidence_of as evidence_of  # MOVED
from consolidation.verify.refusals import Refused as Refused  # MOVED
from consolidation.verify.refusals import record_refusal as record_refusal  # MOVED
