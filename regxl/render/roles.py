"""Group a dataset's columns by role, for display."""

from regxl.dataset.dataset import Dataset
from regxl.options import Role


def group_columns_by_role(dataset: Dataset) -> dict[str, tuple[int, ...]]:
    """Return the column indexes of each role, by the role's label."""
    label_overrides = {Role.MODEL: "Signed errors"} if dataset.cases.errors_only else {}
    return {
        label_overrides.get(role, role.value.label): indexes for role, indexes in dataset.column_schema.roles.items()
    }


def list_displayed_roles(dataset: Dataset) -> list[tuple[Role, str, tuple[int, ...]]]:
    """Return each role with its label and column indexes. The weights are omitted if they are the exposure."""
    schema = dataset.column_schema
    return [
        (role, label, indexes)
        for role, (label, indexes) in zip(schema.roles, group_columns_by_role(dataset).items(), strict=True)
        if role is not Role.WEIGHTS or not schema[Role.EXPOSURE]
    ]
