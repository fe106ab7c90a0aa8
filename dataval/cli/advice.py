"""The suggestions that `dataval validate` prints once its outputs are written."""

from dataval.api.report import Report
from dataval.cli.terminal import note, say, showing_progress
from dataval.errors import DatavalError
from dataval.suggest.suggestion import best_of_each, keys_to_set
from dataval.support.phrases import clipped, counted

_MOST_REPORTS = 10
_LONGEST_LINE = 300


class Advice:
    """Keeps the first few reports that show something new, since each holds on to its source."""

    def __init__(self, names_sources: bool) -> None:
        self._names_sources = names_sources
        self._reports: list[Report] = []
        self._seen: set[tuple[str, str, str]] = set()
        self._passed_over = 0

    def add(self, report: Report) -> None:
        problems = set(report.findings.select("variable", "check", "examples").iter_rows())
        if problems <= self._seen:
            return
        if len(self._reports) < _MOST_REPORTS:
            self._reports.append(report)
            self._seen |= problems
        else:
            self._passed_over += 1

    def show(self) -> None:
        for report in self._reports:
            try:
                self._show(report)
            except DatavalError as error:
                note(f"No edits are suggested for {report.source}. {error}")
        if self._passed_over:
            more = counted(self._passed_over, "more input", grouped=True)
            note(f"No edits were tried for {more}. Check an input by itself to see its own.")

    def _show(self, report: Report) -> None:
        with showing_progress("Trying fixes"):
            suggestions = best_of_each(report.suggestions())
        if suggestions:
            origin = f", from {report.source}" if self._names_sources else ""
            say(f"Suggested edits to the schema{origin}. None has been applied.", "bold")
        for suggestion, keys in zip(suggestions, keys_to_set(report.schema, suggestions), strict=True):
            say(f"  {clipped(str(suggestion), _LONGEST_LINE)}")
            say(f"      {keys}", "dim")
