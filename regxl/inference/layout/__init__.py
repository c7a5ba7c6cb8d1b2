"""Layout inference: side-by-side, long, wide or joined tables. docs/layouts.md states the rules."""
