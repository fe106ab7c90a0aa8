"""Rules over several columns, rows or tables. Each class is told from the others by its key."""

from dataval.rules.base import kinds_of
from dataval.rules.table.base import Faults, RowRule, TableRule, unknown_columns
from dataval.rules.table.check import Check
from dataval.rules.table.keys import Reference, Target, UniqueKey
from dataval.rules.table.same import Same
from dataval.rules.table.totals import Aggregate, Mean, RowCount, Sum

__all__ = [
    "TABLE_RULES",
    "Aggregate",
    "Check",
    "Faults",
    "Mean",
    "Reference",
    "RowCount",
    "RowRule",
    "Same",
    "Sum",
    "TableRule",
    "Target",
    "UniqueKey",
    "unknown_columns",
]

TABLE_RULES: dict[str, type[TableRule]] = {kind.key: kind for kind in kinds_of(TableRule)}
