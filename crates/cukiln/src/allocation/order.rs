//! Which streams have used an allocation, and so what a new use must wait for.
//!
//! Memory that stays on one stream costs two atomic loads a use, and no call of the driver. When
//! another stream wants it, an event is recorded on the first only then, which also waits for what was
//! queued there since. Memory that keeps changing streams gets an event after each use instead.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, Weak};

use crate::Error;
use crate::lock::lock;

/// The most uses, and waiters of one, that are remembered apart. Each keeps a stream alive.
const MAX_STREAMS: usize = 16;
/// How many writes must have waited for another stream before each use gets an event.
const EAGER_HANDOVERS: u32 = 2;
/// How many uses in a row must wait for nothing before that stops.
const QUIET_USES: u32 = 64;
const NOBODY: usize = 0;

pub(crate) trait Stream: Clone {
    type Event;

    /// Never 0, and another for each stream that is alive.
    fn id(&self) -> usize;

    /// Makes `event` mark all that is queued so far. Returns false if there is nothing to wait for.
    fn mark(&self, event: &mut Option<Self::Event>) -> Result<bool, Error>;

    fn wait(&self, event: &Self::Event) -> Result<(), Error>;
}

/// Some bytes of an allocation, and what is done to them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(crate) bytes: Range<usize>,
    pub(crate) is_write: bool,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        (self.is_write || other.is_write)
            && self.bytes.start.max(other.bytes.start) < self.bytes.end.min(other.bytes.end)
    }

    /// Whether all that conflicts with `other` conflicts with this too.
    fn covers(&self, other: &Self) -> bool {
        (self.is_write || !other.is_write)
            && self.bytes.start <= other.bytes.start
            && other.bytes.end <= self.bytes.end
    }
}

/// All the reads, or all the writes, of one stream.
struct Use<S: Stream> {
    stream: S,
    access: Access,
    event: Option<S::Event>,
    /// Whether `event` comes after the latest of them.
    is_marked: bool,
    /// The streams that have waited for the latest.
    waiters: Vec<S>,
    /// Whether another library queues them, at a time that is not known here.
    is_lent: bool,
}

impl<S: Stream> Use<S> {
    fn is_before(&self, stream: &S) -> bool {
        self.stream.id() == stream.id() || self.waiters.iter().any(|it| it.id() == stream.id())
    }

    fn event(&mut self) -> Result<Option<&S::Event>, Error> {
        if !self.is_marked || self.is_lent {
            self.is_marked = self.stream.mark(&mut self.event)?;
        }
        Ok(self.event.as_ref().filter(|_| self.is_marked))
    }
}

/// What a graph does to the allocation whenever it is replayed, with no borrow to keep others away.
struct Claim<S> {
    stream: S,
    access: Access,
    graph: Weak<()>,
}

struct State<S: Stream> {
    uses: Vec<Use<S>>,
    claims: Vec<Claim<S>>,
    handovers: u32,
    quiet_uses: u32,
}

pub(crate) struct Order<S: Stream> {
    /// The stream that may read, and the one that may write, with no wait and no change of `state`.
    settled: [AtomicUsize; 2],
    len: usize,
    /// Set where the host waits for single uses.
    is_always_eager: bool,
    state: Mutex<State<S>>,
}

impl<S: Stream> State<S> {
    /// The stream of a live graph, other than `stream`, that `access` would race with.
    fn rival(&mut self, stream: Option<&S>, access: &Access) -> Option<&S> {
        self.claims.retain(|claim| claim.graph.strong_count() > 0);
        let is_rival = |claim: &&Claim<S>| {
            claim.access.conflicts_with(access)
                && stream.is_none_or(|it| it.id() != claim.stream.id())
        };
        self.claims.iter().find(is_rival).map(|claim| &claim.stream)
    }

    fn refuse_rival(&mut self, stream: Option<&S>, access: &Access) -> Result<(), Error> {
        if self.rival(stream, access).is_none() {
            return Ok(());
        }
        Err(Error::invalid(
            "a graph on another stream uses this buffer, and one of the two writes it; use that \
             graph's device, or drop the graph first",
        ))
    }

    fn note(&mut self, stream: &S, access: &Access, is_lent: bool) -> &mut Use<S> {
        let is_same = |it: &Use<S>| {
            (it.stream.id(), it.access.is_write, it.is_lent)
                == (stream.id(), access.is_write, is_lent)
        };
        let at = self.uses.iter().position(is_same).unwrap_or_else(|| {
            let (stream, access) = (stream.clone(), access.clone());
            self.uses.push(Use {
                stream,
                access,
                event: None,
                is_marked: false,
                waiters: Vec::new(),
                is_lent,
            });
            self.uses.len() - 1
        });
        let own = &mut self.uses[at];
        let Range { start, end } = own.access.bytes;
        own.access.bytes = start.min(access.bytes.start)..end.max(access.bytes.end);
        own.is_marked = false;
        own.waiters.clear();
        own
    }

    /// Has `stream` wait for the oldest use of another, and take it over. Returns whether there was one.
    fn take_over_oldest(&mut self, stream: &S) -> Result<bool, Error> {
        let Some(at) = self.uses.iter().position(|it| !it.is_lent && it.stream.id() != stream.id())
        else {
            return Ok(false);
        };
        self.uses[at].event()?.map_or(Ok(()), |event| stream.wait(event))?;
        let access = self.uses.remove(at).access;
        self.note(stream, &access, false);
        Ok(true)
    }
}

impl<S: Stream> Order<S> {
    /// For `len` bytes that nothing has used.
    pub(crate) fn new(len: usize, is_always_eager: bool) -> Self {
        let state = State { uses: Vec::new(), claims: Vec::new(), handovers: 0, quiet_uses: 0 };
        Self { settled: Default::default(), len, is_always_eager, state: Mutex::new(state) }
    }

    #[inline]
    pub(crate) fn is_settled(&self, stream: &S, access: &Access) -> bool {
        self.settled[usize::from(access.is_write)].load(SeqCst) == stream.id()
    }

    fn unsettle(&self) {
        self.settled.iter().for_each(|stream| stream.store(NOBODY, SeqCst));
    }

    /// Makes `stream` wait for the earlier uses that conflict with `access`.
    #[inline]
    pub(crate) fn begin(&self, stream: &S, access: &Access) -> Result<(), Error> {
        if self.is_settled(stream, access) {
            return Ok(());
        }
        self.wait_for(Some(stream), access, &|event| stream.wait(event))
    }

    /// Calls `wait` for each earlier use that conflicts with `access`. A waiter that is no lasting
    /// `stream` must have finished its access before the borrow that allows it ends.
    pub(crate) fn wait_for(
        &self,
        stream: Option<&S>,
        access: &Access,
        wait: &dyn Fn(&S::Event) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut state = lock(&self.state);
        self.unsettle();
        state.refuse_rival(stream, access)?;
        let mut has_waited = false;
        for earlier in &mut state.uses {
            if !earlier.access.conflicts_with(access)
                || stream.is_some_and(|it| earlier.is_before(it))
            {
                continue;
            }
            earlier.event()?.map_or(Ok(()), wait)?;
            has_waited = true;
            if !earlier.is_lent && earlier.waiters.len() < MAX_STREAMS {
                earlier.waiters.extend(stream.cloned());
            }
        }
        state.quiet_uses = if has_waited { 0 } else { state.quiet_uses.saturating_add(1) };
        let handovers = state.handovers.saturating_add(u32::from(has_waited && access.is_write));
        state.handovers = if state.quiet_uses < QUIET_USES { handovers } else { 0 };
        Ok(())
    }

    /// Notes the use that [`Self::begin`] was called for, once it is queued.
    #[inline]
    pub(crate) fn end(&self, stream: &S, access: &Access) {
        // Whoever unsettles it later marks the stream later too, and so waits for this use.
        if !self.is_settled(stream, access) {
            self.note(stream, access);
        }
    }

    #[cold]
    fn note(&self, stream: &S, access: &Access) {
        let mut state = lock(&self.state);
        if access.is_write {
            state.uses.retain(|it| it.stream.id() == stream.id() || !access.covers(&it.access));
        }
        // If that fails, the uses are only kept for longer.
        while state.uses.len() >= MAX_STREAMS && state.take_over_oldest(stream).unwrap_or(false) {}
        let is_eager = self.is_always_eager || state.handovers >= EAGER_HANDOVERS;
        let own = state.note(stream, access, false);
        own.is_marked = is_eager && stream.mark(&mut own.event).unwrap_or(false);
        for (settled, is_write) in self.settled.iter().zip([false, true]) {
            let whole = Access { bytes: 0..self.len, is_write };
            let stands_for_more = |it: &Use<S>| {
                it.stream.id() == stream.id()
                    && it.access.covers(&whole)
                    && !it.is_marked
                    && it.waiters.is_empty()
            };
            let is_settled = !is_eager
                && state.uses.iter().any(stands_for_more)
                && state
                    .uses
                    .iter()
                    .all(|it| it.is_before(stream) || !it.access.conflicts_with(&whole))
                && state.rival(Some(stream), &whole).is_none();
            settled.store(if is_settled { stream.id() } else { NOBODY }, SeqCst);
        }
    }

    /// As [`Self::begin`], for a use that another library will queue.
    pub(crate) fn lend(&self, stream: &S, access: &Access) -> Result<(), Error> {
        self.begin(stream, access)?;
        let mut state = lock(&self.state);
        self.unsettle();
        state.note(stream, access, true);
        Ok(())
    }

    /// Keeps conflicting uses off every other stream while `graph` lives.
    pub(crate) fn claim(&self, stream: &S, access: &Access, graph: Weak<()>) -> Result<(), Error> {
        let mut state = lock(&self.state);
        self.unsettle();
        state.refuse_rival(Some(stream), access)?;
        state.claims.push(Claim { stream: stream.clone(), access: access.clone(), graph });
        Ok(())
    }

    /// The one stream on which `access` is allowed, if a graph limits it to one.
    pub(crate) fn claimant(&self, access: &Access) -> Option<S> {
        lock(&self.state).rival(None, access).cloned()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};
    use std::collections::BTreeSet;
    use std::rc::Rc;
    use std::sync::Arc;

    use super::*;

    /// A stand-in for a GPU's stream, which knows the uses that are sure to be over before its next.
    #[derive(Clone, Default)]
    struct Model(Rc<(RefCell<BTreeSet<usize>>, Cell<usize>)>);

    impl Model {
        fn queue(&self, number: usize) {
            self.0.0.borrow_mut().insert(number);
        }

        fn follows(&self, number: usize) -> bool {
            self.0.0.borrow().contains(&number)
        }

        fn driver_calls(&self) -> usize {
            self.0.1.get()
        }
    }

    impl Stream for Model {
        type Event = BTreeSet<usize>;

        fn id(&self) -> usize {
            Rc::as_ptr(&self.0).addr()
        }

        fn mark(&self, event: &mut Option<Self::Event>) -> Result<bool, Error> {
            self.0.1.update(|calls| calls + 1);
            *event = Some(self.0.0.borrow().clone());
            Ok(true)
        }

        fn wait(&self, event: &Self::Event) -> Result<(), Error> {
            self.0.1.update(|calls| calls + 1);
            self.0.0.borrow_mut().extend(event);
            Ok(())
        }
    }

    fn access(bytes: Range<usize>, is_write: bool) -> Access {
        Access { bytes, is_write }
    }

    fn run(order: &Order<Model>, stream: &Model, access: &Access, number: usize) {
        order.begin(stream, access).unwrap();
        stream.queue(number);
        order.end(stream, access);
    }

    /// Uses that borrows allow at once begin, are queued and end in any interleaving, as on many threads.
    #[test]
    fn each_use_follows_all_that_it_conflicts_with() {
        for seed in 0..1500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut streams: Vec<_> = (0..random.usize(1..5)).map(|_| Model::default()).collect();
            let (order, writes_in_16) = (Order::new(4, seed % 7 == 0), random.u8(..9));
            let (mut all, mut open) =
                (Vec::<Access>::new(), Vec::<(usize, Model, bool, bool)>::new());
            for _ in 0..200 {
                if !open.is_empty() && random.u8(..3) > 0 {
                    let at = random.usize(..open.len());
                    let (number, stream, is_lent, is_queued) = &mut open[at];
                    if !std::mem::replace(is_queued, true) {
                        let missed = (0..*number).find(|it| {
                            all[*it].conflicts_with(&all[*number]) && !stream.follows(*it)
                        });
                        assert_eq!(missed, None, "seed {seed}, use {number}");
                        stream.queue(*number);
                        continue;
                    }
                    if !*is_lent {
                        order.end(stream, &all[*number]);
                    }
                    open.remove(at);
                    continue;
                }
                let start = random.usize(..4);
                let bytes = if random.bool() { 0..4 } else { start..random.usize(start..=4) };
                let new = access(bytes, random.u8(..16) < writes_in_16);
                if open.iter().any(|(number, ..)| all[*number].conflicts_with(&new)) {
                    continue;
                }
                let (at, is_lent) = (random.usize(..streams.len()), random.u8(..10) == 0);
                if seed % 3 == 0 {
                    streams[at] = Model::default();
                }
                if is_lent {
                    order.lend(&streams[at], &new)
                } else {
                    order.begin(&streams[at], &new)
                }
                .unwrap();
                open.push((all.len(), streams[at].clone(), is_lent, false));
                all.push(new);
            }
        }
    }

    #[test]
    fn memory_that_stays_on_a_stream_costs_no_call() {
        let (order, first, second) = (Order::new(4, false), Model::default(), Model::default());
        (0..100).for_each(|number| run(&order, &first, &access(0..4, number % 3 == 0), number));
        assert_eq!(first.driver_calls(), 0);
        (100..200).for_each(|number| run(&order, &second, &access(0..4, false), number));
        assert_eq!((first.driver_calls(), second.driver_calls()), (1, 1));
        assert!(order.is_settled(&second, &access(0..4, false)));
    }

    #[test]
    fn a_pipeline_does_not_wait_for_unrelated_work() {
        let (order, copier, computer) = (Order::new(4, false), Model::default(), Model::default());
        for round in 0..10 {
            run(&order, &copier, &access(0..4, true), 3 * round);
            assert!(round < 4 || !copier.follows(3 * round - 1));
            run(&order, &computer, &access(0..4, false), 3 * round + 1);
            computer.queue(3 * round + 2);
        }
    }

    #[test]
    fn passing_streams_are_let_go() {
        let order = Order::new(4, false);
        run(&order, &Model::default(), &access(0..4, true), 0);
        (1..200).for_each(|number| run(&order, &Model::default(), &access(0..4, false), number));
        assert!(lock(&order.state).uses.len() <= MAX_STREAMS + 1);
    }

    #[test]
    fn a_graph_keeps_other_streams_off_what_it_uses() {
        let (order, own, other, graph) =
            (Order::new(4, false), Model::default(), Model::default(), Arc::new(()));
        run(&order, &other, &access(0..4, true), 0);
        order.claim(&own, &access(0..2, false), Arc::downgrade(&graph)).unwrap();
        run(&order, &other, &access(0..4, false), 1);
        run(&order, &other, &access(2..4, true), 2);
        assert!(order.begin(&other, &access(1..3, true)).is_err());
        run(&order, &own, &access(0..4, true), 3);
        drop(graph);
        run(&order, &other, &access(0..4, true), 4);
    }
}
