- id: dream-check
  name: dream check
  description: Find what git proves to be stale in CLAUDE.md, AGENTS.md and their kin.
  entry: dream check
  language: python
  # Any commit can make an instruction stale, whichever files it touches.
  pass_filenames: false
  always_run: true
