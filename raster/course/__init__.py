"""The classroom interfaces: thin layers over the pipeline, with each handout's own conventions."""
