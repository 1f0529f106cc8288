//! The files and sections that cukiln's stages exchange.
