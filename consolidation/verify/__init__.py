"""The engine proposes, code decides: the checks that every answer must pass."""
