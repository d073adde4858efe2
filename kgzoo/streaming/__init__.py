"""Large tables, linked through a database on disk. docs/scale.md describes the stages."""
