"""A methods section and the main tables, filled in from the study, as Markdown or LaTeX."""
