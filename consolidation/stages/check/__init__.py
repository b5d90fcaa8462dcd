"""The check stage: judge claims against the evidence, and propose corrections."""
