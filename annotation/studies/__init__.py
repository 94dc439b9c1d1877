"""A study: its settings, members, practice, versions, sources and annotations."""
