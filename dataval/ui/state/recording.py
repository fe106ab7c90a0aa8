"""Each file's run under a saved schema goes into the history once."""

from dataclasses import dataclass, field

from dataval.report.summary import Summary
from dataval.trends import changes
from dataval.trends.logs import log_run
from dataval.trends.store import History, HistoryError, stored_variable


@dataclass
class Recording:
    """One upload's place in the history."""

    problem: str | None = None
    _recorded: set[tuple[str, str]] = field(default_factory=set)
    _first_runs: dict[str, int] = field(default_factory=dict)

    def record(self, history: History, summary: Summary, schema: str) -> None:
        if (key := (schema, summary.run.schema.to_yaml())) in self._recorded:
            return
        self._recorded.add(key)
        log_run(summary, schema)
        try:
            self._first_runs.setdefault(schema, history.record(summary, schema))
        except HistoryError as error:
            self.problem = f"{error} The verdict stands."

    def since_last_run(
        self, history: History, summary: Summary, schema: str
    ) -> dict[str, list[changes.Problem]] | None:
        """Against the schema's last run before this file came."""
        try:
            last = history.last_run(schema, before=self._first_runs.get(schema))
            earlier = None if last is None else changes.problems_of(history.findings(last))
        except HistoryError:
            return None
        now = [(stored_variable(finding), finding.check) for finding in summary.run.findings]
        return None if earlier is None else changes.since(earlier, now)
