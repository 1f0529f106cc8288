//! Each misuse of the macros is an error that points at the user's code.
//!
//! `TRYBUILD=overwrite cargo test -p runtime-test` rewrites the expected messages.

#[test]
fn misuse_is_reported_where_it_is() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
