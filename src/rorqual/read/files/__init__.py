"""PDF files, office documents and e-books, which native libraries read in processes of their own.

`kinds` tells them by their content, and `reader` asks the processes. The other modules run inside those.
"""
