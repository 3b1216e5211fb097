"""VTK's legacy and XML files. A volume shows as its outer surface, coloured by its scalars."""
