"""Whether a table is one that the run has read, under whatever URL."""

import re

from dataval.readers.databases.address import Address
from dataval.readers.databases.connections import Connections
from dataval.readers.databases.database import Database
from dataval.report.databases.writer import Table, Writer

_IDENTITY = {
    "postgresql": "SELECT extract(epoch FROM pg_postmaster_start_time())::text || current_database()",
    "mysql": "SELECT CONCAT(@@hostname, ':', @@port, @@datadir)",
}
_SEARCH_PATH = {"postgresql": "SELECT unnest(current_schemas(false))::text", "mysql": "SELECT DATABASE()"}


def is_read_by(source: Database, table: Table, address: Address, writer: Writer) -> bool:
    """For a query or a view this goes by the names in its text, and so errs on the side of yes."""
    search_path = _search_path(Connections(source.url), address, writer)
    if search_path is None:
        return False
    texts, views = [(source.query or str(source.table), search_path)], writer.views()
    for text, schemas in texts:
        if address.dialect == "duckdb":  # There, the file's own name can stand for the main schema.
            text = re.sub(rf'(?i)(?<!\w)"?{re.escape(address.name.partition(".")[0])}"?\.', "", text)
        if _names(text, schemas, table):
            return True
        for view in [view for view in views if _names(text, schemas, Table(*view[:2]))]:
            views.remove(view)
            texts.append((view[2] or "", [*schemas, view[0].casefold()]))
    return False


def _search_path(source: Connections, address: Address, writer: Writer) -> list[str] | None:
    """The schemas in which the source finds its tables. None if it is another database."""
    if source.dialect != address.dialect:
        return None
    if source.path and address.path:
        return ["main"] if source.path.exists() and source.path.samefile(address.path) else None
    with source.opened(source.name) as connection:
        identity = _IDENTITY[source.dialect]
        if connection.exec_driver_sql(identity).scalar() != writer.run(identity)[0][0]:
            return None
        schemas = connection.exec_driver_sql(_SEARCH_PATH[source.dialect]).scalars()
        return [schema.casefold() for schema in schemas if schema]


def _names(text: str, search_path: list[str], table: Table) -> bool:
    """Whether the text names the table: after its schema, or alone if that schema is searched."""
    text, schema, name = (re.sub(r'["`\[\]]', "", part).casefold() for part in (text, *table))
    text = re.sub(r"\s*\.\s*", ".", text)
    alone = r"|(?<![\w.])" if schema in search_path else ""
    return bool(re.search(rf"((?<!\w){re.escape(schema)}\.{alone}){re.escape(name)}(?!\w)", text))
