"""One module for each table, in SQL that SQLite and Postgres both take."""
