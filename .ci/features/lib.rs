//! It has no code. Its manifest says what it is for.
