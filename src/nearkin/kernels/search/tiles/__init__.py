"""Search without a tree or codes: a tile of keys to every row, then the best of each line."""
