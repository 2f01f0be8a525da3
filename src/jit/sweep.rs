//! The end of a sweep's turn: a state's successors that are new join the queue that the kernel is reading.
//!
//! A deep search may have a state or two in each layer, and calling a kernel costs more than expanding those. A
//! sweep goes from layer to layer without returning. Such searches are regular, so here branches are cheap.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, TrapCode, Value};

use super::codegen::Generator;
use super::kernel::Frame;
use crate::ranking::Ranking;

impl<'a> Generator<'a> {
    /// Deals with the successors `first..end`, and gives the number of states that the queue then has.
    pub(super) fn admit(&mut self, index: &'a Ranking, first: Value, end: Value) -> Value {
        let (b, flags) = (&mut self.code.b, MemFlagsData::trusted());
        let [compare, test, enqueue, next, after] = [(); 5].map(|()| b.create_block());
        let place = b.append_block_param(compare, I64);
        let has_any = b.ins().icmp(IntCC::UnsignedLessThan, first, end);
        b.ins().brif(has_any, compare, &[first.into()], after, &[]);

        // A move that changes nothing is common, and needs no index.
        b.switch_to_block(compare);
        let successor = self.code.element(self.words, place, 8 * self.width);
        self.branch_on_change(successor, test, next);

        self.code.b.switch_to_block(test);
        let number = self.code.answer_at(successor, &index.program);
        let (bitmap, b) = (self.code.field(offset_of!(Frame, bitmap)), &mut self.code.b);
        let is_stray = b.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, number, index.size as i64);
        b.ins().trapnz(is_stray, TrapCode::HEAP_OUT_OF_BOUNDS);
        let word = b.ins().ushr_imm_u(number, 6);
        let (address, b) = (self.code.element(bitmap, word, 8), &mut self.code.b);
        let (word, one) = (b.ins().load(I64, flags, address, 0), b.ins().iconst(I64, 1));
        let shifted = b.ins().ushr(word, number);
        let is_visited = b.ins().band(shifted, one);
        b.ins().brif(is_visited, next, &[], enqueue, &[]);

        b.switch_to_block(enqueue);
        let bit = b.ins().ishl(one, number);
        let marked = b.ins().bor(word, bit);
        b.ins().store(flags, marked, address, 0);
        self.enqueue(successor, place);
        let b = &mut self.code.b;
        b.ins().jump(next, &[]);

        b.switch_to_block(next);
        let place = b.ins().iadd_imm_s(place, 1);
        let has_more = b.ins().icmp(IntCC::UnsignedLessThan, place, end);
        b.ins().brif(has_more, compare, &[place.into()], after, &[]);
        b.switch_to_block(after);
        self.code.field(offset_of!(Frame, queued))
    }

    fn branch_on_change(&mut self, successor: Value, changed: Block, unchanged: Block) {
        let (b, states) = (&mut self.code.b, [successor, self.code.state]);
        for offset in (0..8 * self.width as i32).step_by(8) {
            let [new, old] = states.map(|state| b.ins().load(I64, MemFlagsData::trusted(), state, offset));
            let (differs, same) = (b.ins().icmp(IntCC::NotEqual, new, old), b.create_block());
            b.ins().brif(differs, changed, &[], same, &[]);
            b.switch_to_block(same);
        }
        b.ins().jump(unchanged, &[]);
    }

    fn enqueue(&mut self, successor: Value, place: Value) {
        let flags = MemFlagsData::trusted();
        let [states, queued, places] =
            [offset_of!(Frame, states), offset_of!(Frame, queued), offset_of!(Frame, places)];
        let (queue, len) = (self.code.field(states), self.bump(queued, 1));
        let (tail, b) = (self.code.element(queue, len, 8 * self.width), &mut self.code.b);
        for offset in (0..8 * self.width as i32).step_by(8) {
            let word = b.ins().load(I64, flags, successor, offset);
            b.ins().store(flags, word, tail, offset);
        }
        let slot = self.bump(places, size_of::<u32>());
        self.code.b.ins().istore32(flags, place, slot, 0);
    }

    /// Adds to a field of the frame, and gives its value before.
    fn bump(&mut self, offset: usize, amount: usize) -> Value {
        let before = self.code.field(offset);
        let after = self.code.b.ins().iadd_imm_s(before, amount as i64);
        self.code.b.ins().store(MemFlagsData::trusted(), after, self.frame, offset as i32);
        before
    }
}
