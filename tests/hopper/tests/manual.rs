//! The manual's first kernel is the program `first_kernel`, which the tests run.

#[test]
fn the_manual_shows_the_program_that_is_tested() {
    let page = include_str!("../../../docs/hopper.md");
    let (shown, _) = page.split_once("```rust\n").unwrap().1.split_once("```").unwrap();
    let (_, program) = include_str!("../first_kernel.rs").split_once("\n\n").unwrap();
    assert_eq!(shown, program);
}
