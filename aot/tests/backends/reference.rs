//! Interprets IR that is not lowered, in the setting of [`crate::harness`].

use brevi_ir::{Exit, Function, Op, Place, State, Terminator, Value};

use crate::harness::Outcome;

pub fn run(function: &Function, a: i64, b: i64) -> Outcome {
    let mut machine = Machine { function, values: vec![0; function.values.len()], memory: [0; 64], events: Vec::new() };
    let last = match machine.run(vec![0, a as u64, b as u64, 0]) {
        Ok(result) => format!("return {}", result as i64),
        Err(exit) => format!("exit {} {:?}", exit.reason, machine.state(exit.state)),
    };
    machine.events.push(last);
    let memory = std::array::from_fn(|word| i64::from_le_bytes(machine.memory.as_chunks().0[word]));
    Outcome { events: machine.events, memory }
}

struct Machine<'a> {
    function: &'a Function,
    values: Vec<u64>,
    /// It starts at address 0.
    memory: [u8; 64],
    events: Vec<String>,
}

impl Machine<'_> {
    fn run(&mut self, mut args: Vec<u64>) -> Result<u64, Exit> {
        let mut block = &self.function.blocks[Function::ENTRY];
        loop {
            block.params.iter().zip(args).for_each(|(param, arg)| self.values[param.as_u32() as usize] = arg);
            for &value in &block.body {
                self.values[value.as_u32() as usize] = self.execute(self.function.op(value))?;
            }
            let edge = match &block.terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(condition, edges) => &edges[usize::from(self.get(*condition) == 0)],
                Terminator::Return(value) => return Ok(self.get(*value)),
                Terminator::Exit(exit) => return Err(*exit),
                Terminator::Open => panic!("an open block is reachable"),
            };
            args = edge.args.iter().map(|&arg| self.get(arg)).collect();
            block = &self.function.blocks[edge.block];
        }
    }

    fn execute(&mut self, op: &Op) -> Result<u64, Exit> {
        Ok(match *op {
            Op::Unary(op, a) => op.evaluate(self.get(a)).unwrap(),
            Op::Binary(op, a, b) => op.evaluate(self.get(a), self.get(b)).unwrap(),
            Op::IntCompare(op, a, b) => op.evaluate(self.get(a), self.get(b)).into(),
            Op::FloatCompare(op, a, b) => op.evaluate(f64::from_bits(self.get(a)), f64::from_bits(self.get(b))).into(),
            Op::Select(condition, a, b) => self.get(if self.get(condition) != 0 { a } else { b }),
            Op::Checked { op, a, b, exit } => match op.overflows().evaluate(self.get(a), self.get(b)) {
                Some(0) => self.execute(&Op::Binary(op.wrapping(), a, b))?,
                _ => return Err(exit),
            },
            Op::Guard { condition, expect, exit } if self.get(condition) != u64::from(expect) => return Err(exit),
            Op::Guard { .. } => 0,
            Op::Load(place) => self.bytes(place).iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
            Op::Store(place, value) => {
                let word = self.get(value).to_le_bytes();
                self.bytes(place).copy_from_slice(&word[..place.width.bytes().into()]);
                0
            }
            Op::Call(ref call) => match call.state {
                Some(state) => {
                    self.events.push(format!("call {:?}", self.state(state)));
                    let first = &mut self.memory.as_chunks_mut().0[0];
                    *first = u64::from_le_bytes(*first).wrapping_add(1).to_le_bytes();
                    u64::from_le_bytes(*first)
                }
                None => {
                    self.events.push((self.get(call.args[0]) as i64).to_string());
                    0
                }
            },
            _ => panic!("{op:?} is not an instruction"),
        })
    }

    fn get(&self, value: Value) -> u64 {
        self.function.as_constant(value).unwrap_or(self.values[value.as_u32() as usize])
    }

    fn state(&self, state: State) -> Vec<i64> {
        self.function.states[state].iter().map(|&value| self.get(value) as i64).collect()
    }

    fn bytes(&mut self, place: Place) -> &mut [u8] {
        let start = self.get(place.address).wrapping_add(place.offset as u64) as usize;
        &mut self.memory[start..][..place.width.bytes().into()]
    }
}
