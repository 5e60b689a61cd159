//! Writes random programs that end. They are text, so that the builder does not simplify them first.

use brevi_ir::{BinaryOp, CheckedOp, FloatCondition, IntCondition, Type};

pub const INTERESTING: &[i64] =
    &[0, 1, -1, 2, 3, 7, -7, 8, -8, 10, 63, 64, 255, 1 << 32, 1_000_000_007, i64::MAX, i64::MIN, i64::MIN + 1];

pub fn random_function(seed: u64, statements: usize) -> String {
    let ints = vec!["v1".into(), "v2".into()];
    let mut generator = Generator { seed, names: 4, ints, bools: vec!["true".into()], ..Generator::default() };
    generator.statements(statements);
    let (result, Generator { states, code, .. }) = (generator.int(), generator);
    format!("function \"random\" -> i64 {{\n{states}b0(v0: i64, v1: i64, v2: i64, v3: i64):\n{code}return {result}\n}}")
}

#[derive(Default)]
struct Generator {
    seed: u64,
    names: usize,
    /// The values that dominate the current point.
    ints: Vec<String>,
    bools: Vec<String>,
    last_state: Option<String>,
    states: String,
    code: String,
}

impl Generator {
    fn statements(&mut self, mut budget: usize) {
        while budget > 0 {
            let inner = self.below(budget.min(16));
            budget -= match self.below(12) {
                0 => self.diamond(inner),
                1 => self.cycle(inner),
                _ => self.statement(),
            };
        }
    }

    fn statement(&mut self) -> usize {
        let (a, b) = (self.int(), self.int());
        let instruction = match self.below(14) {
            0 => format!("{} {a}, {b}, {}", self.pick(CheckedOp::ALL), self.exit()),
            1 => format!("select {}, {a}, {b}", self.condition()),
            2..=4 => format!("load {}", self.place()),
            5 => format!("call link2(record, v3) reads all writes [r0] state {}", self.state()),
            6 | 7 => {
                let place = self.place();
                self.line(format!("store {place}, {a}"));
                return 1;
            }
            8 => {
                let (condition, exit) = (self.define("bool", format!("eq {a}, {b}")), self.exit());
                let (condition, expect) =
                    if self.below(3) == 0 { (self.condition(), self.below(2) == 0) } else { (condition, false) };
                self.line(format!("guard {condition}, {expect}, {exit}"));
                return 1;
            }
            _ => match self.pick(BinaryOp::ALL) {
                op if op.is_division() || op.signature() != (Type::I64, Type::I64) => format!("and {a}, {b}"),
                op => format!("{op} {a}, {b}"),
            },
        };
        let value = self.define("i64", instruction);
        self.ints.push(value);
        1
    }

    fn diamond(&mut self, budget: usize) -> usize {
        let condition = self.condition();
        let [left, right, merge] = [(); 3].map(|()| self.name("b"));
        self.line(format!("branch {condition}, {left}, {right}"));
        for arm in [left, right] {
            let scope = (self.ints.len(), self.bools.len());
            let cold = self.pick(&["", "", " cold"]);
            self.line(format!("{arm}{cold}:"));
            self.statements(budget / 2);
            let (int, flag) = (self.int(), self.condition());
            let line = if self.below(12) == 0 {
                format!("exit {}", self.exit())
            } else {
                format!("jump {merge}({int}, {flag})")
            };
            self.line(line);
            self.ints.truncate(scope.0);
            self.bools.truncate(scope.1);
            self.last_state = None;
        }
        let (int, flag) = (self.name("v"), self.name("v"));
        self.line(format!("{merge}({int}: i64, {flag}: bool):"));
        self.ints.push(int);
        self.bools.push(flag);
        budget + 1
    }

    /// A loop of three rounds, which sometimes has a second entry.
    fn cycle(&mut self, budget: usize) -> usize {
        let [header, latch, after] = [(); 3].map(|()| self.name("b"));
        let [counter, carried, count, result] = [(); 4].map(|()| self.name("v"));
        let (start, side_entry) = (self.int(), self.below(8) == 0);
        let (condition, scope) = (self.condition(), (self.ints.len(), self.bools.len()));
        self.line(match side_entry {
            true => format!("branch {condition}, {header}(0, {start}), {latch}(0, {start})"),
            false => format!("jump {header}(0, {start})"),
        });
        self.line(format!("{header}({counter}: i64, {carried}: i64):"));
        self.ints.extend([counter.clone(), carried]);
        self.statements(budget);
        let next = self.int();
        self.line(format!("jump {latch}({counter}, {next})\n{latch}({count}: i64, {result}: i64):"));
        let count = self.define("i64", format!("add {count}, 1"));
        let again = self.define("bool", format!("lt {count}, 3"));
        self.line(format!("branch {again}, {header}({count}, {result}), {after}\n{after}:"));
        if side_entry {
            self.ints.truncate(scope.0);
            self.bools.truncate(scope.1);
            self.last_state = None;
        }
        self.ints.push(result);
        budget + 1
    }

    /// Region 0 is the first half of the memory, and region 1 the second.
    fn place(&mut self) -> String {
        let (region, width) = (self.below(2), self.pick(&["i64", "i64", "i64", "u8", "u16", "u32"]));
        let mut address = String::from("v3");
        if self.below(4) == 0 {
            let index = self.int();
            let index = self.define("i64", format!("and {index}, 8"));
            address = self.define("i64", format!("add v3, {index}"));
        }
        format!("{width} {address}, {}, r{region}", 32 * region + self.pick(&[0, 0, 4, 8]))
    }

    fn condition(&mut self) -> String {
        let instruction = match self.below(8) {
            0 => return "false".into(),
            1..=3 => return self.recent_bool(),
            4 => format!("{} {}, {}", self.pick(&["and", "or", "xor"]), self.recent_bool(), self.recent_bool()),
            5 => {
                // Some of these bit patterns are NaNs.
                let [a, b] = [self.int(), self.int()].map(|bits| self.define("f64", format!("bits_to_float {bits}")));
                format!("{} {a}, {b}", self.pick(FloatCondition::ALL))
            }
            _ => format!("{} {}, {}", self.pick(IntCondition::ALL), self.int(), self.int()),
        };
        let value = self.define("bool", instruction);
        self.bools.push(value.clone());
        value
    }

    fn exit(&mut self) -> String {
        format!("{} reason {}", self.state(), self.below(9))
    }

    fn state(&mut self) -> String {
        if self.below(2) == 0 || self.last_state.is_none() {
            let (name, values) = (self.name("s"), [self.int(), self.int(), self.int(), self.recent_bool()]);
            self.states += &format!("{name} = [{}]\n", values.join(", "));
            self.last_state = Some(name);
        }
        self.last_state.clone().unwrap()
    }

    fn int(&mut self) -> String {
        let back = match self.below(4) {
            0 => return self.pick(INTERESTING).to_string(),
            1 => self.below(self.ints.len()),
            _ => self.below(self.ints.len().min(3)),
        };
        self.ints[self.ints.len() - 1 - back].clone()
    }

    fn recent_bool(&mut self) -> String {
        let back = self.below(self.bools.len().min(2));
        self.bools[self.bools.len() - 1 - back].clone()
    }

    fn define(&mut self, ty: &str, instruction: String) -> String {
        let name = self.name("v");
        self.line(format!("{name}: {ty} = {instruction}"));
        name
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: String) {
        self.code += &(line + "\n");
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }
}
