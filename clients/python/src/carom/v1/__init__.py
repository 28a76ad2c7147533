"""The messages of proto/carom/v1, generated when the package is built."""
