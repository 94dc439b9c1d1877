"""`plothole score`: scoring a file with no study, and deciding whether a build may pass."""
