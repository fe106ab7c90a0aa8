"""The report as CI systems show it: JUnit XML for a list of tests, and Markdown for a job's summary."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import polars as pl

from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.report.summary import Outcome, findings_for_people
from dataval.support.files import printable
from dataval.support.markup import code_span, legible


@dataclass(frozen=True)
class Summary:
    """What these reports keep of one source."""

    name: str
    verdict: str
    passed: bool
    findings: pl.DataFrame | None
    """None if the source could not be read."""
    tables: Sequence["Summary"] = ()
    """Of a set, which has no findings of its own."""

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        if isinstance(outcome, SetResult):
            tables = [replace(cls.of(own), name=table) for table, own in outcome.tables.items()]
            return cls(outcome.name, outcome.verdict, outcome.passed, pl.DataFrame(), tables)
        if isinstance(outcome, Result):
            return cls(printable(outcome.name), outcome.verdict, outcome.passed, findings_for_people(outcome))
        return cls(outcome.name, outcome.error, False, None)


def junit(summaries: Sequence[Summary]) -> str:
    """A suite for each source or table of a set, with a test for its verdict and one for each finding."""
    root = Element("testsuites", name="dataval")
    for summary in summaries:
        tables = (replace(own, name=f"{summary.name}: {own.name}") for own in summary.tables)
        root.extend(map(_suite, [summary, *tables]))
    indent(root)
    xml = tostring(root, "unicode", xml_declaration=False)
    return legible(f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n')


def _suite(summary: Summary) -> Element:
    suite = Element("testsuite", name=summary.name)

    def add_test(name: str, tag: str, message: str, details: str | None = None) -> None:
        test = SubElement(suite, "testcase", classname=summary.name, name=name)
        result = SubElement(test, tag, {} if tag == "system-out" else {"message": message})
        result.text = f"{message}\nExamples: {details}" if details else message

    if summary.findings is None:
        add_test("Verdict", "error", summary.verdict)
    else:
        add_test("Verdict", "system-out" if summary.passed else "failure", summary.verdict)
        seen: Counter[str] = Counter()
        for severity, subject, check, description, examples in summary.findings.iter_rows():
            # CI systems show only one of the tests that share a name.
            seen[name := f"{subject}: {check}"] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            add_test(name, "failure" if severity == "error" else "system-out", description, examples)
    for attribute, path in {"tests": "*", "failures": "*/failure", "errors": "*/error"}.items():
        suite.set(attribute, str(len(suite.findall(path))))
    return suite


def markdown(summaries: Sequence[Summary], level: int = 2) -> str:
    lines: list[str] = []
    for summary in summaries:
        verdict = _code(summary.verdict) if summary.findings is None else summary.verdict
        lines += [f"{'#' * level} {'✅' if summary.passed else '❌'} {_code(summary.name)}", "", verdict, ""]
        if summary.findings is not None and summary.findings.height:
            rows = [
                [severity, _cell(subject), check, _cell(description), _cell(examples)]
                for severity, subject, check, description, examples in summary.findings.iter_rows()
            ]
            table = [summary.findings.columns, ["---"] * summary.findings.width, *rows]
            lines += [*(f"| {' | '.join(row)} |" for row in table), ""]
        if summary.tables:
            lines.append(markdown(summary.tables, level + 1))
    return "\n".join(lines)


def _code(text: str) -> str:
    """Escaping would not do: outside code, hosts turn addresses, @names and #numbers into links."""
    return code_span(" ".join(text.splitlines()))


def _cell(text: str | None) -> str:
    # A bar ends the cell even in code, and some renderers let a backslash before it cancel its escape.
    return _code(re.sub(r"\\(?=\|)", "\\\\\N{ZERO WIDTH SPACE}", text).replace("|", r"\|")) if text else ""
