"""The kinds of rater and their reserved names, for code that runs without Django too."""

HUMAN = "human"
JUDGE = "judge"
EVERYONE = "humans"  # the name under which all people count as one rater
