"""The offline check: what git, a command or a plain statement proves (rule 14)."""
