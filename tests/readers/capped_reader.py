"""A process that infers the schema of files under Linux resource limits, for test_limits.py.

Each line of standard input is a JSON list of paths. Each line of standard output is the JSON result for one list.
"""

import json
import resource
import sys
import time
from pathlib import Path

from regxl.dataset.sources import FileSource
from regxl.errors import InputError
from regxl.inference.infer import infer_schema
from regxl.options import LoadOptions, Role

MAX_MEMORY_BYTES = 2 * 2**30
MAX_SECONDS_PER_REQUEST = 10


def read_files(paths):
    """Return the case and model counts of `paths`, or the message of their InputError."""
    try:
        proposal = infer_schema([FileSource(Path(path)) for path in paths], LoadOptions())
    except InputError as error:
        return {"error": str(error)}
    return {
        "case_count": int(proposal.table.build_case_mask().sum()),
        "model_count": len(proposal.schema.columns[Role.MODEL]),
    }


def set_soft_limit(limit_type, value):
    _, hard_limit = resource.getrlimit(limit_type)
    resource.setrlimit(limit_type, (value, hard_limit))


def main():
    set_soft_limit(resource.RLIMIT_DATA, MAX_MEMORY_BYTES)
    for line in sys.stdin:
        set_soft_limit(resource.RLIMIT_CPU, int(time.process_time()) + MAX_SECONDS_PER_REQUEST)
        print(json.dumps(read_files(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
