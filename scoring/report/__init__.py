"""A study for its readers: the report, as Markdown or LaTeX, and the offline site."""
