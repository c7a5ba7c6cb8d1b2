"""Applies the user's edits to the roles of columns, made in the terminal or on the sheet."""

from regxl.errors import InputError
from regxl.options import NUMERIC_ROLES, Role

NO_ROLE = "No role"
WEIGHT_ROLES = frozenset({Role.WEIGHTS, Role.EXPOSURE})
_SINGLE_COLUMN_ROLES = (
    WEIGHT_ROLES,
    *(frozenset({role}) for role in (Role.OBSERVED, Role.MASE_SCALE, Role.UNIT_VALUE)),
)
_REPLACED_ROLES = (*_SINGLE_COLUMN_ROLES, frozenset({Role.TIME}), frozenset({Role.CLUSTER}))


def get_role_label(role: Role) -> str:
    """Return the text for `role` in a column's drop-down, which is part of the stored format."""
    return {Role.MODEL: "Model", Role.KEY: "Key"}.get(role, role.value.label)


def parse_role(text: str, heading: str) -> Role | None:
    """Return the role whose label is `text`, or None for NO_ROLE. Raise InputError for any other text."""
    roles_by_label = {label.casefold(): role for role in Role for label in (get_role_label(role), role.value.label)}
    label = " ".join(text.casefold().split())
    if label not in (*roles_by_label, NO_ROLE.casefold(), "none", ""):
        choices = ", ".join([*map(get_role_label, Role), NO_ROLE])
        raise InputError(f'"{text}" is not a role for {heading or "a column"}. Choose one of: {choices}.')
    return roles_by_label.get(label)


def sort_roles(roles: tuple[Role, ...]) -> list[Role]:
    """Return `roles` with the displayed one first: numeric roles, then label roles, then KEY.

    EXPOSURE implies WEIGHTS, which is then omitted. KEY is last because a series or a period is also a key."""
    displayed_roles = [role for role in roles if role is not Role.WEIGHTS or Role.EXPOSURE not in roles]
    return sorted(displayed_roles, key=lambda role: (role not in NUMERIC_ROLES, role is Role.KEY))


def apply_role_edits(roles_before: list[list[Role]], edits: dict[int, Role | None]) -> list[list[Role]]:
    """Return each column's roles after `edits`, which give a new role by column index.

    The column that had an exclusive role loses it, or becomes a model if a model became the observed column. Raise
    InputError if `edits` give a single-column role to several columns."""
    roles_after = [list(roles) for roles in roles_before]
    for index, role in edits.items():
        # Label roles accumulate: a cluster column that becomes a group remains a cluster.
        retained_roles = (
            []
            if role in NUMERIC_ROLES
            else [old_role for old_role in roles_before[index] if old_role not in (*NUMERIC_ROLES, role)]
        )
        roles_after[index] = [role, *retained_roles] if role else []
    for role_set in _REPLACED_ROLES:
        edited_indexes = [index for index, role in edits.items() if role in role_set]
        if len(edited_indexes) > 1 and role_set in _SINGLE_COLUMN_ROLES:
            labels = " or ".join(sorted(map(get_role_label, role_set)))
            raise InputError(f"Only one column can be {labels}, and {len(edited_indexes)} are. Change the others.")
        for index, old_roles in enumerate(roles_after):
            if edited_indexes and index not in edited_indexes and not role_set.isdisjoint(old_roles):
                roles_after[index] = [role for role in old_roles if role not in role_set]
                if Role.OBSERVED in role_set and Role.MODEL in roles_before[edited_indexes[0]]:
                    roles_after[index].insert(0, Role.MODEL)
    return roles_after
