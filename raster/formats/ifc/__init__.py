"""IFC buildings."""
