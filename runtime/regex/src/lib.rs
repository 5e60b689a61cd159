//! The matcher for the programs that Python's re module compiles.
