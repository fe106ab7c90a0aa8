"""What `dataval validate` prints of a report."""

from dataval.api.report import Report, outcome_of
from dataval.cli.terminal import say, show_findings
from dataval.engine.findings import TABLE
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.report.summary import changes_frame, findings_frame, heading
from dataval.support.phrases import clipped, counted, listed

_LONGEST_LINE = 500


def show_report(report: Report) -> None:
    """The verdict on a set comes after those on its tables, where it stays in view."""
    if isinstance(result := outcome_of(report), Result):
        _show_table(result, result.name)
        return
    for table, own in result.tables.items():
        _show_table(own, heading(table, own))
    for change in result.changes:
        say(clipped(f"{change.action}: {change.details}", _LONGEST_LINE), "dim")
    _show_verdict(result, result.name)


def _show_verdict(result: Result | SetResult, name: str) -> None:
    say(f"{name}: {result.verdict}", "bold green" if result.passed else "bold red")


def _show_table(result: Result, name: str) -> None:
    _show_verdict(result, name)
    if not (absence := result.source.origin.absence):
        say(clipped(_changes_line(result), _LONGEST_LINE), "dim")
    elif not absence.fault:
        say("It is optional and absent, so it counts as empty.", "dim")
    if result.findings:
        show_findings(findings_frame(result))


def _changes_line(result: Result) -> str:
    parts = []
    for (action,), changes in changes_frame(result).group_by("action", maintain_order=True):
        if action == "Read":
            parts.append(f"Read as {changes['details'][0]}")
        elif action in ("Rename", "Extra", "Cast", "Drop"):
            parts.append(f"{action}: {counted(changes.height, 'column')}")
        elif action in ("Correct", "Exclude"):
            parts.append(
                f"{action}: {counted(int(changes['cells'].sum()), 'row' if action == 'Exclude' else 'cell')}"
            )
        elif action == "Absent" or changes["cells"].has_nulls() or (changes["variable"] == TABLE).all():
            subjects = changes["variable" if action == "Absent" else "details"]
            parts.append(f"{action}: {listed(subjects.to_list(), 3)}")
        else:
            cells = counted(int(changes["cells"].sum()), "cell")
            parts.append(f"{action}: {cells} in {listed(changes['variable'].to_list(), 3)}")
    return ". ".join(parts) + "."
