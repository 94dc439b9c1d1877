"""The Python functions: the app's own judges, methods and ranking, with replies kept in a folder."""
