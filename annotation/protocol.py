"""What the BooookScore method fixes, in our own words and with our own examples."""

CONDITIONS = (
    "Left unanswered, it would seriously hamper a reader in following the main story, "
    "or would make the summary seem incoherent.",
    "Nothing elsewhere in the summary answers it.",
)

# Name, definition, example.
ERROR_TYPES = (
    (
        "entity omission",
        "A person, thing, place or idea appears without what the reader needs to know of it.",
        "“She hands the ledger to Corvin.” Nobody called Corvin has appeared. Who is Corvin?",
    ),
    (
        "event omission",
        "An event is referred to without its key details.",
        "“After the trouble at the mill, he cannot go home.” What happened at the mill?",
    ),
    (
        "causal omission",
        "The reason or motive for something is missing.",
        "“The nurse burns the letters that she has guarded for years.” Why does she burn them?",
    ),
    (
        "discontinuity",
        "The story jumps in viewpoint, time or place, or a passage is out of order.",
        "“They are locked in the cellar. In Lisbon, they open a shop.” How did they get from one to the other?",
    ),
    (
        "salience",
        "A detail does nothing for the main story.",
        "“The judge, who owns eleven umbrellas, passes sentence.” Why do the umbrellas matter?",
    ),
    (
        "language",
        "Grammar or wording gets in the way of understanding.",
        "“He tells his brother that he has betrayed him.” Who betrayed whom?",
    ),
    (
        "inconsistency",
        "Two parts of the summary contradict each other.",
        "“An only child”, and later “her sister arrives”. How can she have a sister?",
    ),
    (
        "duplication",
        "The same thing is said again.",
        "“The bridge falls”, and later “then the bridge collapses”. Why is this told twice?",
    ),
)

GUIDELINES = """\
Read the summary as someone who has not read the book and wants to follow the story. Do not look the book up.

- Mark the shortest stretch of text that shows the problem, and write the question that would clear it up.
- When the problem lies between two places, such as a contradiction or a repetition, mark both as one pair.
- Pick every type that fits.
- A summary leaves things out by nature. Wanting to know more is not confusion.
- If nothing confuses you, say so. That is as useful as a long list."""

# A comparison's free-text notes. A is the summary on the left.
REMARKS = {
    "contradictions": "Where do the two contradict each other?",
    "missing_from_a": "What important thing does A leave out?",
    "missing_from_b": "What important thing does B leave out?",
}
