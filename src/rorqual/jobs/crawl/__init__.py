"""A crawl, from the caller's side. The work itself is the engine's.

`job` leads through one call: `arguments`, `opening`, `startup`, the engine's supervisor with an `observer`, `summary`.
`watch`, `check`, `background` and `event_loop` run that job in other ways. `joining` and `ray_workers` add machines
to a crawl that is running, and `steering` and `ping` reach it from another process.
"""
