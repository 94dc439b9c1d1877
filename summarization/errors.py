class Refused(Exception):
    """Input or a request that cannot be taken. Each problem is a sentence for the user that names the cause."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems
