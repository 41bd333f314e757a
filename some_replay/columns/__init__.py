"""Posts and accounts as Parquet, for DuckDB to count. Only views/tables.py may show them."""
