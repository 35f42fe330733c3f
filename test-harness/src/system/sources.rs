//! Finds and opens the files that a system names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use tempfile::TempDir;

use super::ssp::{check_root, unsupported};
use crate::files::xml::Element;
use crate::importer::archive::{self, Unpacked};
use crate::importer::fmu::{Fmu, InterfaceType};

pub const DEFAULT_DESCRIPTION: &str = "SystemStructure.ssd";

/// Whether a path is that of a .ssp or .ssd file, or of an unpacked .ssp.
pub fn is_system(path: &Path) -> bool {
    has_extension(path, "ssp")
        || has_extension(path, "ssd")
        || path.join(DEFAULT_DESCRIPTION).is_file()
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// Where relative names start.
#[derive(Clone)]
pub struct Base {
    pub folder: PathBuf,
    /// The folder of the archive that it is in. No name may lead out of that.
    pub fence: Option<PathBuf>,
}

/// A system structure description.
pub struct Document {
    pub root: Element,
    pub name: String,
    pub base: Base,
}

/// All that has been opened for one system.
#[derive(Default)]
pub struct Sources {
    pub paths: Vec<PathBuf>,
    fmus: HashMap<(PathBuf, Option<bool>), Arc<Fmu>>,
    /// After the FMUs, whose libraries may be in them.
    folders: Vec<TempDir>,
    so_far: Unpacked,
}

impl Sources {
    /// A .ssd file, or the one in a package that is named, or else its default one.
    pub fn document(
        &mut self,
        path: &Path,
        variant: Option<&str>,
        fence: Option<PathBuf>,
    ) -> Result<Document> {
        let (mut file, mut fence) = (std::path::absolute(path)?, fence);
        self.paths.push(file.clone());
        if !has_extension(path, "ssd") {
            let (folder, unpacked) = archive::as_folder(path, &mut self.so_far)?;
            fence = unpacked.as_ref().map(|_| folder.clone()).or(fence);
            self.folders.extend(unpacked);
            let name = variant.unwrap_or(DEFAULT_DESCRIPTION);
            file = folder.join(name);
            ensure!(file.is_file() && !name.contains(['/', '\\']), "it has no {name} at its root");
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let root = Element::read(&file)
            .and_then(|root| check_root(&root, "SystemStructureDescription").map(|()| root));
        let base = Base { folder: file.parent().unwrap_or(&file).into(), fence };
        self.paths.push(file);
        Ok(Document { root: root.with_context(|| name.clone())?, name, base })
    }

    /// The file that an element's `source` names, and what follows its `#`.
    pub fn find<'e>(
        &mut self,
        element: &'e Element,
        base: &Base,
    ) -> Result<(PathBuf, Option<&'e str>)> {
        let source = element.required("source")?;
        let (name, fragment) =
            source.split_once('#').map_or((source, None), |it| (it.0, Some(it.1)));
        if name.is_empty() || name.split('/').next().is_some_and(|first| first.contains(':')) {
            return Err(unsupported(
                element,
                format!("the source {source:?}, which is no path of a file,"),
            ));
        }
        let path =
            base.folder.join(percent_decode_str(name).decode_utf8_lossy().replace('\\', "/"));
        let real = path
            .canonicalize()
            .map_err(|problem| element.problem(format!("can't find {name}: {problem}")))?;
        let fence = base.fence.as_ref().map(|fence| fence.canonicalize()).transpose()?;
        ensure!(
            fence.is_none_or(|fence| real.starts_with(fence)),
            element.problem(format!("{name} is outside the archive"))
        );
        self.paths.push(path.clone());
        Ok((path, fragment))
    }

    /// Components with one source and interface share their FMU.
    pub fn fmu(&mut self, path: PathBuf, interface: Option<InterfaceType>) -> Result<Arc<Fmu>> {
        let key = (path.canonicalize()?, interface.map(|it| it == InterfaceType::CoSimulation));
        if let Some(fmu) = self.fmus.get(&key) {
            return Ok(fmu.clone());
        }
        let fmu = Fmu::read(&key.0, &mut self.so_far)?;
        let chosen = interface.unwrap_or(fmu.interface_type());
        let fmu = Arc::new(fmu.with_interface(chosen)?);
        self.fmus.insert(key, fmu.clone());
        Ok(fmu)
    }
}
