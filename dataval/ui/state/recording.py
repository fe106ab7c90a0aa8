"""Each file's run under a saved schema goes into the history once."""

from dataclasses import dataclass, field

from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.trends.changes import Changes, Problems
from dataval.trends.digests import run_digest
from dataval.trends.logs import log_run
from dataval.trends.store import History, HistoryError


@dataclass
class Recording:
    """One upload's place in the history."""

    problem: str | None = None
    _recorded: set[tuple[str, ...]] = field(default_factory=set)
    _content: str | None = None

    def has(self, result: Result | SetResult, schema: str) -> bool:
        return _key(result, schema) in self._recorded

    def record(self, history: History, result: Result | SetResult, schema: str) -> None:
        if self.has(result, schema):
            return
        log_run(result, schema)
        try:
            history.record(result, schema)
        except HistoryError as error:
            self.problem = f"{error} The verdict stands."
        self._recorded.add(_key(result, schema))

    def since_last_run(self, history: History, result: Result | SetResult, schema: str) -> Changes | None:
        """Against the schema's last run before this file first came."""
        self._content = self._content or run_digest(result)
        try:
            last = history.run_before(schema, self._content)
            return None if last is None else Changes.between(history.problems(last), Problems.of(result))
        except HistoryError:
            return None


def _key(result: Result | SetResult, schema: str) -> tuple[str, ...]:
    return schema, result.schema.to_yaml(), result.verdict
