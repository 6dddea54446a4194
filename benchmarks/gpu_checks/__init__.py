"""The parts of `make gpu-check`. Each prints Markdown as it goes, and ends with one line that sums it up."""
