"""Check an AI agent's notes against what really happened."""
