//! The sizes at which a search changes its methods.

/// None of them changes an answer. Tests lower them to reach every method on small systems.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// The states waiting in a queue that make it worth starting threads.
    pub wide_queue: usize,
    /// The states taken from a short queue after which the worker is asked to sweep.
    pub sweep_after: usize,
    /// About how many words of successors one batch should make.
    pub batch_words: usize,
    /// The bits in a bitmap that is small enough to take over from any hash set.
    pub small_bitmap: u64,
    /// The states after which A* gives way to IDA*, even with memory to spare.
    pub best_first_states: usize,
    /// The states after which reasoning is worth its time: a search comes to its first checkpoint, and asks for
    /// an index.
    pub prove_after: u64,
    /// The layers of a backward search that are found by reading every move, before the moves are turned round.
    pub scanned_layers: usize,
    /// On bitmaps: the most lanes in a row, the rows that are enough for a block, and the widest vectors to use.
    pub lanes: usize,
    pub rows: usize,
    pub vector_bits: u32,
    /// The states in a block below which a pattern database is better filled state by state.
    pub least_block: usize,
    /// The rows that a layer must have to carry, for threads to be worth starting.
    pub wide_layer: usize,
    /// A layer at a time: the most words that a partition gathers in memory, and the most streams merged at once.
    pub bucket_words: usize,
    pub fan_in: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            wide_queue: 8192,
            sweep_after: 1 << 17,
            batch_words: 8192,
            small_bitmap: 1 << 26,
            best_first_states: 1 << 31,
            prove_after: 4096,
            scanned_layers: 20,
            lanes: 128,
            rows: 700,
            vector_bits: 512,
            least_block: 700,
            wide_layer: 1 << 16,
            bucket_words: 1 << 20,
            fan_in: 64,
        }
    }
}
