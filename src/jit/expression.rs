//! Nodes as Cranelift instructions. Each is computed where it is first needed, and then remembered.

use std::mem::{offset_of, replace, take};

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::kernel::{self, Data, Frame};
use crate::base::limits::with_stack;
use crate::ir::{Binary, Graph, Id, Instruction, Interval, Op, Program, Unary};
use crate::lang::eval::distances::Terrain;

/// An operation that is left to Rust.
type Routine = extern "C" fn(i64, i64) -> i64;

macro_rules! routine {
    (|$a:pat_param, $b:pat_param| $body:expr) => {{
        extern "C" fn routine($a: i64, $b: i64) -> i64 {
            $body
        }
        routine as Routine
    }};
}

pub struct Expressions<'a> {
    pub b: FunctionBuilder<'a>,
    pub graph: &'a Graph,
    convention: CallConv,
    frame: Value,
    /// The address of the current state.
    pub state: Value,
    values: IndexMap<Id, Value, FxBuildHasher>,
    pub data: Data,
    /// The address of the tables at run time.
    tables_address: Value,
    /// Where each table is, and the bytes in each of its entries.
    placed: FxHashMap<usize, (i32, usize)>,
    /// Where each node that is memory lies in the scratch memory.
    parts: FxHashMap<Id, usize>,
    /// The number that each flood has there.
    floods: FxHashMap<Id, usize>,
}

impl<'a> Expressions<'a> {
    pub fn new(
        b: FunctionBuilder<'a>,
        graph: &'a Graph,
        convention: CallConv,
        frame: Value,
        tables_address: Value,
    ) -> Self {
        let (values, data, placed, parts, floods) = Default::default();
        Self {
            b,
            graph,
            convention,
            frame,
            state: tables_address,
            values,
            data,
            tables_address,
            placed,
            parts,
            floods,
        }
    }

    pub fn mark(&self) -> usize {
        self.values.len()
    }

    /// Forgets what has been computed since a mark, as code that may have been skipped ends.
    pub fn forget(&mut self, mark: usize) {
        self.values.truncate(mark);
    }

    pub fn define(&mut self, id: Id, value: Value) {
        self.values.insert(id, value);
    }

    /// Whether these nodes need more than so many others that have not been computed.
    pub fn needs_more_than(&self, roots: &[Id], most: usize) -> bool {
        let mut needed = 0;
        self.graph.reachable(roots, |id| {
            let is_free = needed > most || self.values.contains_key(&id) || self.graph.known(id).is_some();
            needed += match self.graph.op(id) {
                _ if is_free => 0,
                Op::Flood(..) => most + 1,
                op => op.operands().len().max(2) - 1,
            };
            is_free
        });
        needed > most
    }

    /// The address of an element of an array.
    pub fn element(&mut self, array: Value, index: Value, size: usize) -> Value {
        let offset = self.times(index, size as i64);
        self.b.ins().iadd(array, offset)
    }

    fn times(&mut self, value: Value, factor: i64) -> Value {
        match factor {
            1 => value,
            _ if factor.count_ones() == 1 => {
                self.b.ins().ishl_imm_u(value, i64::from(factor.trailing_zeros()))
            }
            _ => self.b.ins().imul_imm_s(value, factor),
        }
    }

    pub fn value(&mut self, id: Id) -> Value {
        // A constant is cheaper to make again than to keep in a register.
        if let Some(constant) = self.graph.known(id) {
            return self.b.ins().iconst(I64, constant);
        }
        if let Some(&value) = self.values.get(&id) {
            return value;
        }
        let value = with_stack(|| self.compute(id));
        self.define(id, value);
        value
    }

    /// The value of a program that only yields one word, for the state at an address.
    pub fn answer_at(&mut self, state: Value, program: &'a Program) -> Value {
        let [Instruction::Emit(words, _)] = &program.steps[..] else {
            unreachable!("an index is one expression")
        };
        let ours = (replace(&mut self.graph, &program.graph), replace(&mut self.state, state));
        let known = (take(&mut self.values), take(&mut self.placed));
        let answer = self.value(words[0]);
        ((self.graph, self.state), (self.values, self.placed)) = (ours, known);
        answer
    }

    fn compute(&mut self, id: Id) -> Value {
        match *self.graph.op(id) {
            Op::Const(_) | Op::Unknown(_) => {
                unreachable!("a constant is known, and a loop defines its counter")
            }
            Op::Word(index) => self.word_of(self.state, index),
            Op::Parameter(index) => {
                let parameters = self.field(offset_of!(Frame, parameters));
                self.word_of(parameters, index)
            }
            Op::Bits(source, shift, width) => {
                let (interval, source) = (self.graph.interval(source), self.value(source));
                let shifted =
                    if shift == 0 { source } else { self.b.ins().ushr_imm_u(source, i64::from(shift)) };
                let is_clean = (interval.low >= 0 || shift + width == u64::BITS)
                    && (interval.high as u64).unbounded_shr(shift + width) == 0;
                if is_clean {
                    shifted
                } else {
                    self.b.ins().band_imm_u(shifted, (u64::MAX >> (u64::BITS - width)) as i64)
                }
            }
            Op::Sum(ref terms, constant) => self.sum(terms, constant),
            Op::Within(..) | Op::Outside(..) => {
                let truth = self.condition(id);
                self.b.ins().uextend(I64, truth)
            }
            Op::Unary(op, a) => {
                let a = self.value(a);
                match op {
                    Unary::Popcount => self.b.ins().popcnt(a),
                    Unary::TrailingZeros => self.b.ins().ctz(a),
                    Unary::Isqrt => self.call(routine!(|n, _| Unary::Isqrt.apply(n)), a, a),
                    Unary::IsPrime => self.call(routine!(|n, _| Unary::IsPrime.apply(n)), a, a),
                }
            }
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::Select(condition, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                let condition = self.condition(condition);
                self.b.ins().select(condition, a, b)
            }
            Op::Lookup(table, index) => self.lookup(table, index),
            Op::Stored(ref values) => self.store(id, values),
            Op::Flood(terrain, words, from) => self.flood(id, terrain, words, from),
            Op::Entry(memory, index) => {
                self.value(memory);
                let part = self.part(memory);
                self.word_of(part, index)
            }
        }
    }

    pub fn field(&mut self, offset: usize) -> Value {
        self.b.ins().load(I64, MemFlagsData::trusted(), self.frame, offset as i32)
    }

    /// The address of a node that is memory.
    fn part(&mut self, memory: Id) -> Value {
        let words = self.field(offset_of!(Frame, scratch_words));
        self.b.ins().iadd_imm_s(words, 8 * self.parts[&memory] as i64)
    }

    fn store(&mut self, id: Id, values: &[Id]) -> Value {
        let graph = self.graph;
        let constants = values.iter().map(|&value| graph.known(value).unwrap_or(0));
        self.parts.entry(id).or_insert_with(|| self.data.scratch.add(constants));
        let unknown = values.iter().enumerate().filter(|(_, value)| graph.known(**value).is_none());
        let computed: Vec<_> = unknown.map(|(at, &value)| (at, self.value(value))).collect();
        let part = self.part(id);
        for (at, value) in computed {
            self.b.ins().store(MemFlagsData::trusted(), value, part, 8 * at as i32);
        }
        part
    }

    fn flood(&mut self, id: Id, terrain: Terrain, words: Id, from: Id) -> Value {
        let (_, from) = (self.value(words), self.value(from));
        let number = *self.floods.entry(id).or_insert_with(|| {
            let (number, part) = self.data.scratch.add_flood(terrain, self.parts[&words]);
            self.parts.insert(id, part);
            number
        });
        let number = self.b.ins().iconst(I64, number as i64);
        self.call_at(kernel::flood as *const (), &[self.frame, number, from], 0);
        self.part(id)
    }

    fn word_of(&mut self, array: Value, index: Id) -> Value {
        let (address, offset) = match self.graph.known(index) {
            Some(index) => (array, 8 * index as i32),
            None => {
                let index = self.value(index);
                (self.element(array, index, 8), 0)
            }
        };
        self.b.ins().load(I64, MemFlagsData::trusted(), address, offset)
    }

    fn sum(&mut self, terms: &[(Id, i64)], constant: i64) -> Value {
        let (added, subtracted): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.1 > 0);
        let mut sum = added.is_empty().then(|| self.b.ins().iconst(I64, constant));
        let constant = if sum.is_some() { 0 } else { constant };
        for &(term, factor) in added.into_iter().chain(subtracted) {
            let term = self.value(term);
            let term = self.times(term, factor.wrapping_abs());
            sum = Some(sum.map_or(term, |sum| {
                if factor > 0 { self.b.ins().iadd(sum, term) } else { self.b.ins().isub(sum, term) }
            }));
        }
        let sum = sum.expect("a sum with no terms is a constant");
        if constant == 0 { sum } else { self.b.ins().iadd_imm_s(sum, constant) }
    }

    /// A value that is zero where a condition is false. A comparison is made anew, to fuse with its user.
    fn condition(&mut self, id: Id) -> Value {
        let (subject, Interval { low, high }, is_inside) = match *self.graph.op(id) {
            Op::Within(subject, interval) => (self.value(subject), interval, true),
            Op::Outside(subject, interval) => (self.value(subject), interval, false),
            _ => return self.value(id),
        };
        let (subject, relation, bound) = match (low, high) {
            _ if low == high => (subject, IntCC::Equal, low),
            (i64::MIN, _) => (subject, IntCC::SignedLessThanOrEqual, high),
            (_, i64::MAX) => (subject, IntCC::SignedGreaterThanOrEqual, low),
            (0, _) => (subject, IntCC::UnsignedLessThanOrEqual, high),
            _ => (
                self.b.ins().iadd_imm_s(subject, -low),
                IntCC::UnsignedLessThanOrEqual,
                high.wrapping_sub(low),
            ),
        };
        let relation = if is_inside { relation } else { relation.complement() };
        self.b.ins().icmp_imm_s(relation, subject, bound)
    }

    /// Divides a number of 31 bits by multiplying (Granlund and Montgomery, 1994), which is several times as quick.
    fn divide_by_constant(&mut self, op: Binary, number: Id, divisor: u64) -> Value {
        let (number, shift) = (self.value(number), 31 + divisor.next_power_of_two().ilog2());
        let factor = self.b.ins().iconst(I64, (1_u64 << shift).div_ceil(divisor) as i64);
        let product = self.b.ins().imul(number, factor);
        let quotient = self.b.ins().ushr_imm_u(product, i64::from(shift));
        if op == Binary::Div {
            return quotient;
        }
        let divisor = self.b.ins().iconst(I64, divisor as i64);
        let multiple = self.b.ins().imul(quotient, divisor);
        self.b.ins().isub(number, multiple)
    }

    fn binary(&mut self, op: Binary, a: Id, b: Id) -> Value {
        let are_natural = self.graph.interval(a).low >= 0 && self.graph.interval(b).low >= 0;
        if let (Binary::Div | Binary::Mod, Some(divisor @ 2..0x8000_0000)) = (op, self.graph.known(b))
            && are_natural
            && self.graph.interval(a).high < 1 << 31
        {
            return self.divide_by_constant(op, a, divisor as u64);
        }
        let (a, b) = (self.value(a), self.value(b));
        let ins = self.b.ins();
        let flag = match op {
            Binary::Mul => return ins.imul(a, b),
            Binary::Div if are_natural => return ins.udiv(a, b),
            Binary::Mod if are_natural => return ins.urem(a, b),
            Binary::Div => return self.call(routine!(|a, b| Binary::Div.apply(a, b)), a, b),
            Binary::Mod => return self.call(routine!(|a, b| Binary::Mod.apply(a, b)), a, b),
            Binary::Min => return ins.smin(a, b),
            Binary::Max => return ins.smax(a, b),
            Binary::And => return ins.band(a, b),
            Binary::Or => return ins.bor(a, b),
            Binary::Xor => return ins.bxor(a, b),
            Binary::Shl => return ins.ishl(a, b),
            Binary::Shr => return ins.sshr(a, b),
            Binary::ShrUnsigned => return ins.ushr(a, b),
            Binary::Pow => return self.call(routine!(|a, b| Binary::Pow.apply(a, b)), a, b),
            Binary::PowFails => return self.call(routine!(|a, b| Binary::PowFails.apply(a, b)), a, b),
            Binary::Gcd => return self.call(routine!(|a, b| Binary::Gcd.apply(a, b)), a, b),
            Binary::Less => ins.icmp(IntCC::SignedLessThan, a, b),
            Binary::AddOverflows => ins.sadd_overflow(a, b).1,
            Binary::SubOverflows => ins.ssub_overflow(a, b).1,
            Binary::MulOverflows => ins.smul_overflow(a, b).1,
        };
        self.b.ins().uextend(I64, flag)
    }

    fn call(&mut self, routine: Routine, a: Value, b: Value) -> Value {
        self.call_at(routine as *const (), &[a, b], 1)[0]
    }

    /// Calls a function of integers that gives so many results.
    fn call_at(&mut self, function: *const (), arguments: &[Value], results: usize) -> &[Value] {
        let integers = |count| vec![AbiParam::new(I64); count];
        let signature = self.b.import_signature(Signature {
            params: integers(arguments.len()),
            returns: integers(results),
            call_conv: self.convention,
        });
        let address = self.b.ins().iconst(I64, function.addr() as i64);
        let call = self.b.ins().call_indirect(signature, address, arguments);
        self.b.inst_results(call)
    }

    fn lookup(&mut self, table: usize, index: Id) -> Value {
        let (offset, size) = *self
            .placed
            .entry(table)
            .or_insert_with(|| place(self.graph.table(table), &mut self.data.tables));
        let index = self.value(index);
        let (address, flags) = (self.element(self.tables_address, index, size), MemFlagsData::trusted());
        match size {
            1 => self.b.ins().sload8(I64, flags, address, offset),
            4 => self.b.ins().sload32(flags, address, offset),
            _ => self.b.ins().load(I64, flags, address, offset),
        }
    }
}

/// Appends a table with entries as narrow as they can be, so that more of it stays in the cache.
fn place(entries: &[i64], tables: &mut Vec<u64>) -> (i32, usize) {
    let bits = entries.iter().fold(0, |bits, &entry| bits | entry ^ entry >> 63);
    let size = [1, 4].into_iter().find(|size| bits >> (8 * size - 1) == 0).unwrap_or(8);
    let first = tables.len();
    tables.resize(first + (entries.len() * size).div_ceil(8), 0);
    fn fill<T: bytemuck::Pod>(words: &mut [u64], entries: &[i64], narrow: impl Fn(i64) -> T) {
        bytemuck::cast_slice_mut(words)
            .iter_mut()
            .zip(entries)
            .for_each(|(slot, &entry)| *slot = narrow(entry));
    }
    match size {
        1 => fill(&mut tables[first..], entries, |entry| entry as i8),
        4 => fill(&mut tables[first..], entries, |entry| entry as i32),
        _ => fill(&mut tables[first..], entries, |entry| entry),
    }
    (8 * first as i32, size)
}
