"""Excel and OpenDocument workbooks, read as they show.

`opening` reads any of the formats into sheets of stored cells. `choice` finds the table among them, and
`table` makes it a source, with what `formats` and `merges` add to its cells.
"""

from dataval.readers.workbook.table import Workbook

__all__ = ["Workbook"]
