"""`plothole.score` and `plothole.summarize`: the app's own judges and methods, with replies kept in a folder."""
