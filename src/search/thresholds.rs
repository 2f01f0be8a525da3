//! The sizes at which a search switches between methods.

/// No threshold changes an answer. Tests lower the thresholds to reach every method on small systems.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// The queue length, in states, at which starting threads pays.
    pub parallel_queue: usize,
    /// How many states the serial BFS expands before it asks the worker for a fused [`Sweep`](super::Sweep).
    pub sweep_after: usize,
    /// About how many words of successors one batch should make.
    pub batch_words: usize,
    /// A visited bitmap of at most this many bits may replace a hash set of any size.
    pub small_bitmap: u64,
    /// The number of states at which A* gives way to IDA*, even with memory to spare.
    pub best_first_states: usize,
    /// The number of states after which analysing the system is worth the time: a search then reaches its first
    /// checkpoint, and asks for a dense index.
    pub prove_after: u64,
    /// How many layers of a backward search in a graph are found by scanning every edge, before the reversed graph is
    /// built.
    pub scanned_layers: usize,
    /// For searches on bitmaps: `lanes` is the most lanes in a row, `rows` is how many rows are enough for a block, and
    /// `vector_bits` is the width of the widest vectors to use.
    pub lanes: usize,
    pub rows: usize,
    pub vector_bits: u32,
    /// A pattern database whose bitmap blocks would hold fewer states than this is filled state by state.
    pub least_block: usize,
    /// How many rows a bitmap layer must have to process before starting threads pays.
    pub parallel_layer: usize,
    /// For external BFS: `bucket_words` is the most words that a partition buffers in memory, and `fan_in` is the most
    /// streams that are merged at once.
    pub bucket_words: usize,
    pub fan_in: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            parallel_queue: 8192,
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
            parallel_layer: 1 << 16,
            bucket_words: 1 << 20,
            fan_in: 64,
        }
    }
}
