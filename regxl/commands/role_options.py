"""Converts the role drop-downs of a stored sheet into options."""

from regxl.commands.requests import Options, parse_reference
from regxl.commands.sheet_record import COLUMN_PREFIX, ROLE_PREFIX, SheetRecord
from regxl.commands.stored_sheet import StoredSheet
from regxl.errors import InputError
from regxl.options import NONE, NUMERIC_ROLES, YES, Role
from regxl.role_edits import WEIGHT_ROLES, apply_role_edits, get_role_label, parse_role


class RoleOptionReader:
    """Compares the drop-downs of `sheet` with the roles in `record`.

    `is_same_source` means that the Sheet setting is unchanged. In other tables, columns are matched by heading."""

    def __init__(self, sheet: StoredSheet, record: SheetRecord, is_same_source: bool) -> None:
        self._sheet = sheet
        self._columns = record.columns
        self._is_same_source = is_same_source
        self._is_side_by_side = f"{COLUMN_PREFIX}1" in sheet.defined_names
        self._old_roles = [[role for role in Role if role.value.name in column.role_names] for column in record.columns]
        self._new_roles = apply_role_edits(self._old_roles, self._read_edits())

    def build_options(self, settings: Options) -> Options:
        """Return the options that override `settings`: each edited role, and each numeric role of side-by-side data.

        Raise InputError if no model or observed column is left."""
        options: Options = {}
        for role in Role:
            is_edited = _find_role_columns(self._old_roles, role) != _find_role_columns(self._new_roles, role)
            if is_edited or (self._is_side_by_side and role in NUMERIC_ROLES):
                options[role.value.name] = self._list_role_values(role, settings) or [NONE]
        if options.get("observed") == [NONE] and settings.get("errors") == [YES]:
            options["observed"] = []
        for role in (Role.OBSERVED, Role.MODEL):
            if options.get(role.value.name) == [NONE]:
                raise InputError(f"No column has the role {get_role_label(role)}. Choose it in a column's drop-down.")
        if options.keys() & {"weights", "exposure"}:
            options |= self._build_weight_options()
        return options

    def _read_edits(self) -> dict[int, Role | None]:
        """Return the new role of each column whose drop-down has changed, by index. None means no role."""
        edits = {}
        for index, (heading, role_names) in enumerate(self._columns):
            cell_name = f"{ROLE_PREFIX}{index + 1}"
            if not self._sheet.has_valid_name(cell_name):
                continue
            role = parse_role(self._sheet.read_text(cell_name, heading), heading)
            new_role_name = role.value.name if role else None
            if new_role_name != next(iter(role_names), None):
                edits[index] = role
        return edits

    def _list_role_values(self, role: Role, settings: Options) -> list[str]:
        """Return the columns that now have `role`, then any others that the user typed in its setting cell."""
        values = [self._get_column_name(index) for index in _find_role_columns(self._new_roles, role)]
        if role in NUMERIC_ROLES:
            return values
        rendered_values = {NONE}
        for index in _find_role_columns(self._old_roles, role):
            rendered_values.add(self._columns[index].heading)
            if reference := parse_reference(self._sheet.defined_names.get(f"{COLUMN_PREFIX}{index + 1}", "")):
                rendered_values.add(str(reference))
        return values + [text for text in settings.get(role.value.name, []) if text not in rendered_values]

    def _build_weight_options(self) -> Options:
        """Return `weights` and `exposure` with at most one set. Removing an exposure also clears `amounts`."""
        weight_columns = [
            (role, index) for index, roles in enumerate(self._new_roles) for role in roles if role in WEIGHT_ROLES
        ]
        options: Options = {"weights": [NONE], "exposure": []}
        if weight_columns:
            role, index = weight_columns[0]
            options["weights"] = []
            options[role.value.name] = [self._get_column_name(index)]
        if not options["exposure"] and _find_role_columns(self._old_roles, Role.EXPOSURE):
            options["amounts"] = []
        return options

    def _get_column_name(self, index: int) -> str:
        """Return the column's current address if a defined name tracks it, and otherwise its heading."""
        if self._is_side_by_side and self._is_same_source:
            return str(self._sheet.get_source_reference(f"{COLUMN_PREFIX}{index + 1}"))
        return self._columns[index].heading


def _find_role_columns(roles_by_column: list[list[Role]], role: Role) -> list[int]:
    return [index for index, roles in enumerate(roles_by_column) if role in roles]


def list_previous_roles(record: SheetRecord, options: Options) -> Options:
    """Return the numeric roles that the sheet was made with, and that `options` leave to inference."""
    headings_by_role = {
        role.value.name: [column.heading for column in record.columns if role.value.name in column.role_names]
        for role in (Role.OBSERVED, Role.MODEL, Role.WEIGHTS, Role.EXPOSURE)
    }
    if options.keys() & {"weights", "exposure"}:
        del headings_by_role["weights"], headings_by_role["exposure"]
    elif not headings_by_role["exposure"] and not headings_by_role["weights"]:
        headings_by_role["weights"] = [NONE]
    return {name: headings for name, headings in headings_by_role.items() if headings and name not in options}
