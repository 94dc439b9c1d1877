"""Giving summaries to annotators."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from annotation.planning.board import Assignment, Board, Piece
from summarization.errors import Refused


@dataclass(frozen=True)
class AnnotationDesign:
    per_summary: int = 1
    double_share: float = 0.0
    rebalance: bool = False  # share out again the books that their holders have not opened


def plan_annotation(board: Board, pieces: Sequence[Piece], design: AnnotationDesign) -> list[Assignment]:
    """What is missing from the design. Tasks that exist are left as they are."""
    books: dict[str, list[Piece]] = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: (piece.book, piece.system)):
        books[piece.book].append(piece)
    doubled = _choose_doubled(board, books, design.double_share)
    people = board.shuffled_people()
    fill = _fill_apart if board.rules.apart else _fill_together
    plan: list[Assignment] = []
    short: list[str] = []
    # Longest first: the short ones then even the loads out.
    for book in sorted(books, key=lambda book: (-sum(piece.words for piece in books[book]), board.draw(book))):
        wanted = {piece: max(design.per_summary, 2 if piece in doubled else 1) for piece in books[book]}
        plan += fill(board, people, wanted)
        if any(len(board.annotators[piece.id]) < count for piece, count in wanted.items()):
            short.append(book)
            last_wanted = wanted
    if short:
        raise Refused(_explain(board, short, last_wanted))
    return plan


def _choose_doubled(board: Board, books: dict[str, list[Piece]], share: float) -> set[Piece]:
    units = [[piece] for pieces in books.values() for piece in pieces] if board.rules.apart else list(books.values())

    def order(unit: list[Piece]) -> tuple[bool, float]:
        already = any(len(board.annotators[piece.id]) > 1 for piece in unit)
        return not already, board.draw("double", unit[0].book, unit[0].system if board.rules.apart else "")

    count = max(1, round(share * len(units))) if share else 0
    return {piece for unit in sorted(units, key=order)[:count] for piece in unit}


def _may_take(board: Board, rater: int, piece: Piece) -> bool:
    return not board.has_had(rater, piece) and not board.why_not_annotate(rater, piece)


def _fill_together(board: Board, people: list[int], wanted: dict[Piece, int]) -> list[Assignment]:
    holders = {rater for piece in wanted for rater in board.annotators[piece.id]}
    load = board.load["annotate"]
    plan = []
    for rater in sorted(people, key=lambda rater: (rater not in holders, load[rater])):
        lacking = [piece for piece, count in wanted.items() if len(board.annotators[piece.id]) < count]
        if not lacking:
            break
        takes = [piece for piece in lacking if _may_take(board, rater, piece)]
        if rater in holders or takes == lacking:
            plan += [board.add(Assignment("annotate", rater, piece)) for piece in takes]
    return plan


def _fill_apart(board: Board, people: list[int], wanted: dict[Piece, int]) -> list[Assignment]:
    """Match the book's open places to different people, at the least growth in unevenness of loads and systems."""
    from scipy.optimize import linear_sum_assignment

    places = [piece for piece, count in wanted.items() for _ in range(count - len(board.annotators[piece.id]))]
    if not places or len(places) > len(people):
        return []
    load = board.load["annotate"]

    def cost(piece: Piece, rater: int) -> float:
        if not _may_take(board, rater, piece):
            return float("inf")
        return piece.words * (2 * load[rater] + board.system_load[piece.system][rater])

    rows = {piece: [cost(piece, rater) for rater in people] for piece in set(places)}
    try:
        matches = zip(*linear_sum_assignment([rows[piece] for piece in places]), strict=True)
    except ValueError:  # there is no complete matching
        return []
    return [board.add(Assignment("annotate", people[column], places[row])) for row, column in matches]


def _explain(board: Board, short: list[str], wanted: dict[Piece, int]) -> str:
    lacking = {piece: n for piece, count in wanted.items() if (n := count - len(board.annotators[piece.id])) > 0}
    needed = (sum if board.rules.apart else max)(lacking.values())
    able = sum(all(_may_take(board, rater, piece) for piece in lacking) for rater in board.people)
    more = max(1, needed - able)
    others = f" So do {len(short) - 1} other books." if len(short) > 1 else ""
    together = ", or give all of a book’s summaries to the same person" if board.rules.apart else ""
    return (
        f"“{short[-1]}” lacks annotators: it needs {needed} more, and only {able} of the {len(board.people)} in the "
        f"study may take it, as nobody gets a summary twice or a book that they validate.{others} "
        f"Add {more} annotator{'s' * (more > 1)}, or ask for fewer per summary{together}."
    )
