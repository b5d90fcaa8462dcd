"""Wiki: draw dated facts from the notes, and render a page for each subject.

Start at `stage.py`. `facts` and `contradictions` are its first step. Then `passages` cuts the notes
up, `subjects` groups the passages, `titles` names the groups, `outline` lays the pages out, and
`page` and `prose` write them.
"""
