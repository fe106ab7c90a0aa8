"""A workload in one form, written on first use."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.forms import CSV, Form
from benchmarks.job import Job
from benchmarks.workloads import Chunk, Workload

FOLDER = Path(__file__).parent / "inputs"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        """Columns of one kind share their rules, which a person would write out each time."""
        return True


@dataclass(frozen=True)
class Input:
    workload: Workload
    form: Form = CSV

    def job(self) -> Job:
        path = FOLDER / f"{self.workload.name}.{self.form.suffix}"
        schema_path = FOLDER / f"{self.workload.name}.yaml"
        # Written last, so an interrupted run leaves nothing that passes for a whole input.
        planted_path = FOLDER / f"{path.name}.planted.json"
        if not all(file.exists() for file in (path, schema_path, planted_path)):
            print(f"Writing {path.name}", file=sys.stderr)
            FOLDER.mkdir(exist_ok=True)
            planted_path.unlink(missing_ok=True)
            self._write_schema(schema_path)
            planted_path.write_text(json.dumps(self._write_data(path)))
        planted = {(column, rule): rows for column, rule, rows in json.loads(planted_path.read_text())}
        return Job(path, self.form.kind, schema_path, self.workload.columns(), planted, self.form.quoted)

    def _write_schema(self, path: Path) -> None:
        columns = {column.name: column.rules for column in self.workload.columns()}
        text = yaml.dump({"schema": columns}, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
        path.write_text(text, encoding="utf-8")

    def _write_data(self, path: Path) -> list[tuple[str, str, int]]:
        planted = Counter(self.form.extra_faults)

        def counted() -> Iterator[Chunk]:
            for chunk in self.workload.chunks():
                planted.update(chunk.planted)
                yield chunk

        self.form.write(counted(), path)
        return [
            (column, rule, rows)
            for (column, rule), rows in planted.items()
            if rule != "cast" or self.form.holds_junk
        ]
