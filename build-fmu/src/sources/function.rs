//! One function of WebAssembly as C.
//!
//! Each place on its stack of operands becomes a variable, and each block a label. Arithmetic calls the
//! function of the instruction's name in `c/instructions.h`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use wasmparser::ValType::{self, F32, F64, I32, I64};
use wasmparser::{BlockType, FuncType, MemArg, Operator};

use super::module::Module;

/// Beyond this an expression is not built into another, since C99 promises only 63 levels of brackets.
const LONGEST_EXPRESSION: usize = 200;
const TESTS: [&str; 7] = ["Eq", "Ne", "Lt", "Le", "Gt", "Ge", "Eqz"];
const UNARY: [&str; 17] = [
    "Eqz",
    "Clz",
    "Ctz",
    "Popcnt",
    "Abs",
    "Neg",
    "Ceil",
    "Floor",
    "Trunc",
    "Nearest",
    "Sqrt",
    "Wrap",
    "Extend",
    "Convert",
    "Demote",
    "Promote",
    "Reinterpret",
];

struct Block {
    label: usize,
    is_loop: bool,
    is_jumped_to: bool,
    /// Where it begins in the lines, and on the stack.
    line: usize,
    height: usize,
    result: Option<ValType>,
}

struct Translator<'a> {
    module: &'a Module<'a>,
    locals: Vec<ValType>,
    lines: Vec<String>,
    /// Each operand is a constant, a local, or the variable of its place.
    stack: Vec<(ValType, String)>,
    places: BTreeSet<(&'static str, String)>,
    /// The variable and the expression of the last line, if that may be built into the next.
    foldable: Option<(String, String)>,
    blocks: Vec<Block>,
    labels: usize,
    /// While code can't be reached, how many blocks have begun in it.
    skipped_blocks: Option<usize>,
    callees: Vec<u32>,
}

/// The function's body, and the functions that it calls.
pub fn to_c(module: &Module, index: u32) -> Result<(String, Vec<u32>)> {
    let (body, own_type) =
        (&module.bodies[index as usize - module.imports.len()], module.type_of(index));
    let mut locals = own_type.params().to_vec();
    for group in body.get_locals_reader()? {
        let (count, local_type) = group?;
        locals.extend((0..count).map(|_| local_type));
    }
    let mut it = Translator {
        module,
        locals,
        lines: Vec::new(),
        stack: Vec::new(),
        places: BTreeSet::new(),
        foldable: None,
        blocks: Vec::new(),
        labels: 0,
        skipped_blocks: None,
        callees: Vec::new(),
    };
    it.begin_block(own_type.results().first().copied(), false);
    for operator in body.get_operators_reader()? {
        it.translate(operator?)?;
    }
    it.lines.extend(it.stack.pop().map(|result| format!("return {};", result.1)));

    let locals = it.locals.iter().enumerate().skip(own_type.params().len());
    let variables = locals
        .map(|(index, &local_type)| (c_type(local_type), format!("v{index}")))
        .chain(it.places);
    let declarations = variables.map(|(c_type, name)| format!("{c_type} {name} = 0;"));
    let lines = ["u8 *mem = m->memory;".into()].into_iter().chain(declarations).chain(it.lines);
    Ok((lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect(), it.callees))
}

pub fn signature(name: &str, function: &FuncType) -> String {
    let parameters = function
        .params()
        .iter()
        .enumerate()
        .map(|(index, &it)| format!(", {} v{index}", c_type(it)));
    let result = function.results().first().map_or("void", |&it| c_type(it));
    format!("{result} {name}(Machine *m{})", parameters.collect::<String>())
}

fn c_type(value_type: ValType) -> &'static str {
    match value_type {
        I64 => "u64",
        F32 => "float",
        F64 => "double",
        _ => "u32",
    }
}

/// In hexadecimal, which every compiler reads exactly.
fn literal(value: f64) -> String {
    let bits = value.to_bits();
    let (sign, exponent, fraction) = (
        if bits >> 63 == 1 { "-" } else { "" },
        (bits >> 52 & 0x7ff) as i32,
        bits & ((1 << 52) - 1),
    );
    match exponent {
        0x7ff => format!("F64ReinterpretI64({bits:#x}u)"),
        0 => format!("{sign}0x0.{fraction:013x}p-1022"),
        _ => format!(
            "{sign}0x1.{}p{}",
            format!("{fraction:013x}").trim_end_matches('0'),
            exponent - 1023
        ),
    }
}

impl Translator<'_> {
    fn translate(&mut self, operator: Operator) -> Result<()> {
        use Operator::*;
        if let Some(skipped) = &mut self.skipped_blocks {
            match operator {
                Block { .. } | Loop { .. } | If { .. } => *skipped += 1,
                End if *skipped > 0 => *skipped -= 1,
                End => self.end_block()?,
                _ => {}
            }
            return Ok(());
        }
        match operator {
            Nop => {}
            Block { blockty } | Loop { blockty } => {
                let result =
                    if let BlockType::Type(result) = blockty { Some(result) } else { None };
                self.begin_block(result, matches!(operator, Loop { .. }));
            }
            End => self.end_block()?,
            Unreachable => {
                self.leave("trap(m, \"the model has aborted, as for lack of memory\");".into())
            }
            Return => self.translate(Br { relative_depth: self.blocks.len() as u32 - 1 })?,
            Br { relative_depth } => {
                let jump = self.jump(relative_depth);
                self.leave(jump);
            }
            BrIf { relative_depth } => {
                let (condition, jump) = (self.pop(), self.jump(relative_depth));
                self.emit(format!("if ({condition} != 0) {jump}"));
            }
            BrTable { targets } => {
                let mut switch = format!("switch ({}) {{\n", self.pop());
                for (case, depth) in targets.targets().enumerate() {
                    switch += &format!("case {case}: {}\n", self.jump(depth?));
                }
                switch += &format!("default: {}\n}}", self.jump(targets.default()));
                self.leave(switch);
            }
            Call { function_index } => {
                self.callees.push(function_index);
                self.call(
                    &self.module.name_of(function_index),
                    self.module.type_of(function_index),
                );
            }
            CallIndirect { type_index, .. } => {
                let (pointer, callee) = (self.pop(), &self.module.types[type_index as usize]);
                self.call(&format!("(({})functions[{pointer}])", signature("(*)", callee)), callee);
            }
            Drop => drop(self.pop()),
            Select => {
                let result = self.stack[self.stack.len() - 2].0;
                let [first, second, condition] = self.pop_several();
                self.compute(result, format!("({condition} != 0 ? {first} : {second})"));
            }
            LocalGet { local_index } => {
                self.stack.push((self.locals[local_index as usize], format!("v{local_index}")))
            }
            LocalSet { local_index } => {
                let (value, local) = (self.pop(), format!("v{local_index}"));
                if value != local {
                    self.keep_operands(|operand| operand == local);
                    self.emit(format!("{local} = {value};"));
                }
            }
            LocalTee { local_index } => {
                self.translate(LocalSet { local_index })?;
                self.translate(LocalGet { local_index })?;
            }
            GlobalGet { global_index: 0 } => self.compute(I32, "m->stack_pointer".into()),
            GlobalGet { global_index } => {
                self.stack.push((I32, format!("{}u", self.module.globals[global_index as usize])))
            }
            GlobalSet { global_index: 0 } => {
                let pointer = self.pop();
                self.emit(format!("move_stack(m, {pointer});"));
            }
            I32Const { value } => self.stack.push((I32, format!("{}u", value as u32))),
            I64Const { value } => self.stack.push((I64, format!("{}ull", value as u64))),
            F32Const { value } => {
                self.stack.push((F32, format!("F32ReinterpretI32({:#x}u)", value.bits())))
            }
            F64Const { value } => self.stack.push((F64, literal(f64::from_bits(value.bits())))),
            MemorySize { .. } => self.compute(I32, "m->pages".into()),
            MemoryGrow { .. } => self.call("grow_memory", &FuncType::new([I32], [I32])),
            MemoryCopy { .. } => {
                let [target, source, count] = self.pop_several();
                self.emit(format!("memmove(mem + {target}, mem + {source}, {count});"));
            }
            MemoryFill { .. } => {
                let [target, byte, count] = self.pop_several();
                self.emit(format!("memset(mem + {target}, (u8){byte}, {count});"));
            }
            I32Load { memarg }
            | I64Load { memarg }
            | F32Load { memarg }
            | F64Load { memarg }
            | I32Load8S { memarg }
            | I32Load8U { memarg }
            | I32Load16S { memarg }
            | I32Load16U { memarg }
            | I64Load8S { memarg }
            | I64Load8U { memarg }
            | I64Load16S { memarg }
            | I64Load16U { memarg }
            | I64Load32S { memarg }
            | I64Load32U { memarg } => {
                let ((name, result), address) =
                    (name_and_type(&operator)?, self.pop_address(memarg));
                self.compute(result, format!("{name}({address})"));
            }
            I32Store { memarg }
            | I64Store { memarg }
            | F32Store { memarg }
            | F64Store { memarg }
            | I32Store8 { memarg }
            | I32Store16 { memarg }
            | I64Store8 { memarg }
            | I64Store16 { memarg }
            | I64Store32 { memarg } => {
                let (value, address) = (self.pop(), self.pop_address(memarg));
                self.emit(format!("{}({address}, {value});", name_and_type(&operator)?.0));
            }
            _ => {
                let (name, own_type) = name_and_type(&operator)?;
                let (action, is_test) =
                    (&name[3..], TESTS.contains(&name[3..].trim_end_matches(['S', 'U'])));
                let operands = self.pop_list(if UNARY.iter().any(|it| action.starts_with(it)) {
                    1
                } else {
                    2
                });
                self.compute(
                    if is_test { I32 } else { own_type },
                    format!("{name}({})", operands.join(", ")),
                );
            }
        }
        Ok(())
    }

    fn emit(&mut self, line: String) {
        self.lines.push(line);
        self.foldable = None;
    }

    /// After this line nothing runs until the block ends.
    fn leave(&mut self, line: String) {
        self.emit(line);
        self.skipped_blocks = Some(0);
    }

    /// The variable for an operand of this type at this height of the stack.
    fn place(&mut self, value_type: ValType, height: usize) -> String {
        let name = format!("{value_type}_{height}");
        self.places.insert((c_type(value_type), name.clone()));
        name
    }

    fn compute(&mut self, result: ValType, expression: String) {
        let place = self.place(result, self.stack.len());
        self.emit(format!("{place} = {expression};"));
        self.stack.push((result, place.clone()));
        self.foldable = (expression.len() < LONGEST_EXPRESSION).then_some((place, expression));
    }

    fn pop(&mut self) -> String {
        let operand = self.stack.pop().expect("Rust writes valid WebAssembly").1;
        match self.foldable.take_if(|it| it.0 == operand) {
            Some((_, expression)) => self.lines.pop().map_or(operand, |_| expression),
            None => operand,
        }
    }

    fn pop_list(&mut self, count: usize) -> Vec<String> {
        let mut operands: Vec<_> = (0..count).map(|_| self.pop()).collect();
        operands.reverse();
        operands
    }

    fn pop_several<const N: usize>(&mut self) -> [String; N] {
        self.pop_list(N).try_into().expect("it has that length")
    }

    fn pop_address(&mut self, MemArg { offset, .. }: MemArg) -> String {
        let base = self.pop();
        if offset == 0 { format!("mem + {base}") } else { format!("mem + {base} + {offset}") }
    }

    /// Moves operands to their places, before the locals that they stand for change.
    fn keep_operands(&mut self, may_change: impl Fn(&str) -> bool) {
        for height in 0..self.stack.len() {
            if may_change(&self.stack[height].1) {
                let place = self.place(self.stack[height].0, height);
                let local = std::mem::replace(&mut self.stack[height].1, place.clone());
                self.emit(format!("{place} = {local};"));
            }
        }
    }

    fn call(&mut self, callee: &str, function: &FuncType) {
        let arguments = self.pop_list(function.params().len());
        let call = format!(
            "{callee}({})",
            ["m".into()].into_iter().chain(arguments).collect::<Vec<_>>().join(", ")
        );
        match function.results().first() {
            Some(&result) => self.compute(result, call),
            None => self.emit(call + ";"),
        }
        // The callee may have moved the memory.
        self.emit("mem = m->memory;".into());
    }

    fn begin_block(&mut self, result: Option<ValType>, is_loop: bool) {
        self.keep_operands(|operand| operand.starts_with('v'));
        let (label, line, height) = (self.labels, self.lines.len(), self.stack.len());
        self.blocks.push(Block { label, is_loop, is_jumped_to: false, line, height, result });
        self.labels += 1;
        // Room for a loop's label.
        self.emit(String::new());
    }

    fn end_block(&mut self) -> Result<()> {
        let block = self.blocks.pop().context("a block ends twice")?;
        let result = block.result.map(|result| (result, self.place(result, block.height)));
        if let (None, Some((_, place))) = (self.skipped_blocks.take(), &result) {
            let value = self.pop();
            self.lines.extend((value != *place).then(|| format!("{place} = {value};")));
        }
        self.emit(String::new());
        if block.is_jumped_to {
            let line = if block.is_loop { block.line } else { self.lines.len() - 1 };
            self.lines[line] = format!("L{}:;", block.label);
        }
        self.stack.truncate(block.height);
        self.stack.extend(result);
        Ok(())
    }

    /// The statement that leaves a block with its result, or begins a loop again.
    fn jump(&mut self, depth: u32) -> String {
        let block =
            self.blocks.iter_mut().nth_back(depth as usize).expect("Rust writes valid WebAssembly");
        block.is_jumped_to = true;
        let (goto, height) = (format!("goto L{};", block.label), block.height);
        let Some(result) = block.result.filter(|_| !block.is_loop) else { return goto };
        match (self.place(result, height), self.stack.last()) {
            (place, Some((_, value))) if *value != place => {
                format!("{{ {place} = {value}; {goto} }}")
            }
            _ => goto,
        }
    }
}

/// An instruction's name, and the type that the name begins with.
fn name_and_type(operator: &Operator) -> Result<(String, ValType)> {
    let mut name = format!("{operator:?}");
    name.truncate(name.find(' ').unwrap_or(name.len()));
    let types = [("I32", I32), ("I64", I64), ("F32", F32), ("F64", F64)];
    match types.into_iter().find(|it| name.starts_with(it.0)) {
        Some((_, own_type)) => Ok((name, own_type)),
        None => bail!(
            "the instruction {name} can't be translated; build without RUSTFLAGS that add features"
        ),
    }
}
