"""3MF: a ZIP archive of XML models, with the production and materials extensions and what slicers add."""

from raster.formats.threemf.model import read as read
