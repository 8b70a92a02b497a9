"""The site audit: a view that follows the log, and keeps each URL's facts and the findings in `indexes/`."""
