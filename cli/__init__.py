"""The kgzoo command: it parses, calls the library and prints."""
