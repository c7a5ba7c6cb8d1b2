"""The entry point of inference, which runs each phase once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regxl.cells.table import Table
from regxl.dataset.sources import Source
from regxl.errors import InputError
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.history import infer_history
from regxl.inference.layout.infer import arrange_tables, verify_cells
from regxl.inference.roles.infer import infer_columns
from regxl.inference.tables import select_tables
from regxl.options import LoadOptions, Role, check_season
from regxl.schema import Schema


@dataclass(frozen=True)
class SchemaProposal:
    schema: Schema | None
    """None if the first candidates of `ambiguities` raise an InputError, which other candidates may avoid."""
    ambiguities: tuple[Ambiguity, ...]
    table: Table | None = None
    """The side-by-side table that `schema.layout` produces, so that the loader need not rebuild it."""


@np.errstate(all="ignore")
def infer_schema(sources: Sequence[Source], options: LoadOptions) -> SchemaProposal:
    """Propose a schema that overrides no option. Raise InputError, naming the cell or option, if none can fit."""
    check_season(options.season, options.history)
    tables, ambiguities = select_tables(sources, options)
    try:
        arrangement = arrange_tables(tables, options, ambiguities)
        table = arrangement.derived_table.table
        columns, column_ambiguities = infer_columns(
            arrangement.derived_table, arrangement.options, arrangement.unfiltered
        )
        ambiguities += column_ambiguities
        if options[Role.MODEL]:
            for source_table in arrangement.source_tables:
                verify_cells(source_table, columns.get_columns(*Role) if table.area else None)
        history = infer_history(options.history, table, columns, options.season or 1) if options.history else None
    except InputError:
        if ambiguities:
            return SchemaProposal(None, tuple(ambiguities))
        raise
    return SchemaProposal(Schema(arrangement.derived_table.layout, columns, history), tuple(ambiguities), table)
