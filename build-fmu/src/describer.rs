//! Asks a built library about its plant, through C alone, so that it may come from any Rust version.

use std::env::consts::DLL_SUFFIX;
use std::ffi::{CString, c_char, c_int};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cargo_metadata::Package;
use libloading::Library;
use model_description::{ModelDescription, ModelStructure};
use tempfile::TempPath;

use crate::plant::{Layout, library_name};
use crate::variant::Interface;

type Text = *const c_char;
type Answer = *mut Vec<u8>;
type Receive = unsafe extern "C" fn(Answer, *const u8, usize);

/// The table that fmu-runtime's `export!` puts into a describing build.
#[repr(C)]
#[derive(Clone, Copy)]
struct Functions {
    description: unsafe extern "C" fn(Text, bool, bool, Answer, Receive) -> c_int,
    review:
        unsafe extern "C" fn(Text, *const *const u8, *const usize, usize, Answer, Receive) -> c_int,
}

pub struct Describer {
    package: CString,
    functions: Functions,
    _library: Library,
    /// A copy, since cargo's next build replaces its own file.
    pub path: TempPath,
}

/// modelDescription.xml for FMI 3, as the plant's runtime wrote it and as types.
pub struct Described {
    pub xml: String,
    pub description: ModelDescription,
}

impl Describer {
    pub fn load(library: &Path, package: &Package) -> Result<Self> {
        let path = tempfile::Builder::new().suffix(DLL_SUFFIX).tempfile()?.into_temp_path();
        fs::copy(library, &path)?;
        // SAFETY: it is the user's own plant, which they asked to have built and run.
        let library = unsafe { Library::new(&*path) }?;
        let symbol = format!("fmuRuntimeDescriber_{}", library_name(package));
        // SAFETY: a symbol of this name is such a table.
        let functions =
            unsafe { library.get::<*const Functions>(symbol).map(|table| **table) }.ok();
        let functions = functions.with_context(|| {
            format!("{} has no fmu_runtime::export! line, or an older fmu-runtime than this build-fmu's", package.name)
        })?;
        Ok(Self {
            package: CString::new(package.name.as_str())?,
            functions,
            _library: library,
            path,
        })
    }

    pub fn describe(&self, interface: Interface, layout: Layout) -> Result<Described> {
        let (is_exchanged, arrays) =
            (interface == Interface::ModelExchange, layout == Layout::Arrays);
        // SAFETY: the library is loaded, and the name ends in a zero.
        let xml = ask(|answer, receive| unsafe {
            (self.functions.description)(
                self.package.as_ptr(),
                is_exchanged,
                arrays,
                answer,
                receive,
            )
        })?;
        Ok(Described { description: ModelDescription::from_xml(&xml)?, xml })
    }

    /// Reviews the plant at serialized states along a run.
    pub fn review(&self, states: &[Vec<u8>]) -> Result<Review> {
        let (starts, sizes): (Vec<_>, Vec<_>) =
            states.iter().map(|it| (it.as_ptr(), it.len())).unzip();
        let (package, count) = (self.package.as_ptr(), states.len());
        // SAFETY: as above, and both lists have `count` elements.
        let answer = ask(|answer, receive| unsafe {
            (self.functions.review)(
                package,
                starts.as_ptr(),
                sizes.as_ptr(),
                count,
                answer,
                receive,
            )
        })?;
        let (verdict, warnings) = answer.split_once('\n').context("no review")?;
        let (derivatives, dependencies) = verdict.split_once(' ').context("no review")?;
        Ok(Review {
            warnings: warnings.into(),
            wrong_derivatives: derivatives.parse()?,
            wrong_dependencies: dependencies.parse()?,
        })
    }
}

pub struct Review {
    /// One on each line.
    pub warnings: String,
    wrong_derivatives: bool,
    wrong_dependencies: bool,
}

impl Review {
    /// The description without what the review has found wrong.
    pub fn correct(&self, Described { xml, description }: &Described) -> Result<Described> {
        let mut corrected = description.clone();
        if self.wrong_derivatives {
            for interface in corrected.co_simulation.iter_mut().chain(&mut corrected.model_exchange)
            {
                interface.provides_directional_derivatives = false;
                interface.provides_adjoint_derivatives = false;
                interface.max_output_derivative_order = None;
            }
        }
        if self.wrong_dependencies {
            let ModelStructure { outputs, continuous_state_derivatives, initial_unknowns, .. } =
                &mut corrected.model_structure;
            let unknowns =
                [outputs, continuous_state_derivatives, initial_unknowns].into_iter().flatten();
            unknowns.for_each(|unknown| unknown.dependencies = None);
        }
        let xml = if self.wrong_derivatives || self.wrong_dependencies {
            corrected.to_xml()?
        } else {
            xml.clone()
        };
        Ok(Described { xml, description: corrected })
    }
}

/// The text that a function passes to its callback: an answer, or with a status other than 0 an error.
fn ask(function: impl FnOnce(Answer, Receive) -> c_int) -> Result<String> {
    unsafe extern "C" fn receive(answer: Answer, bytes: *const u8, count: usize) {
        // SAFETY: `answer` is the list below, and the library passes `count` bytes.
        unsafe { (*answer).extend(std::slice::from_raw_parts(bytes, count)) };
    }
    let mut answer = Vec::new();
    let status = function(&mut answer, receive);
    let text = String::from_utf8(answer)?;
    ensure!(status == 0, "{text}");
    Ok(text)
}
