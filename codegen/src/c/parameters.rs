//! What the signatures of CUDA C and OpenCL C have in common.

use sarek_ir::ir::{MemoryId, Space, Type};

use super::expr::Expr;
use super::memory::ANY;
use super::names::identifiers;
use super::unit::Unit;
use crate::sorted;

/// The header of [`crate::ptx::abi`], given the name of `u64` and that of its first field.
pub(super) fn launch_struct(word: &str, first: &str) -> (String, String) {
    let fields = [first, "number", "extent[3]", "shared_bytes"];
    let fields: String = fields.iter().map(|field| format!("    {word} {field};\n")).collect();
    ("sk_launch".to_owned(), format!("typedef struct {{\n{fields}}} sk_launch;"))
}

/// The definitions of the types in `code` that may alias. `as_struct` gives the alignment and the
/// members of those that a `typedef` cannot make so.
pub(super) fn aliasing_types(
    code: &str,
    as_struct: fn(&str) -> Option<(u32, String)>,
) -> Vec<(String, String)> {
    const ATTRIBUTE: &str = "__attribute__((may_alias))";
    let mut types = Vec::new();
    for ty in identifiers(code).filter_map(|name| name.strip_prefix(ANY)) {
        sorted::insert(&mut types, ty);
    }
    let define = |ty| match as_struct(ty) {
        Some((align, members)) => {
            format!("struct __align__({align}) {ATTRIBUTE} {ANY}{ty} {{ {members}; }};")
        }
        None => format!("typedef {ty} {ATTRIBUTE} {ANY}{ty};"),
    };
    types.into_iter().map(|ty| (format!("{ANY}{ty}"), define(ty))).collect()
}

impl Unit<'_> {
    /// A symbol named after a memory.
    pub fn symbol_for(&mut self, id: MemoryId, what: &str) -> String {
        self.names.symbol(&format!("{} {what}", self.module.memories[id].name), None)
    }

    /// The pointer parameter for a buffer, and the name of its length.
    pub fn buffer_parameter(&mut self, id: MemoryId, restrict: &str) -> (String, String) {
        let len = self.symbol_for(id, "len");
        let place = &mut self.places[id];
        place.len = Some((Expr::atom(&len), Type::U64));
        // NVRTC 13.0 merges the loads of two branches into one. That counts as read-only if either
        // buffer is restricted and has no store left, and then moves past a store to the other.
        let updated = &self.survey.updated;
        let is_own = if self.module.memories[id].is_read_only() {
            updated.is_empty()
        } else {
            // Compilers move a restricted pointer's accesses across barriers and fences.
            let is_shared = self.survey.communicates || self.survey.memories[id].is_atomic;
            !is_shared && (updated.len() == 1 || !updated.contains(&id))
        };
        let (restrict, element) =
            (if is_own { restrict } else { "" }, self.syntax.name(place.element));
        (format!("{}{element}* {restrict}{}", place.space, place.name), len)
    }

    /// The type and the name of the parameter for a value of `bytes`. All but a scalar is a struct
    /// that holds an array, whose definition joins `types`.
    pub fn value_parameter(
        &mut self,
        id: MemoryId,
        bytes: u32,
        types: &mut String,
    ) -> (String, String) {
        let ty = self.symbol_for(id, "value");
        let (place, accesses) = (&mut self.places[id], &self.survey.memories[id]);
        let (name, element) = (place.name.clone(), self.syntax.name(place.element));
        place.is_scalar =
            bytes == place.element.size() && accesses.types.iter().all(|&ty| ty == place.element);
        if place.is_scalar {
            return (element.to_owned(), name);
        }
        place.name += ".at";
        *types += &format!(
            "typedef struct {{ {element} at[{}]; }} {ty};\n",
            bytes / place.element.size()
        );
        (ty, name)
    }

    /// Takes the lengths of dynamic shared memories from the launch's header.
    pub fn measure_dynamic_shared(&mut self) {
        for (id, memory) in self.module.memories.iter() {
            if let Space::DynamicShared { stride } = memory.space {
                let stride = self.syntax.literal(Type::U32, stride.max(1).into());
                let bytes = self.syntax.cast(Type::U32, &Expr::atom("launch.shared_bytes"));
                self.places[id].len = Some((bytes.infix("/", &stride), Type::U32));
            }
        }
    }
}
