//! Python's text algorithms and number formatting, on plain bytes.
