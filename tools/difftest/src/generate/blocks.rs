//! Threads that exchange values through shared memory.
//!
//! A thread writes only its own element, and barriers lie on both sides of the reads. No child
//! decides whether a barrier is reached.

use super::{Generator, Scope};
use crate::program::Expr;

/// Each binds `step`, alike in all threads.
const LOOPS: [&str; 5] = [
    "for step in 0..steps {",
    "for step in (0..steps).rev() {",
    "for step in (1..=steps).step_by(2) {",
    "for step in 0..steps { if step == 5 { break }",
    "for step in 0..steps { if step % 3 == 1 { continue }",
];

/// Where a thread loads from. Some lie outside the slice, in this step or in the one after the last.
const PLACES: [&str; 7] = [
    "step * BLOCK + rank",
    "step * BLOCK + rank",
    "rank * 3 + step",
    "(step * BLOCK + index) & 255",
    "(step * BLOCK + rank).wrapping_sub(70)",
    "(step as u8).wrapping_mul(90).wrapping_add(rank as u8) as usize",
    "cursor + rank",
];

impl Generator {
    pub(super) fn shared(&mut self, scope: &Scope) -> Expr {
        if self.chance(40) { self.exchange(scope) } else { self.tile_loop(scope) }
    }

    fn exchange(&mut self, scope: &Scope) -> Expr {
        let ty = self.any_type(1);
        let template = format!(
            "{{ let mut tile = unsafe {{ shared_array!({ty}, BLOCK) }}; tile[rank] = $; \
             thread::sync_threads(); let theirs = tile[$ % BLOCK]; thread::sync_threads(); theirs }}"
        );
        let children = vec![self.expr(&ty, scope, 2), self.position(scope)];
        scope.node(ty, template, children)
    }

    /// The kind of loop whose loads codegen moves a step ahead.
    fn tile_loop(&mut self, scope: &Scope) -> Expr {
        let ty = self.integer();
        let variables = [self.variable(ty), self.variable(ty)];
        let [(sum, _), (element, _)] = &variables;
        let mut load = || {
            let (slice, place) =
                (self.pick(&["words", "words", "bytes", "quads"]), self.pick(&PLACES));
            format!("{slice}.get({place}).map_or(6, |it| it.digest())")
        };
        let [one, other] = [load(), load()];
        let loaded = if self.chance(60) { one } else { format!("mix({one}, {other})") };
        let advance =
            self.pick(&["cursor += 19", "cursor = (cursor * 5 + 1) & 511", "cursor += step"]);
        let (head, count) = (self.pick(&LOOPS), self.pick(&["steps", "12", "(steps & 3) + 1"]));
        let template = format!(
            "{{ let mut tile = unsafe {{ shared_array!({ty}, BLOCK) }}; \
             let (mut {sum}, mut cursor) = ($, 3usize); \
             {head} tile[rank] = {loaded} as {ty}; {advance}; thread::sync_threads(); \
             for other in 0..{count} {{ let {element} = tile[(rank + other) % BLOCK]; \
             {sum} = $.rotate_left(3) ^ {element}; }} thread::sync_threads(); }} {sum} }}"
        );
        let children =
            vec![self.leaf(ty, scope), self.expr(&ty.into(), &scope.with(&variables), 1)];
        scope.node(ty, template, children)
    }
}
