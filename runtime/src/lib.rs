//! Values, objects, the interpreter and the collector.
