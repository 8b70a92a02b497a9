"""How every index follows the log: log ─▶ follower ─▶ entries ─▶ index.apply ─▶ build (a folder in `indexes/`).

An `Index` says what to keep of the log. The `Follower` does the rest: it finds or makes a build, locks it, catches up,
commits the position with the data, tries damaged records again, and starts anew when the build is unfit.
It knows no index by name. What is slow, reading pages, an index gives to an `Examiner`, which runs on all cores.
"""
