//! The constants that decide which search runs, and how much work it gets. None of them changes a best solution or a
//! count.
//!
//! Each section names the workload that set its values. Work is in the one unit of the portfolio, which is about one
//! lookup in a table. Sizes that only suit the hardware, such as those of batches, stay beside their loops, and the
//! sizes that tests lower are in the two `Thresholds`.

// The portfolio. Set on `benches/reach.py`.

/// The work of visiting and storing one state.
pub const WORK_PER_STATE: u64 = 16;
/// After a derived search has refuted the goal, the plain search goes on to this many states, for a better reason.
pub const STATES_FOR_A_REASON: u64 = 1 << 22;
/// The first budget of the derived searches, once the plain search has run out of memory.
pub const FIRST_WORK_ALONE: u64 = 1 << 16;
/// A* with derived bounds takes this many times the work of the plain search.
pub const DERIVED_A_STAR_SHARE: u64 = 64;
/// A plain search that is shallower than this grows fast, and so earns more work for a model.
pub const SHALLOW_DEPTH: f64 = 16.0;
/// The work in which IDA* should have caught up with the plain search.
pub const TRIAL_WORK: u64 = 1 << 17;
/// A search that has begun a round may go on to this many times its budget.
pub const BUDGET_OVERRUN: u64 = 4;

// Deriving actions. Set on the shipped puzzles.

/// The least work that is worth spending on actions.
pub const LEAST_ACTION_WORK: u64 = 1 << 16;
/// The work for actions that are not essential, which takes a fraction of a second.
pub const QUICK_ACTION_WORK: u64 = 1 << 24;
/// The most work that is ever spent on actions, or on the goal.
pub const MAX_ACTION_WORK: u64 = 1 << 27;

// Derived searches and their tables. Set on `benches/reach.py`.

/// The dearest solution that IDA* looks for, in the model's costs.
pub const MAX_IDA_STAR_COST: u32 = 2000;
/// A round of IDA* with less work than this is not worth threads.
pub const SMALL_ITERATION_WORK: u64 = 1 << 15;
/// A bidirectional search gives up once it takes this much memory for each state, beyond its first allowance.
pub const BIDIRECTIONAL_BYTES_PER_STATE: u64 = 200;
/// That first allowance, in bytes.
pub const BIDIRECTIONAL_FIRST_BYTES: u64 = 64 << 20;
/// A bidirectional search looks for a meeting each time it has grown by one part in so many.
pub const MEETING_GROWTH: u64 = 16;
/// The most goal states that a search goes backward from.
pub const FEW_GOALS: usize = 4096;
/// Short cycles abound if the first move sequences that survive pruning reach each state this often.
pub const SHORT_CYCLE_REPEATS: usize = 3;
/// The work that the first, smallest tables may take before any search has paid for them.
pub const INITIAL_TABLE_WORK: u64 = 1 << 14;
/// The work of finding redundant move sequences: at first, and once a search is long.
pub const MOVE_PRUNING_WORK: [usize; 2] = [1 << 19, 1 << 25];
/// The most heuristics that a search looks at.
pub const MAX_HEURISTICS: usize = 3;
/// A heuristic is dropped once its mean is this many moves behind the best one's.
pub const MAX_HEURISTIC_LAG: f64 = 1.5;
/// Looking for a model's symmetries takes about this much work for each entry in the tables of its moves.
pub const SYMMETRY_WORK_PER_ENTRY: usize = 64;
/// With fewer symmetries than this, a smaller perimeter does not repay its slower hash.
pub const LEAST_PERIMETER_SYMMETRIES: usize = 8;
/// An additive pattern database of this many bytes is shrunk by leaving out the hubs.
pub const HUBLESS_TABLE_BYTES: usize = 1 << 23;
/// The moves of the walk that looks for a measure which every move changes by the same amount.
pub const GRADING_PROBE_MOVES: usize = 4;
/// The bytes that are read from `--cache`, or cleared, in one unit of work.
pub const BYTES_PER_WORK: f64 = 32.0;
/// A table of fewer bytes is built sooner than it is read from `--cache`.
pub const LEAST_CACHED_BYTES: usize = 1 << 16;
/// The bits for each state in a Bloom filter of the perimeter: the first of these that there is memory for.
pub const PERIMETER_BITS: [f64; 3] = [14.0, 9.0, 5.0];

// Dead ends. Set on Sokoban.

/// The work of the plain search after which dead ends are first looked for.
pub const WORK_BEFORE_DEAD_ENDS: u64 = WORK_PER_STATE << 13;
/// The work that may then go on them, until that has been in vain for some case.
pub const DEAD_END_CREDIT: u64 = 1 << 22;
/// Beyond that, they get one part in so many of the plain search's work.
pub const DEAD_END_SHARE: u64 = 2;
/// How many states are looked through for a move that cannot be undone.
pub const ONE_WAY_PROBE_STATES: usize = 256;
/// The most cells in a dead pattern.
pub const MAX_TRAP_FACTS: usize = 6;
/// How many patterns of each size are tried around one cell.
pub const TRAP_TRIES: usize = 128;

// Counting on bitmaps. Set on `benches/run.py`.

/// The work that the first case of a run may spend on bitmaps at once, as some milliseconds are hardly missed.
pub const BITMAP_CREDIT: u64 = 1 << 20;
/// Beside a plain search for a solution, a count on bitmaps gets one part in so many of the work.
pub const BITMAP_VERDICT_SHARE: u64 = 8;
/// The bits that a state must have for its case to get that credit.
pub const BITMAP_CREDIT_BITS: usize = 18;
/// The states in the first round of a case with that credit. The round ends before the moves are compiled.
pub const EARLY_ROUND_STATES: u64 = 64;
/// The work of the queue, for each unit that may go on a model for counting.
pub const COUNT_WORK_PER_MODEL_WORK: u64 = 128;

// Visited sets. Set on `benches/run.py`.

/// A bitmap takes over from a hash set once it is no more than this many times as large.
pub const BITMAP_PREMIUM: u64 = 2;
/// An array of costs takes over from a hash table at this many entries for each state: about twice the memory.
pub const COST_ENTRIES_PER_STATE: u64 = 8;
/// A small array takes over at this many: clearing it then takes about as long as the search has taken so far.
pub const SMALL_COST_ENTRIES_PER_STATE: u64 = 256;

// The greatest total. Set on `valves`.

/// Depth-first search begins to remember states once it has visited the average one this often.
pub const REPEATS_BEFORE_REMEMBERING: u64 = 3;
/// It gives way to the graph of all states once it has visited the average one this often.
pub const REPEATS_BEFORE_GRAPH: u64 = 8;
/// It also gives way at a path of this many moves, which most likely goes round a cycle.
pub const DEEPEST_PATH: usize = 1 << 13;

// Any solution. Set on `freecell`, `rubik` and large sliding puzzles.

/// The weights, in hundredths, under which a greedy solution is improved on. As a rule each search takes longer than
/// the one before, and finds a cheaper solution.
pub const GUESS_WEIGHTS: [u16; 6] = [500, 300, 200, 150, 125, 100];
/// The work of a search by the guide that comes before the exact search.
pub const SHORT_GUESS_WORK: u64 = WORK_PER_STATE << 16;
/// A case that seems to have no more states than this is solved exactly, as that is sooner than by a beam.
pub const STATES_FOR_EXACT: f64 = 3e7;
/// A batch spreads a greedy search, so it gains one state only for so many states that the search has met.
pub const GREEDY_STATES_PER_BATCH_ITEM: usize = 8192;
/// A greedy search takes all but one in so many of its batches from the novel states, while there are any.
pub const NOVELTY_TURNS: u64 = 5;
/// The states of each restart of a greedy search.
pub const RESTART_STATES: u64 = 1 << 15;
/// The restarts together get this many times the work of the one long greedy search.
pub const RESTART_SHARE: u64 = 2;
/// The coarse test of novelty divides the start's guess into so many bands.
pub const NOVELTY_BANDS: i128 = 16;
/// The states in each layer of the first beam.
pub const FIRST_BEAM_WIDTH: usize = 1 << 12;
/// The most states in each layer of a beam that only tries to shorten a solution.
pub const MAX_BEAM_WIDTH: usize = 1 << 22;
/// The layers that a beam may go on for without seeming any nearer to a goal.
pub const BEAM_STALL_LAYERS: usize = 12;
/// The most entries in each of the pattern databases that guide a beam.
pub const BEAM_PATTERN_ENTRIES: f64 = 400_000.0;
/// How many of those databases each token is in.
pub const BEAM_PATTERN_OVERLAP: usize = 4;

/// The work that each search for any solution may do.
#[derive(Clone, Copy, Debug)]
pub struct AnyBudgets {
    /// For the portfolio that looks for a best solution.
    pub exact: u64,
    /// For greedy search by the guide, while beam search waits for its turn.
    pub guided: u64,
    pub beam: u64,
    /// For improving on a solution.
    pub improving: u64,
    /// For shortening a solution of a group, if there is no time limit.
    pub shortening: u64,
    /// For a lower bound.
    pub bounding: u64,
}

impl Default for AnyBudgets {
    fn default() -> Self {
        Self {
            exact: 1 << 23,
            guided: 1 << 26,
            beam: 1 << 32,
            improving: 1 << 26,
            shortening: 1 << 28,
            bounding: 1 << 21,
        }
    }
}

impl AnyBudgets {
    /// The budgets for states of so many words. A wider state takes longer to make, and as a rule has more moves and a
    /// longer guide too, so these budgets fall with the cube of the width.
    pub fn for_width(self, words: usize) -> Self {
        let less = |work: u64| (work / (words as u64).pow(3)).max(work.min(256 * WORK_PER_STATE));
        Self {
            exact: less(self.exact),
            improving: less(self.improving),
            bounding: less(self.bounding),
            ..self
        }
    }
}

// Algebra. Set on the twisty puzzles and Lights Out of `benches/algebra.py`.

/// The bits that a state must have for algebra to be tried before any search.
pub const ALGEBRA_STATE_BITS: u32 = 16;
/// The work that algebra may do at once, where every move seems to be always available.
pub const ALGEBRA_CREDIT: u64 = 1 << 21;
/// The work that elimination may do at once, where the moves are known to commute.
pub const COMMUTING_CREDIT: u64 = 1 << 23;
/// The most work that the search of a null space may do beyond its budget, if that is sure to finish it.
pub const NULL_SPACE_CREDIT: u64 = 1 << 29;
/// The work that may go on counting the states at each depth by algebra.
pub const ALGEBRAIC_CENSUS_WORK: u64 = 1 << 20;
/// Beside a plain search, algebra gets one part in so many of the work: where moves seem always available or the
/// state has a permutation, and elsewhere.
pub const UNGUARDED_ALGEBRA_SHARE: u64 = 8;
pub const GUARDED_ALGEBRA_SHARE: u64 = 64;
/// The most work that goes on any one algebraic method.
pub const MAX_ALGEBRA_WORK: u64 = 1 << 32;
/// The work of finding out whether a case is a group, before the other searches for any solution.
pub const GROUP_TEST_WORK: u64 = 1 << 25;
/// In a group, algebra is sure of a solution. The searches that may find a shorter one then get only this much work
/// each.
pub const WORK_BEFORE_ALGEBRA: u64 = 1 << 24;
/// But beam search gets its full budget in a group whose positions seem no more than so many moves apart, and in a
/// sliding puzzle whose positions take no more than so many bits to number.
pub const BEAM_GROUP_DEPTH: f64 = 25.0;
pub const BEAM_SLIDING_BITS: u64 = 170;
/// The work of placing the pieces of a sliding puzzle one by one.
pub const PEELING_WORK: u64 = 1 << 28;
/// The commutators and powers that are tried in the search for 3-cycles.
pub const COMMUTATOR_TRIALS: usize = 1 << 17;
/// The most words that the search for a short word follows at a time.
pub const MAX_WORD_SEARCH_WIDTH: usize = 1 << 12;
/// For each of those words: the states in each layer of the beam for a skeleton, and the tries of Minkwitz's table.
pub const SKELETON_STATES_PER_WORD: usize = 64;
pub const WORD_TABLE_PREFIXES_PER_WORD: usize = 256;
/// With a time limit, the work for shortening a solution of a group is this much for each second.
pub const SHORTENING_WORK_PER_SECOND: f64 = 3e7;

// Machine code. Set on the shipped puzzles.

/// The evaluator's steps that take as long as compiling one instruction.
pub const STEPS_PER_INSTRUCTION: u64 = 500;
/// The evaluator's steps that take as long as one step of translating to the IR.
pub const STEPS_PER_TRANSLATION_STEP: u64 = 6;
/// A function that takes more steps than this to translate stays with the evaluator.
pub const MAX_TRANSLATION_STEPS: u64 = 3_000_000;
/// So does a function of more instructions than this.
pub const MAX_INSTRUCTIONS: usize = 150_000;
/// A sweep repeats the index for each move, so it is made only for so many moves.
pub const MAX_SWEPT_MOVES: usize = 32;
/// The operations of shared code that take about as long as one step of the evaluator.
pub const OPERATIONS_PER_STEP: usize = 128;

// Games. Set on `benches/games.py`.

/// While all positions are being tabulated, alpha-beta search gets one part in so many of the work.
pub const ALPHA_BETA_SHARE: u64 = 32;
/// Past this many positions, alpha-beta search gets the larger share.
pub const MANY_POSITIONS: u64 = 1 << 25;
/// The slots of a transposition table, before it has grown.
pub const FIRST_TRANSPOSITION_SLOTS: usize = 1 << 12;
/// The slots in the table of a positional game's solver: for each node of its longest search, and at most.
pub const PLACEMENT_SLOTS_PER_NODE: u64 = 4;
pub const MAX_PLACEMENT_SLOTS: usize = 1 << 26;
/// Threads share out the moves of positions that are fewer than this many moves from the root.
pub const SHARED_GAME_DEPTH: usize = 16;
/// Alpha-beta search gives up on a line of more moves than this.
pub const LONGEST_GAME_LINE: usize = 2000;

// Chance. Set on `pig` and on random walks.

/// The sweeps that a component with cycles gets before elimination is tried.
pub const FIRST_SWEEPS: u64 = 256;
/// The Krylov method gets this many times the work of the sweeps, as it gains much more from each step.
pub const KRYLOV_SHARE: u64 = 32;
/// The outcomes that sweeps may go through in one component, for each pair of its nodes and in all. After that it is
/// solved in fractions.
pub const SWEPT_OUTCOMES_PER_NODE_PAIR: u64 = 1 << 10;
pub const MAX_SWEPT_OUTCOMES: u64 = 1 << 36;
/// The work that may go on an exact fraction that is not needed, which takes a part of a second.
pub const EXACT_WORK: u64 = 1 << 26;
/// The same where there are no cycles, and no more than [`FEW_POSITIONS`].
pub const EXACT_WORK_WITHOUT_CYCLES: u64 = 1 << 35;
pub const FEW_POSITIONS: usize = 20_000;
/// With more positions than this, no exact fraction is tried for unless it is needed.
pub const MAX_EXACT_POSITIONS: usize = 200_000;
/// Once a search is stopped, bounds on its value come from at most so many outcomes nearest to the start. Sweeps go through
/// at most so many outcomes in all, which takes some tens of milliseconds.
pub const PARTIAL_OUTCOMES: usize = 1 << 19;
pub const PARTIAL_SWEPT_OUTCOMES: usize = 1 << 23;
