//! A bitonic sorting network over threads that hold `N` items each.

use std::cmp::Ordering;

use super::hint::unroll;

/// Sorts the items of `threads` threads, of which this one has `rank`.
///
/// `exchange(item, flips)` gives the item of the thread whose rank is this one's xor `flips`. Every
/// comparison sends the lesser items to the lower rank, so a partner that does not exist acts as
/// one with the greatest items, and any number of threads works.
#[inline(always)]
pub(super) fn sort<T: Copy, const N: usize>(
    mut items: [T; N],
    (rank, threads): (u32, u32),
    exchange: impl Fn(T, u32) -> T,
    compare: impl Fn(&T, &T) -> Ordering,
) -> [T; N] {
    sort_own(&mut items, &compare);
    let mut run = 1;
    while run < threads {
        // Two sorted runs merge by a mirrored step, and then by halving distances.
        let (mut flips, mut distance) = (2 * run - 1, run);
        while distance > 0 {
            let (partner, own) = (rank ^ flips, items);
            for index in 0..N {
                unroll(0);
                let (mine, theirs) = (own[index], exchange(own[N - 1 - index], flips));
                // Both threads ask the same question, so equal items are neither lost nor doubled.
                let (low, high) = if rank < partner { (mine, theirs) } else { (theirs, mine) };
                if partner < threads && compare(&high, &low).is_lt() {
                    items[index] = theirs;
                }
            }
            sort_own(&mut items, &compare);
            distance /= 2;
            flips = distance;
        }
        run *= 2;
    }
    items
}

/// Odd-even transposition, whose indices are constants once unrolled, so the items stay in registers.
#[inline(always)]
fn sort_own<T: Copy, const N: usize>(items: &mut [T; N], compare: &impl Fn(&T, &T) -> Ordering) {
    for round in 0..N {
        unroll(0);
        for right in 1..N {
            unroll(0);
            let (a, b) = (items[right - 1], items[right]);
            if right % 2 != round % 2 && compare(&b, &a).is_lt() {
                (items[right - 1], items[right]) = (b, a);
            }
        }
    }
}
