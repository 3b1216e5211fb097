"""Everything that is shown over the picture, laid out once for every front end."""
