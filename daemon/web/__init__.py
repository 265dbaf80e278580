"""The page and its API, in a process of their own."""
