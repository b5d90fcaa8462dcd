"""Where each agent keeps its files.

`agents.py` lists the agents. `layout.py` recognises the host of one memory folder, and
`instructions.py` finds the instruction files that go with it. `sessions.py` finds every agent's
sessions on this machine, and `projects.py` pairs them with their memory.
"""
