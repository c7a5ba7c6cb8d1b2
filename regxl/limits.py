"""The size limits on input. docs/limits.md lists each of them."""

from regxl.errors import ErrorValue, InputError

MAX_ROWS = 12_000_000
MAX_MODELS = 250
MAX_LEVELS = 200
MAX_SOURCES = 250
MAX_CELLS = 130_000_000
MAX_SPILLED_ROWS = 65_000
# Characters in a cell that a formula returns.
MAX_TEXT_LENGTH = 255

MAX_COLUMNS = 16_384
# A sheet's values may span more than MAX_SPARSE_CELLS only if at least MIN_FILLED_SHARE of those cells is filled.
MAX_SPARSE_CELLS = 20_000_000
MIN_FILLED_SHARE = 0.05
MAX_TABLES = 1_000
MAX_TEXT_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
# Real sheets compress between 5 and 50 to 1. The ratio is checked only above COMPRESSION_CHECK_BYTES unpacked.
MAX_COMPRESSION_RATIO = 100
COMPRESSION_CHECK_BYTES = 250_000_000

MAX_EXPORT_BYTES = 1_000_000_000
MAX_EXPORT_FORMULAS = 100_000
# Past this many cells, formulas that do not use regxl keep their stored results.
MAX_RECALCULATED_READS = 10_000_000
# Past any of these, an exported formula becomes a value.
MAX_PAIRWISE_ROWS = 1_000
MAX_EXCLUDED_ROWS = 24
MAX_TABLE_READS = 20_000_000


def check_model_count(count: int, subject: str = "models") -> None:
    """Raise InputError if `count` exceeds MAX_MODELS. `subject` names what was counted."""
    if count > MAX_MODELS:
        message = f"There are {count:,} {subject}, and the limit is {MAX_MODELS}. Compare fewer at a time."
        raise InputError(message, ErrorValue.NUM)
