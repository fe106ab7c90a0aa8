"""Each file's run under a saved schema goes into the history once."""

from dataclasses import dataclass, field

from dataval.report.summary import Summary
from dataval.trends.changes import Changes, Outcome
from dataval.trends.digests import content_digest
from dataval.trends.logs import log_run
from dataval.trends.store import History, HistoryError


@dataclass
class Recording:
    """One upload's place in the history."""

    problem: str | None = None
    _recorded: set[tuple[str, ...]] = field(default_factory=set)
    _content: str | None = None

    def has(self, summary: Summary, schema: str) -> bool:
        return _key(summary, schema) in self._recorded

    def record(self, history: History, summary: Summary, schema: str) -> None:
        if self.has(summary, schema):
            return
        log_run(summary, schema)
        try:
            history.record(summary, schema)
        except HistoryError as error:
            self.problem = f"{error} The verdict stands."
        self._recorded.add(_key(summary, schema))

    def since_last_run(self, history: History, summary: Summary, schema: str) -> Changes | None:
        """Against the schema's last run before this file first came."""
        self._content = self._content or content_digest(summary.run.source)
        try:
            last = history.run_before(schema, self._content)
            return None if last is None else Changes.between(history.outcome(last), Outcome.of(summary))
        except HistoryError:
            return None


def _key(summary: Summary, schema: str) -> tuple[str, ...]:
    return schema, summary.run.schema.to_yaml(), summary.verdict
