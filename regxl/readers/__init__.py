"""File readers, which return the sheets of a file as areas of cells. They detect no tables or roles."""
