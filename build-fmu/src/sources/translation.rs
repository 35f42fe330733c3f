//! A WebAssembly module as C: its functions, its function pointers and its data.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;

use super::function::{self, signature};
use super::module::Module;

const HEAD: &str = "\
/* The plant and its solver, translated from Rust by way of WebAssembly. Change the Rust, not this. */

#ifdef __GNUC__
#pragma GCC diagnostic ignored \"-Wunused-variable\"
#pragma GCC diagnostic ignored \"-Wunused-but-set-variable\"
#endif

";

/// Each export for which `is_called` holds gets its name behind `plant_`. What nothing calls is left out.
pub fn to_c(module: &Module, is_called: &dyn Fn(&str) -> bool) -> Result<String> {
    let exports: Vec<_> = module.exports.iter().filter(|it| is_called(it.0)).collect();
    let mut pending: Vec<_> =
        exports.iter().map(|it| it.1).chain(module.table.iter().flatten().copied()).collect();
    let mut bodies = BTreeMap::new();
    while let Some(index) = pending.pop() {
        if index as usize >= module.imports.len() && !bodies.contains_key(&index) {
            let (body, callees) = function::to_c(module, index)?;
            bodies.insert(index, body);
            pending.extend(callees);
        }
    }

    let mut text = HEAD.to_owned();
    writeln!(text, "#define DATA_PAGES {}\n#define HOST_LOG {}", module.pages, module.table.len())?;
    for (name, index) in exports {
        writeln!(text, "#define plant_{name} {}", module.name_of(*index))?;
    }
    let declared =
        |index| format!("static {}", signature(&module.name_of(index), module.type_of(index)));
    for &index in bodies.keys() {
        writeln!(text, "{};", declared(index))?;
    }
    writeln!(text, "\nstatic const Function functions[] = {{")?;
    for entry in &module.table {
        writeln!(text, "(Function){},", entry.map_or("0".into(), |index| module.name_of(index)))?;
    }
    writeln!(text, "(Function)host_log}};\n\n{}", data(module)?)?;
    for (index, body) in bodies {
        writeln!(text, "{} {{\n{body}}}\n", declared(index))?;
    }
    Ok(text)
}

fn data(module: &Module) -> Result<String> {
    let mut text = String::from("static void load_data(u8 *memory) {\n");
    for (address, bytes) in module.data.iter().filter(|it| !it.1.is_empty()) {
        writeln!(text, "static const u8 at{address}[] = {{")?;
        for line in bytes.chunks(40) {
            writeln!(text, "{}", line.iter().map(|byte| format!("{byte},")).collect::<String>())?;
        }
        writeln!(text, "}};\nmemcpy(memory + {address}, at{address}, sizeof at{address});")?;
    }
    Ok(text + "}\n")
}
