//! The loop over a batch of states, and the steps inside it.
//!
//! Whether a move is available is as good as random, and a wrong guess costs the processor as much as dozens
//! of instructions. So a cheap move has no branch: its successor is always written, and kept only if it is real.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, Function, InstBuilder, MemFlagsData, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};

use super::Yield;
use super::expression::Expressions;
use super::kernel::{Data, Frame};
use super::sweep::Sweeper;
use crate::ir::{Carried, Id, Instruction, Op, Program};
use crate::ranking::Ranking;

/// The rest of a move is jumped over if it has more nodes than this.
const WORTH_A_BRANCH: usize = 24;
/// The turns of loops after which a kernel returns, so that limits are polled.
const FUEL: i64 = 1 << 24;

struct Generator<'a> {
    code: Expressions<'a>,
    width: usize,
    yields: Yield,
    sweeper: Option<Sweeper<'a>>,
    /// Where the successors go, or this state's answer.
    words: Value,
    /// How many successors there are, but for `certain` more that have not been added in yet.
    len: Variable,
    certain: i64,
    fuel: Variable,
    /// The ways out, which leave the current state undone.
    give_up: Block,
    full: Block,
    /// How many successors a state makes outside its loops, at most.
    reserve: usize,
}

/// Builds a function that takes a [`Frame`], and gives the data that it must find there.
pub fn generate(
    function: &mut Function,
    config: TargetFrontendConfig,
    program: &Program,
    width: usize,
    yields: Yield,
    sweep: Option<&Ranking>,
) -> Data {
    function.signature.params.push(AbiParam::new(I64));
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(function, &mut context);
    let [entry, body, full, exit] = [(); 4].map(|()| b.create_block());
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let frame = b.block_params(entry)[0];
    let field = |b: &mut FunctionBuilder, offset: usize| {
        b.ins().load(I64, MemFlagsData::trusted(), frame, offset as i32)
    };
    let [done, len, fuel] = [(); 3].map(|()| b.declare_var(I64));
    let [states, count, words, tables, first] = [
        offset_of!(Frame, states),
        offset_of!(Frame, count),
        offset_of!(Frame, words),
        offset_of!(Frame, tables),
        offset_of!(Frame, len),
    ]
    .map(|offset| field(&mut b, offset));
    for (variable, value) in [(done, b.ins().iconst(I64, 0)), (len, first), (fuel, b.ins().iconst(I64, FUEL))]
    {
        b.def_var(variable, value);
    }
    let mut code = Expressions::new(b, &program.graph, config.default_call_conv, frame, tables);
    let sweeper = sweep.map(|index| Sweeper::new(&mut code, index, width));
    code.b.ins().brif(count, body, &[], exit, &[]);

    code.b.switch_to_block(body);
    let index = code.b.use_var(done);
    code.state = code.element(states, index, 8 * width);
    let words = if let Yield::Answer(size) = yields { code.element(words, index, 8 * size) } else { words };
    let mut generator = Generator {
        sweeper,
        code,

        width,
        yields,
        words,
        len,
        certain: 0,
        fuel,
        give_up: exit,
        full,
        reserve: 0,
    };
    generator.state(&program.steps, index);
    let mut code = generator.code;
    let count = sweeper.map_or(count, |sweeper| {
        let queued = sweeper.commit(&mut code, frame);
        code.b.ins().umin(count, queued)
    });

    let b = &mut code.b;
    let next = b.ins().iadd_imm_s(index, 1);
    b.def_var(done, next);
    let has_more = b.ins().icmp(IntCC::UnsignedLessThan, next, count);
    b.ins().brif(has_more, body, &[], exit, &[]);

    b.switch_to_block(full);
    let one = b.ins().iconst(I64, 1);
    b.ins().store(MemFlagsData::trusted(), one, frame, offset_of!(Frame, reached.is_full) as i32);
    b.ins().jump(exit, &[]);
    b.switch_to_block(exit);
    sweeper.into_iter().for_each(|sweeper| sweeper.roll_back(&mut code));
    let Expressions { mut b, data, .. } = code;
    let reached = b.use_var(done);
    b.ins().store(MemFlagsData::trusted(), reached, frame, offset_of!(Frame, reached.states) as i32);
    b.ins().return_(&[]);
    [full, exit].into_iter().for_each(|block| b.set_cold_block(block));
    b.seal_all_blocks();
    b.finalize(config);
    data
}

/// How many successors the steps can make without going round a loop.
fn emits(steps: &[Instruction]) -> usize {
    let count = |step: &Instruction| match step {
        Instruction::Emit(..) => 1,
        Instruction::Block(body) => emits(body),
        _ => 0,
    };
    steps.iter().map(count).sum()
}

fn counts(steps: &[Instruction]) -> bool {
    !steps.iter().any(|step| matches!(step, Instruction::Emit(..)))
}

impl Generator<'_> {
    fn state(&mut self, steps: &[Instruction], index: Value) {
        match self.yields {
            Yield::Answer(size) if counts(steps) => {
                let zero = self.code.b.ins().iconst(I64, 0);
                self.store(self.words, 0, std::iter::repeat_n(zero, size));
            }
            Yield::Answer(_) => {}
            Yield::Successors { .. } => self.make_room(steps),
        }
        self.steps(steps, None);
        if let Yield::Successors { .. } = self.yields {
            let (ends, len) = (self.code.field(offset_of!(Frame, ends)), self.settle_len());
            let end = self.code.element(ends, index, size_of::<u32>());
            self.code.b.ins().istore32(MemFlagsData::trusted(), len, end, 0);
        }
    }

    /// Leaves unless there is room for what these steps make, and for all that the enclosing ones still may.
    fn make_room(&mut self, steps: &[Instruction]) {
        self.reserve += emits(steps);
        let (capacity, len) = (self.code.field(offset_of!(Frame, capacity)), self.settle_len());
        let needed = self.code.b.ins().iadd_imm_s(len, self.reserve as i64);
        let is_short = self.code.b.ins().icmp(IntCC::UnsignedGreaterThan, needed, capacity);
        self.leave_if(is_short, self.full);
    }

    fn leave_if(&mut self, condition: Value, target: Block) {
        let next = self.code.b.create_block();
        self.code.b.ins().brif(condition, target, &[], next, &[]);
        self.code.b.switch_to_block(next);
    }

    fn store(&mut self, address: Value, first: usize, words: impl IntoIterator<Item = Value>) {
        for (word, offset) in words.into_iter().zip((8 * first as i32..).step_by(8)) {
            self.code.b.ins().store(MemFlagsData::trusted(), word, address, offset);
        }
    }

    /// `alive` is what has been required and not branched on.
    fn steps(&mut self, steps: &[Instruction], mut alive: Option<Value>) {
        // Where a branch leads, and how much had been computed before it.
        let mut skip = None;
        for (at, step) in steps.iter().enumerate() {
            match step {
                Instruction::Require(condition) => alive = Some(self.both(alive, *condition)),
                Instruction::GiveUp(condition) => self.give_up_if(*condition, alive),
                Instruction::Count(slot, amount) => {
                    let (amount, offset) = (self.both(alive, *amount), 8 * *slot as i32);
                    let before = self.code.b.ins().load(I64, MemFlagsData::trusted(), self.words, offset);
                    let after = self.code.b.ins().iadd(before, amount);
                    self.code.b.ins().store(MemFlagsData::trusted(), after, self.words, offset);
                }
                Instruction::Emit(words, cost) => self.emit(words, *cost, alive),
                Instruction::Block(body) => self.steps(body, alive),
                Instruction::Loop { counter, count, body } => self.repeat(*counter, *count, body, alive),
                Instruction::While { carried, body, again } => {
                    alive = self.turns(carried, body, *again, alive)
                }
                Instruction::Compute(id) => _ = self.code.value(*id),
            }
            let may_refuse = matches!(step, Instruction::Require(_) | Instruction::While { .. });
            if let Some(condition) = alive.filter(|_| may_refuse && self.is_dear(&steps[at + 1..])) {
                self.settle_len();
                let (target, _) = *skip.get_or_insert_with(|| (self.code.b.create_block(), self.code.mark()));
                let next = self.code.b.create_block();
                self.code.b.ins().brif(condition, next, &[], target, &[]);
                self.code.b.switch_to_block(next);
                alive = None;
            }
        }
        if let Some((target, mark)) = skip {
            self.settle_len();
            self.code.forget(mark);
            self.code.b.ins().jump(target, &[]);
            self.code.b.switch_to_block(target);
        }
    }

    fn both(&mut self, alive: Option<Value>, condition: Id) -> Value {
        let condition = self.code.value(condition);
        alive.map_or(condition, |alive| self.code.b.ins().band(alive, condition))
    }

    fn give_up_if(&mut self, condition: Id, alive: Option<Value>) {
        let fails = self.both(alive, condition);
        self.leave_if(fails, self.give_up);
    }

    /// Takes so many turns from the fuel, and gives up if there is not enough.
    fn burn(&mut self, turns: Value) {
        let b = &mut self.code.b;
        let fuel = b.use_var(self.fuel);
        let (left, is_spent) = (b.ins().isub(fuel, turns), b.ins().icmp(IntCC::SignedLessThan, fuel, turns));
        b.def_var(self.fuel, left);
        self.leave_if(is_spent, self.give_up);
    }

    /// A `While`. Its body has no branch that comes back, so all that it computes can be used after it. It gives what
    /// has been required by then.
    fn turns(
        &mut self,
        carried: &[Carried],
        body: &[Instruction],
        again: Id,
        mut alive: Option<Value>,
    ) -> Option<Value> {
        let firsts: Vec<_> = carried.iter().map(|carried| self.code.value(carried.first).into()).collect();
        let (turn, after) = (self.code.b.create_block(), self.code.b.create_block());
        self.code.b.ins().jump(turn, &firsts);
        self.code.b.switch_to_block(turn);
        for carried in carried {
            let value = self.code.b.append_block_param(turn, I64);
            self.code.define(carried.unknown, value);
        }
        let one = self.code.b.ins().iconst(I64, 1);
        self.burn(one);
        for step in body {
            match step {
                Instruction::Require(condition) => alive = Some(self.both(alive, *condition)),
                Instruction::GiveUp(condition) => self.give_up_if(*condition, alive),
                Instruction::While { carried, body, again } => {
                    alive = self.turns(carried, body, *again, alive)
                }
                _ => unreachable!("statements make no other steps"),
            }
        }
        let nexts: Vec<_> = carried.iter().map(|carried| self.code.value(carried.next).into()).collect();
        let again = self.both(alive, again);
        self.code.b.ins().brif(again, turn, &nexts, after, &[]);
        self.code.b.switch_to_block(after);
        alive
    }

    fn is_dear(&self, steps: &[Instruction]) -> bool {
        let mut roots = Vec::new();
        for step in steps {
            match step {
                Instruction::Require(id) | Instruction::GiveUp(id) | Instruction::Count(_, id) => {
                    roots.push(*id)
                }
                Instruction::Emit(words, cost) => roots.extend(words.iter().chain([cost])),
                _ => return true,
            }
        }
        roots.len() > WORTH_A_BRANCH || self.code.needs_more_than(&roots, WORTH_A_BRANCH)
    }

    fn emit(&mut self, words: &[Id], cost: Id, alive: Option<Value>) {
        let graph = self.code.graph;
        let is_shifted_word = |(at, &word): (usize, &Id)| {
            matches!(graph.op(word), Op::Sum(terms, added) if *added != 0
                && matches!(terms[..], [(old, 1)] if matches!(*graph.op(old), Op::Word(index) if graph.known(index) == Some(at as i64))))
        };
        let may_stay = !words.iter().enumerate().any(is_shifted_word);
        let words: Vec<_> = words.iter().map(|&word| self.code.value(word)).collect();
        let Yield::Successors { has_costs } = self.yields else { return self.store(self.words, 0, words) };
        let (len, certain) = (self.code.b.use_var(self.len), self.certain as usize);
        if let Some(sweeper) = self.sweeper {
            let place = self.code.b.ins().iadd_imm_s(len, self.certain);
            sweeper.admit(&mut self.code, &words, place, alive, may_stay);
        } else {
            let address = self.code.element(self.words, len, 8 * self.width);
            self.store(address, certain * self.width, words);
        }
        if has_costs {
            let (cost, costs) = (self.code.value(cost), self.code.field(offset_of!(Frame, costs)));
            let address = self.code.element(costs, len, 8);
            self.store(address, certain, [cost]);
        }
        match alive {
            Some(alive) => {
                let len = self.code.b.ins().iadd(len, alive);
                self.code.b.def_var(self.len, len);
            }
            None => self.certain += 1,
        }
    }

    /// The number of successors, brought up to date, as it must be wherever ways part or meet.
    fn settle_len(&mut self) -> Value {
        let mut len = self.code.b.use_var(self.len);
        if self.certain > 0 {
            len = self.code.b.ins().iadd_imm_s(len, std::mem::take(&mut self.certain));
            self.code.b.def_var(self.len, len);
        }
        len
    }

    fn repeat(&mut self, counter: Id, count: Id, body: &[Instruction], alive: Option<Value>) {
        self.settle_len();
        let count = self.code.value(count);
        let count = alive.map_or(count, |alive| self.code.b.ins().imul(count, alive));
        self.burn(count);

        let b = &mut self.code.b;
        let (turn, after, zero) = (b.create_block(), b.create_block(), b.ins().iconst(I64, 0));
        let done = b.append_block_param(turn, I64);
        b.ins().brif(count, turn, &[zero.into()], after, &[]);
        b.switch_to_block(turn);
        let (mark, reserve) = (self.code.mark(), self.reserve);
        self.code.define(counter, done);
        if let Yield::Successors { .. } = self.yields {
            self.make_room(body);
        }
        self.steps(body, None);
        self.settle_len();
        self.code.forget(mark);
        self.reserve = reserve;

        let b = &mut self.code.b;
        let next = b.ins().iadd_imm_s(done, 1);
        let has_more = b.ins().icmp(IntCC::SignedLessThan, next, count);
        b.ins().brif(has_more, turn, &[next.into()], after, &[]);
        b.switch_to_block(after);
    }
}
