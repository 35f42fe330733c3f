//! Compiles an FMU that comes as sources. The library is kept in the user's cache, under a hash of all
//! that went into it, so that this is done once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use model_description::Interface;

use super::platform;
use super::reporter::say;
use crate::files::xml::Element;

/// An FMU leaves the standard's headers to its importer. It may include any of each version's three.
const HEADERS: [([&str; 3], &str); 2] = [
    (
        ["fmi2Functions.h", "fmi2FunctionTypes.h", "fmi2TypesPlatform.h"],
        include_str!("headers/fmi2.h"),
    ),
    (
        ["fmi3Functions.h", "fmi3FunctionTypes.h", "fmi3PlatformTypes.h"],
        include_str!("headers/fmi3.h"),
    ),
];
/// An FMU that has its own copy of the headers then exports the plain names too.
const FLAGS: [&str; 5] = [
    "-O2",
    "-fPIC",
    "-ffp-contract=off",
    "-DFMI2_OVERRIDE_FUNCTION_PREFIX",
    "-DFMI3_OVERRIDE_FUNCTION_PREFIX",
];
const MOST_NESTING: usize = 32;
const MOST_LINES_SHOWN: usize = 20;

#[derive(Hash)]
struct SourceFile {
    name: String,
    flags: Vec<String>,
}

pub struct Sources {
    folder: PathBuf,
    identifier: String,
    files: Vec<SourceFile>,
    link_flags: Vec<String>,
    has_cpp: bool,
}

impl Sources {
    /// `None` if the FMU lists none for this interface and platform.
    pub fn find(fmu: &Path, interface: &Interface) -> Result<Option<Self>> {
        let (folder, identifier) = (fmu.join("sources"), interface.model_identifier.clone());
        let listed = interface
            .source_files
            .iter()
            .map(|name| SourceFile { name: name.clone(), flags: Vec::new() });
        let description = folder.join("buildDescription.xml");
        let mut sources = Self {
            folder,
            identifier,
            files: listed.collect(),
            link_flags: Vec::new(),
            has_cpp: false,
        };
        if description.is_file() {
            let (root, tuple) = (Element::read(&description)?, platform::tuple());
            // Some FMUs have only one configuration, under a name that they once had.
            let is_named = |it: &&Element| {
                root.children.len() == 1 || it.get("modelIdentifier") == Some(&sources.identifier)
            };
            let for_platform = |platform| {
                root.children.iter().filter(is_named).find(|it| it.get("platform") == platform)
            };
            if let Some(configuration) = for_platform(Some(&tuple)).or(for_platform(None)) {
                sources.configure(configuration)?;
            }
        }
        sources.has_cpp |= sources
            .files
            .iter()
            .any(|it| [".cpp", ".cc", ".cxx"].iter().any(|end| it.name.ends_with(end)));
        Ok(sources.files.first().is_some_and(|_| sources.folder.is_dir()).then_some(sources))
    }

    fn configure(&mut self, configuration: &Element) -> Result<()> {
        self.files.clear();
        for set in configuration.children.iter().filter(|it| it.name == "SourceFileSet") {
            let mut flags = Vec::new();
            if let Some(language) = set.get("language").map(str::to_lowercase) {
                self.has_cpp |= language.starts_with("c++");
                flags.extend(
                    language
                        .strip_prefix('c')
                        .filter(|it| it.ends_with(|it: char| it.is_ascii_digit()))
                        .map(|it| format!("-std=gnu{it}")),
                );
            }
            if set.get("compiler").is_none_or(|it| it.contains("gcc") || it.contains("clang")) {
                flags.extend(
                    set.get("compilerOptions")
                        .unwrap_or_default()
                        .split_whitespace()
                        .map(String::from),
                );
            }
            for child in &set.children {
                match (child.name.as_str(), child.get("value")) {
                    ("IncludeDirectory", _) => flags.push(format!("-I{}", child.required("name")?)),
                    ("PreprocessorDefinition", _) if child.is_true("optional") => {}
                    ("PreprocessorDefinition", None) => {
                        flags.push(format!("-D{}", child.required("name")?))
                    }
                    ("PreprocessorDefinition", Some(value)) => {
                        flags.push(format!("-D{}={value}", child.required("name")?))
                    }
                    _ => {}
                }
            }
            for file in set.children.iter().filter(|it| it.name == "SourceFile") {
                self.files
                    .push(SourceFile { name: file.required("name")?.into(), flags: flags.clone() });
            }
        }
        for library in configuration.children.iter().filter(|it| it.name == "Library") {
            self.link_flags.extend([
                format!("-L../binaries/{}", platform::tuple()),
                format!("-l{}", library.required("name")?),
            ]);
        }
        Ok(())
    }

    /// The path of the library.
    pub fn compiled(&self) -> Result<PathBuf> {
        let compiler = find_compiler("CC", ["cc", "gcc", "clang"])?;
        let linker = if self.has_cpp {
            find_compiler("CXX", ["c++", "g++", "clang++"])?
        } else {
            compiler.clone()
        };
        let mut hasher = DefaultHasher::new();
        (
            &compiler,
            &linker,
            &self.identifier,
            &self.files,
            &self.link_flags,
            FLAGS,
            HEADERS,
            platform::tuple(),
        )
            .hash(&mut hasher);
        hash_files(&self.folder, &mut hasher, 0)?;
        hash_files(
            &self.folder.with_file_name("binaries").join(platform::tuple()),
            &mut hasher,
            0,
        )?;
        let cache =
            dirs::cache_dir().context("this user has no folder for caches")?.join("fmu-harness");
        let (kept, name) = (
            cache.join(format!("{:016x}", hasher.finish())),
            platform::library_name(&self.identifier),
        );
        if kept.join(&name).is_file() {
            return Ok(kept.join(name));
        }

        say(format_args!(
            "compiling {} with {}; the library is kept in {}",
            self.identifier,
            linker.join(" "),
            kept.display()
        ));
        fs::create_dir_all(&kept).with_context(|| format!("can't make {}", kept.display()))?;
        let work = tempfile::tempdir_in(&cache)?;
        for (name, text) in HEADERS.iter().flat_map(|(names, text)| names.map(|name| (name, text)))
        {
            fs::write(work.path().join(name), text)?;
        }
        let object = |index: usize| work.path().join(format!("{index}.o"));
        for (index, SourceFile { name, flags }) in self.files.iter().enumerate() {
            let mut command = self.command(&compiler);
            command
                .args(FLAGS)
                .args(flags)
                .args(["-I.", "-I"])
                .arg(work.path())
                .arg("-c")
                .arg(Path::new(".").join(name));
            run(command.arg("-o").arg(object(index)))?;
        }
        let mut command = self.command(&linker);
        command.arg("-shared").args((0..self.files.len()).map(object)).args(&self.link_flags);
        // Else its calls to its own functions could go to a function of the same name in the host.
        command.args(cfg!(target_os = "linux").then_some("-Wl,-Bsymbolic"));
        run(command.args(["-lm", "-o"]).arg(work.path().join(&name)))?;
        // In one step, since another process may be doing the same.
        fs::rename(work.path().join(&name), kept.join(&name))?;
        Ok(kept.join(name))
    }

    fn command(&self, words: &[String]) -> Command {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&self.folder);
        command
    }
}

/// The program, with any flags that the environment variable gives it.
fn find_compiler(variable: &str, usual: [&str; 3]) -> Result<Vec<String>> {
    let given: Vec<_> =
        env::var(variable).unwrap_or_default().split_whitespace().map(String::from).collect();
    let is_on_path = |name: &&str| {
        let file = format!("{name}{}", env::consts::EXE_SUFFIX);
        env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .any(|folder| folder.join(&file).is_file())
    };
    let found = Some(given)
        .filter(|it| !it.is_empty())
        .or_else(|| Some(vec![usual.into_iter().find(is_on_path)?.into()]));
    found.with_context(|| {
        format!("there is none of {} here; install one, or name it in {variable}", usual.join(", "))
    })
}

fn hash_files(folder: &Path, hasher: &mut DefaultHasher, depth: usize) -> Result<()> {
    ensure!(depth <= MOST_NESTING, "its folders nest past the limit of {MOST_NESTING}");
    for path in platform::entries(folder) {
        (depth, path.file_name()).hash(hasher);
        if path.is_dir() {
            hash_files(&path, hasher, depth + 1)?;
        } else if path.is_file() {
            fs::read(&path)?.hash(hasher);
        }
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("can't run {program}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let shown: Vec<_> = errors.lines().take(MOST_LINES_SHOWN).collect();
    ensure!(output.status.success(), "{program} failed:\n{}", shown.join("\n"));
    Ok(())
}
