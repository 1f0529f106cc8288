//! Fetches and verifies the CUDA libraries that cukiln pins.
