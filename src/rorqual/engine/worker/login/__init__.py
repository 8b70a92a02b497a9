"""Logging in by a form, and noticing that a login is lost before the answers that a stranger gets are archived.

`policy/login_signs.py` guesses, and `policy/login_inquiry.py` judges. Only a logged-in crawl loads any of it.
"""
