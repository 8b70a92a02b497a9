"""Child processes: the one way to start one, talk to it, bound its time and memory, and end it.

`child.Child` is the parent's side and `parent.Parent` the child's; `channel` carries the messages between them.
Nothing here knows what a child is for, and nothing of ours is imported, so a small child starts quickly.
"""
