"""The one pass: WARCs into CDXJ, the catalog, search documents and columns."""
