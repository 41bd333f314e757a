"""The one pass: WARCs into CDXJ, the catalog and search documents."""
