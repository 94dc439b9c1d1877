"""A study's numbers, with no wording. Pages, exports and the report all take them from here."""
