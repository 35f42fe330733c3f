//! `sources/`: the plant and its solver as C99.
//!
//! Rust compiles them to WebAssembly, which is translated here. The files in `c/` stand around that,
//! and make each instance a machine with memory of its own.

mod function;
mod module;
mod translation;

use anyhow::Result;

use self::module::Module;
use crate::variant::Version;

/// The stack has this much for each variable, besides a fixed amount. It is counted in pages of 64 kB.
const STACK_BYTES_PER_VARIABLE: usize = 1024;
const LEAST_STACK_PAGES: usize = 4;

/// The one file that is compiled. It includes the others.
pub fn main_file(identifier: &str) -> String {
    format!("{identifier}.c")
}

/// Each file's name and text.
pub fn files(
    wasm: &[u8],
    identifier: &str,
    version: Version,
    variables: usize,
) -> Result<Vec<(String, String)>> {
    let (number, functions) = match version {
        Version::Two => (2, ("fmi2.h", include_str!("c/fmi2.h"))),
        Version::Three => (3, ("fmi3.h", include_str!("c/fmi3.h"))),
    };
    // The C files answer for these themselves.
    let is_called = |export: &str| {
        let is_answered = ["GetVersion", "GetTypesPlatform", "FreeInstance"]
            .iter()
            .any(|it| export.ends_with(it));
        let is_of_version = export.starts_with(&format!("fmi{number}"));
        is_of_version && !is_answered || ["fmuReplaceBuffer", "__wasm_call_ctors"].contains(&export)
    };
    let plant = translation::to_c(&Module::parse(wasm)?, &is_called)?;
    let included = [
        ("machine.h", include_str!("c/machine.h")),
        ("instructions.h", include_str!("c/instructions.h")),
        ("host.h", include_str!("c/host.h")),
        ("plant.h", &plant),
        ("calls.h", include_str!("c/calls.h")),
        functions,
    ];
    let stack_pages = LEAST_STACK_PAGES + ((STACK_BYTES_PER_VARIABLE * variables) >> 16);
    let includes: String =
        included.iter().map(|(name, _)| format!("#include \"{name}\"\n")).collect();
    let main = format!(
        "/* The FMU {identifier}, as build-fmu generated it. Compile this file alone, with any C99 compiler.\n \
         * Define FMI{number}_FUNCTION_PREFIX as {identifier}_ to link it beside other FMUs. */\n\n\
         #define FMU_FMI_VERSION {number}\n#define STACK_PAGES {stack_pages}\n\n\
         #ifdef __GNUC__\n#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n#endif\n\n{includes}"
    );
    let mut files = Vec::from(included.map(|(name, text)| (name.to_owned(), text.to_owned())));
    files.push((main_file(identifier), main));
    if version == Version::Three {
        files.push(("buildDescription.xml".into(), build_description(identifier)));
    }
    Ok(files)
}

/// An identifier is a name in C, and so needs no escaping.
fn build_description(identifier: &str) -> String {
    let file = main_file(identifier);
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<fmiBuildDescription fmiVersion="3.0">
  <BuildConfiguration modelIdentifier="{identifier}">
    <SourceFileSet language="C99">
      <SourceFile name="{file}"/>
    </SourceFileSet>
  </BuildConfiguration>
</fmiBuildDescription>
"#
    )
}
