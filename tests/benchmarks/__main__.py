"""Time regxl through each interface, beside its peers in the same run, and print the results as Markdown.

python -m tests.benchmarks [PART ...]
"""

import sys
from importlib import import_module

PARTS = ("python_api", "layouts", "command", "export", "com", "calc", "growth")
HEADINGS = ("Work", "Rows", "regxl", "Peer", "Ratio", "Target")


def format_duration(seconds):
    for scale, unit in ((1, "s"), (1e3, "ms"), (1e6, "µs")):
        value = seconds * scale
        if value >= 1 or unit == "µs":
            return f"{value:,.{1 if value < 10 else 0}f} {unit}"


def format_ratio(ratio):
    if ratio >= 10:
        return f"{ratio:,.0f}x"
    return f"{ratio:.1f}x" if ratio >= 1.05 else f"{ratio:.2g}x"


def format_comparison(comparison):
    ratio, target = comparison.peer_seconds / comparison.seconds, ""
    if comparison.target:
        target = f"{comparison.target:.2g}x" if ratio >= comparison.target else f"**misses {comparison.target:.2g}x**"
    duration = format_duration(comparison.seconds)
    return comparison.work, f"{comparison.row_count:,}", duration, comparison.peer, format_ratio(ratio), target


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main(parts):
    if unknown_parts := set(parts) - set(PARTS):
        sys.exit(f"Unknown part {', '.join(unknown_parts)}. Choose from {', '.join(PARTS)}.")
    print_row(HEADINGS)
    print("|" + "---|" * len(HEADINGS))
    for part in parts:
        for comparison in import_module(f"tests.benchmarks.{part}").run_comparisons():
            print_row(format_comparison(comparison))


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
