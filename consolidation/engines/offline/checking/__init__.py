"""The offline check: signals read each passage, and one scoring step weighs what they saw."""
