"""Telling a change from noise. A difference is a change unless something explains it.

`lines` turns a capture into what it says and does, with `teasers`, and `edits` finds where two captures differ. `signs`
and `times` explain an edit by itself, and `site` by the host's other pages. `judge` puts these together.
"""
