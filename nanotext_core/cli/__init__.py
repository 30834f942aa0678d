"""One thin module for each verb: parse, call the library, write."""
