//! `build-fmu new`.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use toml::Value;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const FILES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("../template/Cargo.toml.in")),
    ("src/lib.rs", include_str!("../template/lib.rs.in")),
    ("README.md", include_str!("../template/README.md.in")),
    (".gitignore", "/dist/\n/target/\n"),
];

pub fn create(folder: &Path) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let model_name = name.strip_prefix("fmu-").unwrap_or(&name);
    ensure!(
        model_name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_'),
        "{name:?} can't name a model: start with a letter, and use only letters, digits, - and _"
    );
    let occupied = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
    ensure!(!occupied, "{} exists and is not empty", folder.display());

    let runtime = runtime_dependency().to_string();
    fs::create_dir_all(folder.join("src"))
        .with_context(|| format!("can't make {}", folder.display()))?;
    for (path, template) in FILES {
        fs::write(
            folder.join(path),
            template.replace("@NAME@", &name).replace("@RUNTIME@", &runtime),
        )?;
    }
    println!("Made {0}. To build it: cd {0} && build-fmu", folder.display());
    Ok(())
}

/// The runtime from wherever this program came from, so that the two match.
fn runtime_dependency() -> Value {
    let beside_source = ["fmu-runtime".to_owned(), format!("fmu-runtime-{VERSION}")]
        .map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name))
        .into_iter()
        .find(|folder| folder.join("Cargo.toml").is_file());
    let source = installed_source().unwrap_or_default();
    let git = source.strip_prefix("git+").and_then(|git| git.split_once('#'));
    let keys = match (git, beside_source) {
        (Some((url, commit)), _) => {
            vec![
                ("git", url.split('?').next().unwrap_or(url).to_owned()),
                ("rev", commit.to_owned()),
            ]
        }
        (None, Some(folder)) if !source.starts_with("registry+") => {
            vec![("path", folder.display().to_string())]
        }
        _ => vec![("version", VERSION.to_owned())],
    };
    let mut dependency: BTreeMap<_, _> =
        keys.into_iter().map(|(key, text)| (key, Value::from(text))).collect();
    dependency.insert("default-features", false.into());
    dependency.into()
}

/// What `cargo install` recorded for this program, such as `git+URL#COMMIT`.
fn installed_source() -> Option<String> {
    let record = env::current_exe().ok()?.parent()?.with_file_name(".crates.toml");
    let record: toml::Table = fs::read_to_string(record).ok()?.parse().ok()?;
    let prefix = format!("build-fmu {VERSION} (");
    let mut installed = record.get("v1")?.as_table()?.keys();
    installed.find_map(|key| Some(key.strip_prefix(&prefix)?.strip_suffix(')')?.to_owned()))
}
