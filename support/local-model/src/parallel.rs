//! Spreads slow work over the cores.

use anyhow::Result;

/// `work` on each item, in order. Each core takes a share of the items.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let share = items.len().div_ceil(std::thread::available_parallelism()?.get()).max(1);
    std::thread::scope(|scope| {
        let work = &work;
        let start = |share| scope.spawn(move || Vec::from_iter(<[T]>::iter(share).map(work)));
        let threads: Vec<_> = items.chunks(share).map(start).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a worker panicked")).collect()
    })
}
