//! A sweep's moves: each successor that is new joins the queue that the kernel is reading.
//!
//! A deep search may have a state or two in each layer, and calling a kernel costs more than expanding those. A
//! sweep goes from layer to layer without returning. Such searches are regular, so each move has its own test of the
//! bitmap, and the processor predicts its branches well.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, TrapCode, Value};
use cranelift_frontend::Variable;

use super::expression::Expressions;
use super::kernel::Frame;
use crate::ranking::Ranking;

#[derive(Clone, Copy)]
pub struct Sweeper<'a> {
    index: &'a Ranking,
    width: usize,
    queue: Value,
    bitmap: Value,
    /// The states in the queue, and the address for the next new state's place. The frame gets both once a state is
    /// done.
    queued: Variable,
    places: Variable,
}

impl<'a> Sweeper<'a> {
    /// Reads the frame. This must come before the loop over the states.
    pub fn new(code: &mut Expressions, index: &'a Ranking, width: usize) -> Self {
        let [queue, bitmap] =
            [offset_of!(Frame, states), offset_of!(Frame, bitmap)].map(|offset| code.field(offset));
        let [queued, places] = [offset_of!(Frame, queued), offset_of!(Frame, places)].map(|offset| {
            let (variable, value) = (code.b.declare_var(I64), code.field(offset));
            code.b.def_var(variable, value);
            variable
        });
        Self { index, width, queue, bitmap, queued, places }
    }

    /// Queues a successor if its move is `alive` and it is new. `place` is its position among the successors, and
    /// `may_stay` says whether it can equal its parent.
    pub fn admit(
        self,
        code: &mut Expressions<'a>,
        words: &[Value],
        place: Value,
        alive: Option<Value>,
        may_stay: bool,
    ) {
        let (flags, after) = (MemFlagsData::trusted(), code.b.create_block());
        alive.into_iter().for_each(|alive| go_on_if(code, alive, after));
        // A move that changes nothing is common, and needs no index.
        if may_stay {
            let mut changes = code.b.ins().iconst(I64, 0);
            for (&new, offset) in words.iter().zip((0..).step_by(8)) {
                let old = code.b.ins().load(I64, flags, code.state, offset);
                let change = code.b.ins().bxor(old, new);
                changes = code.b.ins().bor(changes, change);
            }
            go_on_if(code, changes, after);
        }

        let queued = code.b.use_var(self.queued);
        let tail = code.element(self.queue, queued, 8 * self.width);
        words
            .iter()
            .zip((0..).step_by(8))
            .for_each(|(&word, offset)| _ = code.b.ins().store(flags, word, tail, offset));
        let (address, bit) = self.bit_of(code, tail);
        let word = code.b.ins().load(I64, flags, address, 0);
        let is_new = code.b.ins().band_not(bit, word);
        go_on_if(code, is_new, after);

        let b = &mut code.b;
        let (marked, places) = (b.ins().bor(word, bit), b.use_var(self.places));
        b.ins().store(flags, marked, address, 0);
        b.ins().istore32(flags, place, places, 0);
        for (variable, value, step) in
            [(self.queued, queued, 1), (self.places, places, size_of::<u32>() as i64)]
        {
            let next = b.ins().iadd_imm_s(value, step);
            b.def_var(variable, next);
        }
        b.ins().jump(after, &[]);
        b.switch_to_block(after);
    }

    /// Makes the successors of the current state final, and gives the number of states that the queue then has.
    pub fn commit(self, code: &mut Expressions, frame: Value) -> Value {
        for (variable, offset) in
            [(self.queued, offset_of!(Frame, queued)), (self.places, offset_of!(Frame, places))]
        {
            let value = code.b.use_var(variable);
            code.b.ins().store(MemFlagsData::trusted(), value, frame, offset as i32);
        }
        code.b.use_var(self.queued)
    }

    /// Clears the bits of the successors that are not final, as the kernel is leaving in the middle of a state.
    pub fn roll_back(self, code: &mut Expressions<'a>) {
        let (flags, [again, done]) = (MemFlagsData::trusted(), [(); 2].map(|()| code.b.create_block()));
        code.b.ins().jump(again, &[]);
        code.b.switch_to_block(again);
        let (kept, queued) = (code.field(offset_of!(Frame, queued)), code.b.use_var(self.queued));
        let has_more = code.b.ins().icmp(IntCC::UnsignedLessThan, kept, queued);
        go_on_if(code, has_more, done);
        let last = code.b.ins().iadd_imm_s(queued, -1);
        code.b.def_var(self.queued, last);
        let state = code.element(self.queue, last, 8 * self.width);
        let (address, bit) = self.bit_of(code, state);
        let word = code.b.ins().load(I64, flags, address, 0);
        let cleared = code.b.ins().band_not(word, bit);
        code.b.ins().store(flags, cleared, address, 0);
        code.b.ins().jump(again, &[]);
        code.b.switch_to_block(done);
    }

    /// For the state at an address: the address of its word in the bitmap, and the mask of its bit.
    fn bit_of(self, code: &mut Expressions<'a>, state: Value) -> (Value, Value) {
        let number = code.answer_at(state, &self.index.program);
        let b = &mut code.b;
        let is_stray = b.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, number, self.index.size as i64);
        b.ins().trapnz(is_stray, TrapCode::HEAP_OUT_OF_BOUNDS);
        let (word, one) = (b.ins().ushr_imm_u(number, 6), b.ins().iconst(I64, 1));
        let bit = b.ins().ishl(one, number);
        (code.element(self.bitmap, word, 8), bit)
    }
}

fn go_on_if(code: &mut Expressions, condition: Value, otherwise: Block) {
    let next = code.b.create_block();
    code.b.ins().brif(condition, next, &[], otherwise, &[]);
    code.b.switch_to_block(next);
}
