"""Presents a request for confirmation: commands to paste or, in a terminal, a table of roles to accept or edit."""

import re
import sys
from collections.abc import Callable
from string import ascii_lowercase

import click

from regxl.cli.terminal import escape_control_characters
from regxl.confirmation import ConfirmationRequest, Proposal
from regxl.errors import InputError
from regxl.options import NONE, NUMERIC_ROLES, Keywords, Role
from regxl.render.proposals import describe_proposal
from regxl.role_edits import NO_ROLE, WEIGHT_ROLES, apply_role_edits, get_role_label, parse_role, sort_roles

_EDIT_PATTERN = re.compile(r"(\d+)\s+(.+)")
_MAX_COLUMNS_SHOWN = 60


def print_commands(request: ConfirmationRequest, subject: str, format_command: Callable[[Keywords], str]) -> None:
    """Print on standard error the reasons for `request`, and the command that confirms each proposal."""
    lines = [f"regxl: {subject}: {' '.join(request.reasons)}", "To confirm, run the command that you mean."]
    for number, proposal in enumerate(request.proposals, 1):
        lines += ["", f"{number}. {describe_proposal(proposal)}:", format_command(proposal.keywords)]
    _print_lines(*lines)


def prompt_for_keywords(request: ConfirmationRequest, subject: str) -> Keywords | None:
    """Return the options that the user accepts, or None if the user cancels."""
    _print_lines(f"{subject}: {' '.join(request.reasons)}")
    proposals_by_letter = dict(zip(ascii_lowercase, request.proposals, strict=False))
    proposal = request.proposals[0]
    roles = _list_roles(proposal)
    while True:
        _print_proposal(proposal, roles, proposals_by_letter)
        response = click.prompt("Enter accepts, q stops", "", show_default=False, err=True).strip().casefold()
        if response == "q":
            return None
        if response in proposals_by_letter:
            proposal = proposals_by_letter[response]
            roles = _list_roles(proposal)
            continue
        try:
            if not response:
                return proposal.keywords | _format_changed_roles(proposal, roles)
            roles = apply_role_edits(roles, _parse_edit(response, proposal))
        except InputError as error:
            _print_lines(str(error))


def _print_lines(*lines: str) -> None:
    print(*map(escape_control_characters, lines), sep="\n", file=sys.stderr)


def _list_roles(proposal: Proposal) -> list[list[Role]]:
    return [sort_roles(column.roles) for column in proposal.data.dataset.columns]


def _print_proposal(proposal: Proposal, roles: list[list[Role]], proposals_by_letter: dict[str, Proposal]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    ambiguous_headings = {heading for ambiguity in proposal.ambiguities for heading in ambiguity.headings}
    table = Table("No.", "Column", "Role", "", box=None, header_style="bold")
    for index, column in enumerate(proposal.data.dataset.columns):
        if index < _MAX_COLUMNS_SHOWN or roles[index] or column.heading in ambiguous_headings:
            role = ", ".join(map(get_role_label, roles[index])) or NO_ROLE
            note = "" if roles[index] else column.unused_reason
            if column.heading in ambiguous_headings:
                note = "<- check this"
            texts = (str(index + 1), column.heading or column.letter, role, note)
            table.add_row(*(Text(escape_control_characters(text)) for text in texts))
    _print_lines("")
    Console(stderr=True, highlight=False).print(table)
    lines = [""]
    if roles == _list_roles(proposal):
        lines.append(f"Proposed: {describe_proposal(proposal)}.")
    lines += [
        f"Type {letter} instead to: {describe_proposal(other)}."
        for letter, other in proposals_by_letter.items()
        if other is not proposal
    ]
    _print_lines(*lines, 'To change a role, type the number and the role, as in "2 observed", "3 model" or "4 none".')


def _parse_edit(response: str, proposal: Proposal) -> dict[int, Role | None]:
    """Return the role by column index for a `response` such as "3 model". Raise InputError if it is malformed."""
    columns = proposal.data.dataset.columns
    match = _EDIT_PATTERN.fullmatch(response)
    if not match or not 1 <= int(match[1]) <= len(columns):
        raise InputError(
            f'"{response}" is not a column number from 1 to {len(columns)} followed by a role, such as "1 model".'
        )
    index = int(match[1]) - 1
    return {index: parse_role(match[2], columns[index].heading)}


def _format_changed_roles(proposal: Proposal, roles: list[list[Role]]) -> Keywords:
    """Return the keywords that change the roles of `proposal` to `roles`.

    After any edit, all the numeric roles are set, so that none is inferred again. Raise InputError if the edits removed
    the observed column or every model."""
    proposed_roles = _list_roles(proposal)
    table = proposal.data.dataset.table
    if roles == proposed_roles:
        return {}
    keywords: Keywords = {}
    for role in Role:
        old_indexes = [index for index, column_roles in enumerate(proposed_roles) if role in column_roles]
        new_indexes = [index for index, column_roles in enumerate(roles) if role in column_roles]
        if old_indexes and not new_indexes and role in (Role.OBSERVED, Role.MODEL):
            raise InputError(f"No column has the role {get_role_label(role)}. Give it to one.")
        if old_indexes != new_indexes or role in NUMERIC_ROLES:
            empty_value = () if role in (Role.OBSERVED, Role.MODEL, *WEIGHT_ROLES) else (NONE,)
            keywords[role.value.name] = tuple(map(table.get_column_name, new_indexes)) or empty_value
    if not keywords["exposure"]:
        keywords |= {"amounts": (), "weights": keywords["weights"] or (NONE,)}
    return keywords
