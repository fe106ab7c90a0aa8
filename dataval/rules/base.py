"""What all rules share: a key, a name for their findings, and how much a failure matters."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from dataval.rules.scope import Types

if TYPE_CHECKING:
    from dataval.rules.other_rows import Others

Severity = Literal["error", "warning"]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_pair(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("needs two bounds, such as [0, 100]. Write null for an open end: [0, null].")
    if value[0] is None and value[1] is None:
        raise ValueError("has no bound at either end. Give one, or remove it.")
    return value


def _as_tolerance(text: str) -> str:
    share = re.fullmatch(r"([0-9]*\.?[0-9]+) ?%", text)
    if not (Decimal(share[1]) <= 100 if share else re.fullmatch("[0-9]{1,18}", text)):
        raise ValueError("must be a percentage of rows, such as 1%, or a count, such as 5.")
    return text


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Bounds = Annotated[tuple[str | None, str | None], BeforeValidator(_as_pair)]
Count = Annotated[int, Field(ge=0, lt=2**32)]
CountBounds = Annotated[tuple[Count | None, Count | None], BeforeValidator(_as_pair)]
Tolerance = Annotated[str, AfterValidator(_as_tolerance)]


def bounds_text(bounds: tuple[Any, Any]) -> str:
    """Complete the phrase "rows ..." for values that break the bounds."""
    low, high = bounds
    if low is None or high is None:
        return f"above {high}" if low is None else f"below {low}"
    return f"outside [{low}, {high}]"


def span_text(bounds: tuple[Any, Any]) -> str:
    low, high = bounds
    return (
        f"at most {high}" if low is None else f"at least {low}" if high is None else f"from {low} to {high}"
    )


def reversed_bounds(low: Any, high: Any) -> list[str]:
    if low is None or high is None or low <= high:
        return []
    return [f"runs backwards, so nothing could pass. Write the lower bound first: [{high}, {low}]."]


def kinds_of(base: Any) -> Iterator[Any]:
    """The classes below `base` that name a key, in the order they are written."""
    for kind in base.__subclasses__():
        if "key" in vars(kind):
            yield kind
        yield from kinds_of(kind)


class Graded(Model):
    """The keys of a rule's long form."""

    severity: Severity | None = Field(None, description="A warning neither fails the run nor rejects a row.")
    tolerance: Tolerance | None = Field(
        None, description="Failing rows that still let the run pass: a share (1%) or a count (5)."
    )
    message: str | None = Field(None, description="Your own words, shown with the finding.")


class Rule(Graded):
    """A class with a `key` is that key's whole definition, for the loader, lint, the form and the engine."""

    key: ClassVar[str]
    label: ClassVar[str]
    """What the form calls it."""
    check_name: ClassVar[str]
    """What its findings are called."""

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if "key" in vars(cls) and (lacking := cls._lacking()):
            raise TypeError(
                f"The rule {cls.key} cannot be run: {cls.__name__} needs {' and '.join(lacking)}."
            )

    @classmethod
    def _lacking(cls) -> list[str]:
        # Rules are hashed, to tell which results still stand.
        unhashable = [
            name
            for name, info in cls.model_fields.items()
            if (get_origin(info.annotation) or info.annotation) in (list, dict, set)
        ]
        return [
            *(f"a tuple, such as Texts, for {name}" for name in unhashable),
            *sorted(cls.__abstractmethods__),
            *(name for name in ("label", "check_name") if not hasattr(cls, name)),
        ]

    @abstractmethod
    def sentence(self) -> str:
        """Complete "12 rows ..."."""

    def reason(self) -> str:
        """What is wrong with one failing row."""
        return self.sentence().removeprefix("with ")


@dataclass(frozen=True)
class Context:
    """What a rule is told when a run begins."""

    types: Types
    others: "Others" = field(default_factory=dict)
    """What it needs of other tables."""


@dataclass(frozen=True)
class Grade:
    """How much a check's failures matter, once defaults are filled in."""

    severity: Severity = "error"
    tolerance: str | None = None
    message: str | None = None

    def under(self, rule: Graded) -> "Grade":
        return Grade(rule.severity or self.severity, rule.tolerance or self.tolerance, rule.message)

    def tolerates(self, failed: int, rows: int) -> bool:
        if self.tolerance is None:
            return False
        if self.tolerance.endswith("%"):
            return failed * 100 <= Decimal(self.tolerance.rstrip("% ")) * rows
        return failed <= int(self.tolerance)
