"""Judgement. An engine proposes; the stages decide."""
