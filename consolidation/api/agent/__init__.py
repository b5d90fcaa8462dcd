"""What an agent uses during a session.

`context.py` chooses what a session loads. `mcp_server.py` and `memory_tool.py` offer the memory as
tools, and both read and write through `live_memory.py`. `recorder.py` saves a conversation with a
model's API as a transcript.
"""
