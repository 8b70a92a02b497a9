"""What a host's own pages show about its URLs: which are machinery, which lead into a trap, which carry a session id.

A URL's spelling only ever makes it a suspect. It is refused once others like it have been fetched and brought nothing.
Each watch keeps its counts in the host's notes. The worker fetches and reads for them (`engine/worker/evidence/`).
"""
