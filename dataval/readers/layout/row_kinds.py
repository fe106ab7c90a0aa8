"""What a row outside the table looks like: more data, or a title, a note or a total."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

Row = Sequence[str | None]

_NUMBER_OR_DATE = re.compile(r"\W{0,2}\d[\d\W]*")
_TOTAL_WORDS = (
    r"(?:grand |sub-?|overall )?(?:totals?|sums?)|(?:gesamt|end|zwischen)?summe|(?:ins)?gesamt(?:ergebnis)?"
    r"|tota(?:al|le|les|lt|is|ux)|eindtotaal|somme|somma|soma|suma|summa|i alt|yhteensä|razem|celkem|összesen"
    r"|toplam|итого|всего|合計|合计|总计|總計|総計|합계"
)
TOTAL_LABEL = re.compile(rf"\W*(?:{_TOTAL_WORDS})\b", re.IGNORECASE)
SUMMARY_LABEL = re.compile(
    rf"\W*(?:{_TOTAL_WORDS}|average|avg|mean|median|count|min(?:imum)?|max(?:imum)?|mittel(?:wert)?"
    r"|durchschnitt|anzahl|moyenne)\b",
    re.IGNORECASE,
)


def filled_cells(row: Row) -> list[str]:
    return [text for cell in row if cell and (text := cell.strip())]


def numeric_positions(row: Row) -> set[int]:
    """Where the row holds something shaped like a number or a date."""
    return {at for at, cell in enumerate(row) if cell and _NUMBER_OR_DATE.fullmatch(cell.strip())}


def is_summary_label(cell: str) -> bool:
    """Whether the cell can only be the label of a closing row: "Total for July", but not "Total Media"."""
    label = SUMMARY_LABEL.match(cell)
    return bool(label and re.fullmatch(r"[\W\d]*|\W+(for|of|für|in)\b.*", cell[label.end() :], re.IGNORECASE))


class DataRows:
    """What some rows that are known to be data have in common, to hold other rows against."""

    def __init__(self, rows: Sequence[Row], width: int) -> None:
        rows = [row for row in rows if filled_cells(row)]
        counts = Counter(position for row in rows for position in numeric_positions(row))
        self.numeric = {position for position, count in counts.items() if 2 * count >= len(rows)}
        """The columns that mostly hold numbers or dates."""
        self.usual_cells = median_low(len(filled_cells(row)) for row in rows) if rows else width

    def is_as_full(self, row: Row) -> bool:
        """Whether the row is full enough to be data, and does not open with a label such as "Date:"."""
        cells = filled_cells(row)
        return 2 * len(cells) > self.usual_cells and not cells[0].endswith(":")

    def has_digits(self, row: Row) -> bool:
        """Whether a cell starts like a number where the data has numbers, as "5 EUR" does."""
        return any(re.match(r"\W{0,2}\d", "".join(filled_cells(row[at : at + 1]))) for at in self.numeric)

    def has_same_kinds(self, row: Row) -> bool:
        """Whether it has numbers or dates where the data has, unless it leaves those cells empty."""
        filled = {at for at in self.numeric if filled_cells(row[at : at + 1])}
        return bool(filled) and all(re.match(r"\W{0,2}\d", str(row[at]).strip()) for at in filled)
