//! Generated code, its memory, and the only calls into it.
#![allow(unsafe_code)]

use std::sync::{Arc, Mutex, PoisonError};

use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::scratch::Scratch;
use super::{Frontier, Reached, Sink, Yield, codegen};
use crate::base::limits::{Limits, Run};
use crate::ir::Program;
use crate::ranking::Ranking;

/// About the most memory that Cranelift needs for each instruction that it is given.
const BYTES_PER_INSTRUCTION: usize = 1 << 10;
/// So many instructions are compiled within a few hundredths of a second.
const FEW_INSTRUCTIONS: usize = 10_000;

/// What generated code is given. It reads `count` states, and writes to the buffers within `capacity`.
#[derive(Default)]
#[repr(C)]
pub struct Frame {
    pub states: *const u64,
    pub count: usize,
    pub words: *mut u64,
    pub costs: *mut i64,
    pub ends: *mut u32,
    pub len: usize,
    pub capacity: usize,
    pub tables: *const u64,
    pub parameters: *const i64,
    /// This call's copy of the scratch memory, and the address of its words.
    pub scratch: *mut Scratch,
    pub scratch_words: *mut i64,
    pub reached: Reached,
    /// Only for a sweep: how many `states` there are so far, where the next new one's place goes, and the bitmap.
    pub queued: usize,
    pub places: *mut u32,
    pub bitmap: *mut u64,
}

#[derive(Clone)]
pub struct Kernel {
    code: Arc<Code>,
    width: usize,
    yields: Yield,
    /// For a sweep, the bits that it may use in the bitmap.
    sweeps: Option<u64>,
    parameters: Vec<i64>,
}

/// What generated code must be given besides its states.
#[derive(Default)]
pub struct Data {
    pub tables: Vec<u64>,
    pub scratch: Scratch,
}

/// What generated code calls for a flood.
pub unsafe extern "C" fn flood(frame: *mut Frame, number: usize, from: usize) {
    // SAFETY: the code passes on the frame that it was given, whose scratch memory lives as long as the call. It reads
    // the address of the words anew for each use.
    unsafe {
        let scratch = &mut *(*frame).scratch;
        scratch.flood(number, from);
        (*frame).scratch_words = scratch.words.as_mut_ptr();
    }
}

struct Code {
    data: Data,
    entry: unsafe extern "C" fn(*mut Frame),
    _memory: Memory,
}

/// A module's code is not freed unless that is asked for, which matters when there are many cases.
struct Memory(Mutex<Option<JITModule>>);

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            // SAFETY: the one pointer into this memory belongs to the code that is being dropped.
            unsafe { module.free_memory() }
        }
    }
}

/// This processor. The IR is optimised already, so Cranelift's own passes repay the wait only in a sweep.
fn isa(is_sweep: bool) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    let verifies = if cfg!(test) { "true" } else { "false" };
    for (flag, value) in [
        ("opt_level", if is_sweep { "speed" } else { "none" }),
        ("enable_verifier", verifies),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(flag, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

impl Code {
    /// Compiles the function that [`codegen::generate`] has left in `context`.
    fn new(mut module: JITModule, mut context: Context, data: Data) -> Result<Self, String> {
        let mut define = || {
            let function = module.declare_anonymous_function(&context.func.signature)?;
            module.define_function(function, &mut context)?;
            module.finalize_definitions()?;
            Ok::<_, Box<dyn std::error::Error>>(module.get_finalized_function(function))
        };
        let code = define().map_err(|error| error.to_string());
        let _memory = Memory(Mutex::new(Some(module)));
        // SAFETY: `generate` gives the function this signature, in the platform's calling convention.
        let entry = unsafe { std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut Frame)>(code?) };
        Ok(Self { data, entry, _memory })
    }
}

impl Kernel {
    /// The program is for states of `width` words. With an index, the kernel is a sweep. The inner error says why
    /// machine code cannot be made.
    pub fn compile(
        program: &Program,
        width: usize,
        yields: Yield,
        index: Option<&Ranking>,
        limits: &Limits,
    ) -> Run<Result<Self, String>> {
        let module = match isa(index.is_some()) {
            Ok(isa) => JITModule::new(JITBuilder::with_isa(isa, default_libcall_names())),
            Err(cause) => return Ok(Err(cause)),
        };
        let mut context = module.make_context();
        let data =
            codegen::generate(&mut context.func, module.target_config(), program, width, yields, index);
        let instructions = context.func.dfg.num_insts();
        limits.claim(instructions * BYTES_PER_INSTRUCTION)?;
        let compile = move || Code::new(module, context, data);
        let code = if instructions <= FEW_INSTRUCTIONS { compile() } else { limits.wait_for(compile)? };
        let sweeps = index.map(|index| index.size);
        Ok(code.map(|code| Self { code: Arc::new(code), width, yields, sweeps, parameters: Vec::new() }))
    }

    /// The same code, for the case that the program's [`Signature`](crate::ir::Signature) has given these for. The
    /// code of a family must not be run without them.
    pub fn with_parameters(&self, parameters: Vec<i64>) -> Self {
        Self { parameters, ..self.clone() }
    }

    /// Appends the successors of `count` states, or of as many as it can.
    #[inline]
    pub fn expand(&self, states: &[u64], count: usize, sink: Sink) -> Reached {
        assert!(self.sweeps.is_none());
        self.call(self.frame_for(sink, states[..count * self.width].as_ptr(), count)).reached
    }

    /// The same for up to `most` states from a queue, which each successor that is new joins.
    pub fn sweep(&self, frontier: Frontier, most: usize, sink: Sink) -> Reached {
        let (Frontier { queue, head, places, visited }, room) = (frontier, sink.capacity);
        assert!(self.sweeps.is_some_and(|bits| bits.div_ceil(64) <= visited.len() as u64));
        let queued = queue[head..].len() / self.width;
        assert_eq!(head + queued * self.width, queue.len());
        queue.reserve(room * self.width);
        places.reserve(room);
        let frame = self.call(Frame {
            queued,
            places: places.spare_capacity_mut().as_mut_ptr().cast(),
            bitmap: visited.as_mut_ptr().cast(),
            ..self.frame_for(sink, queue.as_mut_ptr().wrapping_add(head), if queued == 0 { 0 } else { most })
        });
        let new = frame.queued - queued;
        // SAFETY: the code has written a state and a place for each new successor, and had room for them all.
        unsafe {
            queue.set_len(queue.len() + new * self.width);
            places.set_len(places.len() + new);
        }
        frame.reached
    }

    /// Writes the answers for `count` states, and says for how many it could.
    #[inline]
    pub fn answer(&self, states: &[u64], count: usize, answers: &mut [u64]) -> usize {
        assert!(matches!(self.yields, Yield::Answer(size) if count * size <= answers.len()));
        let frame = self.frame(states[..count * self.width].as_ptr(), count);
        self.call(Frame { words: answers.as_mut_ptr(), ..frame }).reached.states
    }

    #[inline]
    fn frame_for(&self, sink: Sink, states: *const u64, count: usize) -> Frame {
        let Sink { capacity, len, .. } = sink;
        assert!(len <= capacity && count <= sink.ends.len());
        assert!(
            matches!(self.yields, Yield::Successors { has_costs } if !has_costs || capacity <= sink.costs.len())
        );
        let words = sink.words[..capacity * self.width].as_mut_ptr();
        let (costs, ends) = (sink.costs.as_mut_ptr(), sink.ends.as_mut_ptr());
        Frame { words, costs, ends, len, capacity, ..self.frame(states, count) }
    }

    #[inline]
    fn frame(&self, states: *const u64, count: usize) -> Frame {
        let (tables, parameters) = (self.code.data.tables.as_ptr(), self.parameters.as_ptr());
        Frame { states, count, tables, parameters, ..Frame::default() }
    }

    #[inline]
    fn call(&self, mut frame: Frame) -> Frame {
        let blank = &self.code.data.scratch;
        let mut scratch = (!blank.words.is_empty()).then(|| blank.clone());
        if let Some(scratch) = &mut scratch {
            (frame.scratch_words, frame.scratch) = (scratch.words.as_mut_ptr(), scratch);
        }
        // SAFETY: the callers have checked the buffers against what the code reads and writes. Every index
        // into a table or a state is in range for states inside their types. Moves make no others,
        // and a state from outside a search has passed `Instance::check_state`. Parameters are as many, and
        // inside the intervals, that their signature says.
        unsafe { (self.code.entry)(&raw mut frame) };
        frame
    }
}
