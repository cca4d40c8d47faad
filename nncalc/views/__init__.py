"""Results drawn for people: tables, plots and diagrams. Only these modules import rich."""
