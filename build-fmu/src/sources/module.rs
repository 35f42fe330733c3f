//! The parts of a WebAssembly module that Rust's linker writes.

use anyhow::{Result, bail, ensure};
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FuncType, FunctionBody, Operator,
    Parser, Payload, TypeRef,
};

/// The module that the runtime imports from, and `c/host.h` stands for.
const HOST: &str = "host";

#[derive(Default)]
pub struct Module<'a> {
    pub types: Vec<FuncType>,
    /// For each function. Those that are imported come first.
    pub type_indices: Vec<u32>,
    pub imports: Vec<&'a str>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub exports: Vec<(&'a str, u32)>,
    /// The value of each. Only the first, the stack pointer, changes.
    pub globals: Vec<u32>,
    /// The function that each function pointer stands for.
    pub table: Vec<Option<u32>>,
    pub pages: u64,
    /// What memory holds at first, by address. The rest is 0.
    pub data: Vec<(u32, &'a [u8])>,
}

impl<'a> Module<'a> {
    pub fn parse(wasm: &'a [u8]) -> Result<Self> {
        let mut module = Self::default();
        Parser::new(0).parse_all(wasm).try_for_each(|payload| module.read(payload?))?;
        Ok(module)
    }

    pub fn type_of(&self, function: u32) -> &FuncType {
        &self.types[self.type_indices[function as usize] as usize]
    }

    pub fn name_of(&self, function: u32) -> String {
        self.imports
            .get(function as usize)
            .map_or(format!("f{function}"), |name| format!("host_{name}"))
    }

    fn read(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => {
                self.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    let (HOST, TypeRef::Func(type_index)) = (import.module, import.ty) else {
                        bail!(
                            "it uses `{}`, which is not written in Rust; --sources takes only plants that are",
                            import.name
                        );
                    };
                    self.imports.push(import.name);
                    self.type_indices.push(type_index);
                }
            }
            Payload::FunctionSection(indices) => {
                self.type_indices.extend(indices.into_iter().collect::<Result<Vec<_>, _>>()?)
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    self.pages = memory?.initial;
                }
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let global = global?;
                    ensure!(
                        global.ty.mutable == self.globals.is_empty(),
                        "it has a global besides the stack pointer"
                    );
                    self.globals.push(constant(&global.init_expr)?);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    self.exports.extend(
                        (export.kind == ExternalKind::Func).then_some((export.name, export.index)),
                    );
                }
            }
            Payload::ElementSection(elements) => {
                for element in elements {
                    let element = element?;
                    let (
                        ElementKind::Active { offset_expr, .. },
                        ElementItems::Functions(functions),
                    ) = (element.kind, element.items)
                    else {
                        bail!("its function pointers are not fixed");
                    };
                    self.table.resize(constant(&offset_expr)? as usize, None);
                    self.table.extend(
                        functions
                            .into_iter()
                            .map(|it| it.map(Some))
                            .collect::<Result<Vec<_>, _>>()?,
                    );
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else {
                        bail!("it is built for threads")
                    };
                    self.data.push((constant(&offset_expr)?, segment.data));
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            _ => {}
        }
        Ok(())
    }
}

fn constant(expression: &ConstExpr) -> Result<u32> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value as u32),
        other => bail!("it has the constant {other:?}"),
    }
}
