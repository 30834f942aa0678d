"""Other tools' annotation files."""
