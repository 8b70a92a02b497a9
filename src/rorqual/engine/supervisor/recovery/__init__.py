"""What a new writer does before it starts: putting right what a crash, a restored backup or a clock has left.

`crash.after_crash` is the way in. It may use `store` and the supervisor's housekeeping, and makes no request.
"""
