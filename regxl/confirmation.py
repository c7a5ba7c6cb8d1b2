"""Loads a Dataset from sources and options, or requests confirmation. Every interface for whole tables uses it."""

from collections.abc import Sequence
from dataclasses import dataclass

from regxl.checks import CHECK_NAMES, Severity, run_checks
from regxl.dataset.dataset import Dataset
from regxl.dataset.load import load_dataset
from regxl.dataset.sources import Source
from regxl.errors import InputError
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.infer import infer_schema
from regxl.options import Keywords, LoadOptions, Role, merge_keywords
from regxl.schema import Schema

MAX_PROPOSALS = 3
_MAX_ATTEMPTS = 8
"""The number of candidates that are tried as proposals. A candidate fails if the cells do not fit it."""
_MAX_ROUNDS = 6
"""Resolving one ambiguity can expose another, in a later phase or in a check."""


@dataclass(frozen=True)
class LoadedData:
    schema: Schema
    dataset: Dataset


@dataclass(frozen=True)
class Proposal:
    keywords: Keywords
    """The additions to the user's options with which the data loads without confirmation."""
    data: LoadedData
    ambiguities: tuple[Ambiguity, ...]
    """The ambiguities that `keywords` resolve."""


@dataclass(frozen=True)
class ConfirmationRequest:
    proposals: list[Proposal]
    """In order of preference."""

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(ambiguity.reason for ambiguity in self.proposals[0].ambiguities))


def load_or_confirm(
    sources: Sequence[Source], options: LoadOptions, proposal_count: int = MAX_PROPOSALS
) -> LoadedData | ConfirmationRequest:
    """Return the data if the schema is unambiguous and the checks pass, or else up to `proposal_count` proposals.

    Raise InputError if no schema fits."""
    if unknown_checks := [name for name in options.ignore_check if name not in CHECK_NAMES]:
        raise InputError(f'There is no check "{unknown_checks[0]}" to ignore. The checks are {", ".join(CHECK_NAMES)}.')
    outcome = _try_options(sources, options)
    if isinstance(outcome, LoadedData):
        return outcome
    pending_keywords = [_choose_candidates(outcome), *_list_alternatives(outcome, {})]
    errors = []
    proposals: list[Proposal] = []
    for _ in range(_MAX_ATTEMPTS):
        if not pending_keywords or len(proposals) == proposal_count:
            break
        try:
            proposal, alternatives = _complete_keywords(sources, options, pending_keywords.pop(0), outcome)
        except InputError as error:
            errors.append(error)
            continue
        if not proposals:
            pending_keywords += alternatives
        if all(proposal.keywords != other.keywords for other in proposals):
            proposals.append(proposal)
    if not proposals:
        raise errors[0]
    return ConfirmationRequest(proposals)


def _try_options(sources: Sequence[Source], options: LoadOptions) -> LoadedData | tuple[Ambiguity, ...]:
    """Return the data, or the ambiguities that `options` leave. Raise InputError for a check of severity ERROR."""
    proposal = infer_schema(sources, options)
    if proposal.ambiguities or proposal.schema is None:
        return proposal.ambiguities
    dataset = load_dataset(sources, proposal.schema, options.history, proposal.table)
    for result in run_checks(dataset):
        if result.check in options.ignore_check:
            continue
        if result.severity is Severity.ERROR:
            raise InputError(f"{result.message} To score it all the same, ignore the check {result.check}.")
        if result.severity is Severity.CONFIRM:
            # One check at a time, since its remedy changes the cases that the other checks receive.
            ignore_keywords: Keywords = {"ignore_check": (str(result.check),)}
            candidates = (result.remedy, ignore_keywords) if result.remedy else (ignore_keywords,)
            option_name = next(iter(result.remedy), "ignore_check")
            return (Ambiguity(option_name, candidates, result.message, _list_dropped_models(dataset, result.remedy)),)
    return LoadedData(proposal.schema, dataset)


def _list_dropped_models(dataset: Dataset, remedy: Keywords) -> tuple[str, ...]:
    """Return the headings of the models that `remedy` does not score."""
    if "model" not in remedy:
        return ()
    table = dataset.table
    models = dataset.column_schema[Role.MODEL]
    return tuple(table.headings[index] for index in models if table.get_column_name(index) not in remedy["model"])


def _choose_candidates(ambiguities: Sequence[Ambiguity], keywords: Keywords | None = None) -> Keywords:
    """Return `keywords` with the first candidate of each ambiguity."""
    keywords = keywords or {}
    for ambiguity in ambiguities:
        keywords = merge_keywords(keywords, ambiguity.candidates[0])
    return keywords


def _list_alternatives(ambiguities: Sequence[Ambiguity], keywords: Keywords) -> list[Keywords]:
    """Return the keywords that differ from the proposal in one choice: second candidates first, then third ones.

    The ambiguities after that one are left unresolved, since they depend on it."""
    alternatives = [
        (rank, merge_keywords(_choose_candidates(ambiguities[:position], keywords), candidate))
        for position, ambiguity in enumerate(ambiguities)
        for rank, candidate in enumerate(ambiguity.candidates[1:])
    ]
    return [keywords for _, keywords in sorted(alternatives, key=lambda alternative: alternative[0])]


def _complete_keywords(
    sources: Sequence[Source], options: LoadOptions, keywords: Keywords, resolved_ambiguities: tuple[Ambiguity, ...]
) -> tuple[Proposal, list[Keywords]]:
    """Return the proposal that adds the first candidate of each remaining ambiguity to `keywords`, and its
    alternatives.

    Raise InputError if an ambiguity remains after _MAX_ROUNDS."""
    alternatives: list[Keywords] = []
    for _ in range(_MAX_ROUNDS):
        outcome = _try_options(sources, options.with_keywords(keywords))
        if isinstance(outcome, LoadedData):
            return Proposal(keywords, outcome, resolved_ambiguities), alternatives
        alternatives += _list_alternatives(outcome, keywords)
        keywords = _choose_candidates(outcome, keywords)
        resolved_ambiguities += outcome
    raise InputError(f"{resolved_ambiguities[-1].reason} Set the option {resolved_ambiguities[-1].field}.")
