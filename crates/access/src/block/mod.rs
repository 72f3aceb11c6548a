//! Follows register values through the instructions of a basic block.

mod objects;

use opdwarf_dwarf::meaning::types::TypeKind;
use opdwarf_machine::{Base, Direction, Flow, Instruction, Machine, Memory, Register, Source};
use opdwarf_reader::Point;
use opdwarf_variables::location::Term;

use crate::answer::{Cause, Origin};
use crate::file::FileContext;
use crate::function::{Function, TOC_POINTER};
use crate::locals::{Locals, MemoryVariables};
use crate::values::{Rank, Root, TypeFact, Value, Values};
use crate::{kernel, results};

/// Where PowerPC Linux keeps the address of the processor's own data.
const PACA_POINTER: Register = 13;

/// What is known just before an instruction.
pub struct BasicBlock<'u, 'a> {
    values: Values<'u, 'a>,
    point: Option<Point<'u, 'a>>,
    in_memory: MemoryVariables<'u, 'a>,
    /// The stack pointer, and the register that the CFA counts from.
    stack: [Value; 2],
}

impl<'u, 'a> BasicBlock<'u, 'a> {
    pub fn new(values: Values<'u, 'a>) -> Self {
        Self {
            values,
            point: None,
            in_memory: MemoryVariables::default(),
            stack: [Value::number(0); 2],
        }
    }

    pub fn values(&self) -> &Values<'u, 'a> {
        &self.values
    }

    /// Adds what the DWARF says of the registers and the stack just before this instruction.
    pub fn arrive(
        &mut self,
        file: &FileContext<'u, 'a>,
        function: &Function<'u, 'a>,
        locals: &mut Locals<'u, 'a>,
        instruction: &Instruction,
    ) {
        let (machine, pc) = (file.image.machine, instruction.address);
        let general = machine.general_registers();
        let frame = match file.cfi.cfa(pc) {
            Ok(Term::Register { register, offset }) if register < general => {
                self.values.frame = self.values.get(register as Register).plus(offset);
                register as Register
            }
            _ => machine.stack_pointer(),
        };
        self.stack = [machine.stack_pointer(), frame].map(|register| self.values.get(register));
        for value in self.stack {
            // A slot is used again once its variable is gone.
            if let Some(node) = self.values.node_mut(value) {
                node.facts.clear();
            }
        }
        if let Some(toc) = function.toc {
            self.values.set(TOC_POINTER, Value::address(toc));
        }
        self.point = function.point_at(file.symbolizer, pc);
        self.in_memory = match self.point {
            Some(point) => {
                locals.apply_locations(file, point, function, instruction, &mut self.values)
            }
            None => MemoryVariables::default(),
        };
        if instruction.written >> machine.stack_pointer() & 1 == 1 && function.body.is_some() {
            // It pushes or pops, so the frame that the variables count from is not whole.
            self.in_memory = MemoryVariables::default();
        }
        if file.image.is_kernel
            && matches!(machine, Machine::Power { .. })
            && instruction.counts_from(PACA_POINTER)
        {
            let value = self.values.get(PACA_POINTER);
            if self
                .values
                .node(value)
                .is_some_and(|node| node.facts.is_empty())
            {
                self.learn_kernel(file, value, "paca_struct", "r13");
            }
        }
    }

    fn learn_kernel(
        &mut self,
        file: &FileContext<'u, 'a>,
        value: Value,
        name: &'static str,
        register: &str,
    ) {
        if let Some(ty) = (self.point).and_then(|point| kernel::structure(file, point, name)) {
            self.values.learn(
                value,
                TypeFact::new(ty, Origin::Register(register.to_owned())),
            );
        }
    }

    /// Applies the effects of the instruction that `arrive` was last given. `stored` has the
    /// registers whose whole values it stores.
    pub fn execute(
        &mut self,
        file: &mut FileContext<'u, 'a>,
        instruction: &Instruction,
        stored: [Option<Register>; 2],
    ) {
        let mut results = Vec::new();
        if let Some((register, source)) = instruction.assigned {
            results.push((register, self.source(file, instruction, source)));
        }
        if let Some(memory) = &instruction.memory {
            self.test_inference(file, memory);
            for (half, register) in [0, 8].into_iter().zip(memory.loaded) {
                results.extend(
                    register.map(|register| (register, self.load(file, instruction, memory, half))),
                );
            }
            if memory.direction != Direction::Load {
                self.store(file, memory, stored);
            }
        }
        // x86's call writes the stack pointer, but the callee's return restores it.
        let is_call = matches!(instruction.flow, Flow::Call(_));
        let restored = u32::from(is_call) << file.image.machine.stack_pointer();
        self.values.forget(instruction.written & !restored);
        if instruction.memory.is_none()
            && instruction.assigned.is_none()
            && instruction.written.is_power_of_two()
        {
            let register = instruction.written.trailing_zeros() as Register;
            if !matches!(instruction.flow, Flow::Call(_)) {
                results.push((register, self.values.derived()));
            }
        }
        if let Flow::Call(target) = instruction.flow {
            let (machine, callee) = (file.image.machine, results::callee(file, target));
            let kept = if callee.keeps_abi {
                machine.preserved()
            } else {
                1 << machine.stack_pointer()
            };
            self.values.expose(!kept);
            self.values.forget(!kept);
            let result = self.values.get(machine.result());
            if let Some(fact) = callee.result {
                self.values.learn(result, fact);
            }
        }
        for (register, value) in results {
            self.values.set(register, value);
        }
    }

    /// Follows a store to the stack.
    fn store(
        &mut self,
        file: &FileContext<'u, 'a>,
        memory: &Memory,
        stored: [Option<Register>; 2],
    ) {
        let Ok(address) = self.address(&file.image, memory) else {
            return;
        };
        self.values.overwrite(address, memory.size);
        let general = file.image.machine.general_registers();
        for (half, register) in [0, 8].into_iter().zip(stored) {
            if let Some(register) = register.filter(|&register| u16::from(register) < general) {
                let value = self.values.get(register);
                self.values.spill(address.plus(half), value);
            }
        }
    }

    /// Drops an inferred type from the base register if this access does not fit that type.
    fn test_inference(&mut self, file: &mut FileContext<'u, 'a>, memory: &Memory) {
        let Base::Register(register) = memory.address.base else {
            return;
        };
        let is_inferred = |fact: &TypeFact<'_, '_>| fact.rank == Rank::Inferred;
        let base = self.values.get(register);
        if (self.values.node(base)).is_some_and(|node| node.facts.iter().any(is_inferred))
            && self.object(file, memory).is_err()
            && let Some(node) = self.values.node_mut(base)
        {
            node.facts.retain(|fact| !is_inferred(fact));
        }
    }

    fn source(
        &mut self,
        file: &FileContext<'u, 'a>,
        instruction: &Instruction,
        source: Source,
    ) -> Value {
        match source {
            Source::Sum(sum) => self.evaluate(&file.image, sum),
            Source::Narrow(sum) => {
                let value = self.evaluate(&file.image, sum);
                self.values.scale(value, 1)
            }
            Source::Masked(mask) => self.values.masked(mask),
            Source::System if kernel::reads_per_cpu_offset(file, instruction) => Value::number(0),
            Source::UserStackPointer | Source::System => {
                let value = self.values.fresh();
                if source == Source::UserStackPointer && file.image.is_kernel {
                    self.learn_kernel(file, value, "task_struct", "sp_el0");
                }
                self.learn_result(value, instruction);
                value
            }
        }
    }

    fn learn_result(&mut self, value: Value, instruction: &Instruction) {
        if let Some(fact) = self
            .point
            .and_then(|point| results::inlined(point, instruction))
        {
            self.values.learn(value, fact);
        }
    }

    /// The value of the 8 bytes at offset `half` in what the instruction loads.
    fn load(
        &mut self,
        file: &mut FileContext<'u, 'a>,
        instruction: &Instruction,
        memory: &Memory,
        half: i64,
    ) -> Value {
        if memory.is_through_got && memory.address.base == Base::File {
            return Value::address(memory.address.offset as u64).with_symbol(memory.address.symbol);
        }
        let loaded = self.values.fresh();
        let Ok(address) = self
            .address(&file.image, memory)
            .map(|start| start.plus(half))
        else {
            if memory.segment.is_some() {
                // It is to x86 what a system register is to others.
                self.learn_result(loaded, instruction);
            }
            return loaded;
        };
        if let Some(entry) = (address.root == Root::File)
            .then(|| file.image.entry(address.offset as u64))
            .flatten()
        {
            // An entry of the GOT is a symbol's own address. One of the TOC may have an addend.
            let is_toc = matches!(file.image.machine, Machine::Power { .. });
            return Value::address(entry).with_symbol((!is_toc).then_some(entry));
        }
        match self.object_at(file, address, Some(8), Base::Unknown) {
            Ok(object) if kernel::is_per_cpu_offset(file, &object) => return Value::number(0),
            Ok(object) => {
                let Some(fact) = object.pointee() else {
                    return loaded;
                };
                let is_untyped = fact.ty.kind() == TypeKind::Void && memory.size == Some(8);
                self.values.learn(loaded, fact);
                if is_untyped
                    && let Some(point) = self.point
                    && let Some(result) = results::inlined(point, instruction)
                    && results::is_first_step(point, &object)
                {
                    self.values.learn(loaded, result);
                }
            }
            // It reloads some temporary of the compiler's.
            Err(why) if why.cause() == Cause::Stack => {
                return (self.values.reload(address)).unwrap_or_else(|| self.values.derived());
            }
            Err(_) => {}
        }
        loaded
    }
}
