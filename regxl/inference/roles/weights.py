"""Inference of the weights or exposure column. A heading that an input could also have needs confirmation."""

from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.profile import ColumnType, Profile
from regxl.inference.roles.evidence import Evidence
from regxl.options import NONE, Keywords, Role

_MIN_CLAIM_FREE_SHARE = 0.5
"""Observed values with more zeros than this are claims or events, which occur over an exposure."""
_FULL_YEAR_RANGES = ((0.9, 1.02), (365, 366))
"""The longest exposure of a year's policies, in years or in days."""
_MIN_MEAN_SHARE = 0.3
"""Most policies run for much of the year."""
_MAX_ORDINAL_LEVELS = 8
_MIN_SINGLE_CLAIM_SHARE = 0.7


def find_weight_candidates(evidence: Evidence, observed: Profile | None) -> list[Profile]:
    """Return the columns that may weight the cases, the likeliest first."""
    assigned_indexes = {index for indexes in evidence.user_roles.values() for index in indexes}
    columns = [
        column
        for column in evidence.profiles
        if column.type is ColumnType.NUMBER and column is not observed and column.index not in assigned_indexes
    ]
    predicates = (lexicon.is_exposure, lexicon.is_case_weight, lexicon.is_ambiguous_weight)
    headed_columns = [column for predicate in predicates for column in columns if predicate(column.heading)]
    has_claims = observed is not None and observed.zero_share > _MIN_CLAIM_FREE_SHARE
    if headed_columns or not has_claims or _has_user_weights(evidence) or evidence.tool.other_numbers == "models":
        return headed_columns
    return [column for column in columns if _has_policy_durations(column) and not evidence.is_named_model(column)]


def infer_weights(
    evidence: Evidence, observed: Profile | None, candidates: list[Profile]
) -> tuple[dict[Role, tuple[int, ...]], list[Ambiguity]]:
    """Return the role of the column that weights the cases, if any does."""
    if _has_user_weights(evidence) or not candidates:
        return {}, []
    claim_count_columns = _find_claim_counts(evidence, observed, candidates[0])
    if len(candidates) == 1 and not claim_count_columns and _is_certain(evidence, observed, candidates[0]):
        return {_get_role(candidates[0]): (candidates[0].index,)}, []
    roles = [(Role.WEIGHTS, column) for column in claim_count_columns] + [
        (_get_role(column), column) for column in candidates
    ]
    keywords: list[Keywords] = [{role.value.name: evidence.format_names([column])} for role, column in roles]
    is_input_likelier = not claim_count_columns and _is_likely_input(evidence, candidates[0])
    keywords.insert(0 if is_input_likelier else len(keywords), {"weights": (NONE,)})
    if claim_count_columns:
        column_names = evidence.describe_columns(claim_count_columns)
        reason = f"Every case has a claim, so these may be severities, weighted by {column_names}."
    else:
        role_name = "exposure" if roles[0][0] is Role.EXPOSURE else "weights"
        reason = f"{evidence.describe_columns(candidates)} may be the {role_name}, or only an input."
    ambiguity = Ambiguity("weights", tuple(keywords), reason, tuple(column.heading for _, column in roles))
    return {} if is_input_likelier else {roles[0][0]: (roles[0][1].index,)}, [ambiguity]


def _has_user_weights(evidence: Evidence) -> bool:
    return Role.WEIGHTS in evidence.user_roles or Role.EXPOSURE in evidence.user_roles


def _get_role(column: Profile) -> Role:
    is_weight = lexicon.is_case_weight(column.heading) or lexicon.is_ambiguous_weight(column.heading)
    return Role.WEIGHTS if is_weight else Role.EXPOSURE


def _is_certain(evidence: Evidence, observed: Profile | None, column: Profile) -> bool:
    """Return whether `column` can be the weights without confirmation.

    Equal weights change no score. An exposure also requires evidence of claims."""
    if lexicon.is_case_weight(column.heading) or (column.level_count == 1 and column.values[0] > 0):
        return True
    if not lexicon.is_exposure(column.heading) or (column.is_integer and column.level_count <= _MAX_ORDINAL_LEVELS):
        return False
    has_claims = observed is not None and observed.zero_share > _MIN_CLAIM_FREE_SHARE
    headings = [column.heading, observed.heading] if observed else [column.heading]
    return has_claims or bool(evidence.rate_columns) or any(map(lexicon.is_insurance_term, headings))


def _is_likely_input(evidence: Evidence, column: Profile) -> bool:
    """Return whether to propose `column` as an input first: it has negative values, or precedes a prediction column."""
    if column.values.min(initial=0) < 0:
        return True
    if _get_role(column) is Role.EXPOSURE and _has_policy_durations(column):
        return False
    return any(other.index > column.index and evidence.is_named_model(other) for other in evidence.measures)


def _has_policy_durations(column: Profile) -> bool:
    if column.level_count <= _MAX_ORDINAL_LEVELS or column.is_row_number or column.values.min() < 0:
        return False
    max_duration = column.values.max()
    is_year = any(low <= max_duration <= high for low, high in _FULL_YEAR_RANGES)
    return is_year and bool(column.values.mean() > _MIN_MEAN_SHARE * max_duration)


def _find_claim_counts(evidence: Evidence, observed: Profile | None, exposure: Profile) -> list[Profile]:
    """Return the columns that may be claim counts, which weight severities instead of the policy's `exposure`."""
    if observed is None or observed.zero_share or not lexicon.is_exposure(exposure.heading):
        return []
    return [
        column
        for column in evidence.profiles
        if column.is_integer
        and column is not observed
        and column.level_count > 1
        and column.values.min() == 1
        and (column.values == 1).mean() > _MIN_SINGLE_CLAIM_SHARE
    ]
