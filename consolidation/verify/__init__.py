"""The verifier: code that checks what an engine proposes before it can change a note (rules 1-5).

There is one entry point for each kind of proposal, and each raises `refusals.Refused`:

- a correction, flag or confirmation: `verdicts.verify_finding`. Start reading there.
- a new note: `new_notes.verify_new_note`
- a subject, relation and value: `triples.locate`

Merge asks `vetoes.difference`, and any stage may ask `values.invented` about a text.
"""
