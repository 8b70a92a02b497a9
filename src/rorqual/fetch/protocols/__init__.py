"""FTP, gopher and NNTP. Each fetch is a short talk on a thread of its own, and ends as an exchange."""
