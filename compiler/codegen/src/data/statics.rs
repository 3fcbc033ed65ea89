//! Assigns each static an offset from the context pointer.

use brolga_abi::context::STATICS_START;
use brolga_abi::image::{GlobalInfo, Image, Literal};
use brolga_abi::layout::{ABSENT, BOX_TAG, FALSE, Rep, WORD, closure, property_cache, string};
use brolga_mir::{
    Constant, DebugType, FuncId, Global, GlobalId, Op, Program, Role, ShapeData, StringId, Type,
};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::layouts::Placement;

#[derive(Default)]
pub struct StaticLayout {
    size: u32,
    pub globals: PrimaryMap<GlobalId, Placement>,
    pub literals: FxHashMap<StringId, u32>,
    /// The offset of the static closure of each function without captures.
    pub closures: FxHashMap<FuncId, u32>,
    /// The offset of each `TableLookup` table.
    pub tables: FxHashMap<Box<[Constant]>, u32>,
    pub property_caches: FxHashMap<StringId, u32>,
}

impl StaticLayout {
    pub(super) fn extend(
        &mut self,
        program: &Program,
        functions: &[FuncId],
        shapes: &[ShapeData],
        image: &mut Image,
    ) {
        for global in program.globals.values().skip(self.globals.len()) {
            // A debugger can assign to a declared boolean only if it has C's representation.
            let is_boolean = global.debug_type == Some(DebugType::Boolean) && global.ty == Type::BOOL;
            let (offset, rep) =
                (self.reserve_bytes(WORD), if is_boolean { Rep::Bool } else { global.ty.stored_rep() });
            self.globals.push(Placement { offset, rep });
            image.globals.push(GlobalInfo { offset, rep, initial: get_initial_word(global, rep) });
        }
        for data in shapes.iter().filter(|data| data.fields.is_empty()) {
            if let Role::Closure { function, .. } = data.role
                && !self.closures.contains_key(&function)
            {
                let offset = self.reserve_bytes(closure::CAPTURES);
                self.closures.insert(function, offset);
            }
        }
        for inst in functions.iter().flat_map(|&function| program.functions[function].body().insts.values()) {
            match inst.op {
                Op::Const(constant) => _ = self.encode_constant(constant, program, image),
                Op::TableLookup(ref constants) if !self.tables.contains_key(constants) => {
                    let words: Vec<u64> = constants
                        .iter()
                        .map(|&constant| self.encode_constant(constant, program, image))
                        .collect();
                    let start = self.reserve_bytes(words.len() as u32 * WORD);
                    self.tables.insert(constants.clone(), start);
                    let offsets = (start..).step_by(WORD as usize);
                    image.globals.extend(offsets.zip(words).map(|(offset, initial)| GlobalInfo {
                        offset,
                        rep: Rep::Number,
                        initial,
                    }));
                }
                Op::GetProperty(name) | Op::SetProperty(name) | Op::Lookup(name)
                    if !self.property_caches.contains_key(&name) =>
                {
                    let offset = self.reserve_bytes(property_cache::SIZE);
                    self.property_caches.insert(name, offset);
                }
                _ => {}
            }
        }
        image.statics_end = STATICS_START + self.size + string::COPY_SLACK;
    }

    fn reserve_bytes(&mut self, bytes: u32) -> u32 {
        self.size += bytes;
        STATICS_START + self.size - bytes
    }

    /// Returns the table entry for `constant`: a number's bits, or the offset of a string literal, allocated on first
    /// use.
    fn encode_constant(&mut self, constant: Constant, program: &Program, image: &mut Image) -> u64 {
        match constant {
            Constant::Number(bits) => bits,
            Constant::String(text) => {
                if !self.literals.contains_key(&text) {
                    let contents = program.text(text);
                    let offset =
                        self.reserve_bytes(string::indexed_size(contents.len() as u32, contents.is_ascii()));
                    image.literals.push(Literal { offset, text: text.as_u32() });
                    self.literals.insert(text, offset);
                }
                self.literals[&text].into()
            }
            _ => 0,
        }
    }
}

/// A dynamic global is initially `ABSENT` even if the program cannot observe that, because a debugger can.
fn get_initial_word(Global { ty, debug_type, .. }: &Global, rep: Rep) -> u64 {
    let starts_absent = ty.overlaps(&Type::ABSENT) || *debug_type == Some(DebugType::Dynamic);
    match rep {
        Rep::Boxed | Rep::Number if starts_absent => BOX_TAG | ABSENT,
        Rep::Ref if starts_absent => ABSENT,
        Rep::Ref if ty.rep() == Rep::Bool => FALSE,
        _ => 0,
    }
}
