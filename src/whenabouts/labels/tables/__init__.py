"""CSV, TSV and xlsx: finding their columns, reading their times, and changing single cells."""
