"""Expand a metric's `formula` into a classic array formula, for the reviewer's check and for exported copies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_AGGREGATE_OR_NAME = re.compile(r"([A-Z]+)\[([^\[\]]*)\]|\b[a-z]\w*")
# Half of the total weight, plus a tolerance for rounding errors in the sum.
_HALF = "0.500000000001"


@dataclass(frozen=True)
class FormulaScope:
    """The expressions to substitute for a formula's names. Each must be valid as an operand of any operator."""

    used: str
    """An array that is 1 for each case and 0 for each other row."""
    names: Mapping[str, str]
    weight: str = ""
    lagged: FormulaScope | None = None
    """The scope of LAGGED."""

    def expand(self, formula: str) -> str:
        """Return `formula` with its names and aggregates substituted. Raise ValueError for an unknown aggregate."""
        names = {"weight": self.weight or "1", **self.names}

        def expand_match(match: re.Match[str]) -> str:
            if match[1] == "LAGGED":
                assert self.lagged is not None
                return self.lagged.expand(f"MEAN[{match[2]}]")
            return self._format_aggregate(match[1], self.expand(match[2])) if match[1] else names[match[0]]

        return _AGGREGATE_OR_NAME.sub(expand_match, formula)

    def _format_aggregate(self, aggregate: str, term: str) -> str:
        used, weight = self.used, self.weight
        match aggregate:
            case "VALUES":
                return f"IF({used},{term},0)"
            case "COUNT":
                return f"SUM(IF({used},{term},0))"
            case "TOTAL":
                return self._format_aggregate("COUNT", f"{weight}*({term})" if weight else term)
            case "MEAN" if weight:
                return f"({self._format_aggregate('TOTAL', term)}/{self._format_aggregate('COUNT', weight)})"
            case "MEAN":
                return f'AVERAGE(IF({used},{term},""))'
            case "MAXIMUM":
                return f'IF(SUM({used}),MAX(IF({used},{term},"")),#DIV/0!)'
            case "MEDIAN":
                return f"IF(SUM({used}),{self._format_median(term)},#DIV/0!)"
        raise ValueError(f"Unknown aggregate={aggregate!r}. Use VALUES, COUNT, TOTAL, MEAN, MAXIMUM or MEDIAN.")

    def _format_median(self, term: str) -> str:
        """Return the formula of the median of `term`.

        A weighted median is the midpoint of the values that have at most half of the weight on each side."""
        if not self.weight:
            return f'MEDIAN(IF({self.used},{term},""))'
        values, weights = self._format_aggregate("VALUES", term), self._format_aggregate("VALUES", self.weight)
        bounds = (
            f"{function}(IF({self.used}*(MMULT(1*({values}{operator}TRANSPOSE({values})),{weights})"
            f'<={_HALF}*SUM({weights})),{term},""))'
            for function, operator in (("MIN", "<"), ("MAX", ">"))
        )
        return f"AVERAGE({','.join(bounds)})"
