//! Compiling .proto files, with protox.

use std::path::PathBuf;

use miette::Diagnostic;
use protox::Compiler;
use protox::file::{File, FileResolver};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// The file, the byte in it if there is one, and what is wrong.
type Problem = (Option<String>, Option<usize>, String);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(compile, module)?)
}

/// Python finds the files. It gives a source as `str`, and a FileDescriptorProto as `bytes`.
struct Files(std::collections::HashMap<String, Given>);

#[derive(FromPyObject)]
enum Given {
    Source(String),
    Compiled(Vec<u8>),
}

impl FileResolver for Files {
    fn resolve_path(&self, path: &std::path::Path) -> Option<String> {
        path.to_str().map(str::to_owned)
    }

    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match self.0.get(name) {
            Some(Given::Source(text)) => File::from_source(name, text),
            Some(Given::Compiled(data)) => {
                File::decode_file_descriptor_proto(&data[..]).map_err(protox::Error::new)
            }
            None => Err(protox::Error::file_not_found(name)),
        }
    }
}

/// The FileDescriptorSet of the named files and their imports, or else the first problem.
#[pyfunction]
fn compile<'py>(
    py: Python<'py>,
    names: Vec<PathBuf>,
    files: std::collections::HashMap<String, Given>,
    source_info: bool,
) -> (Bound<'py, PyBytes>, Option<Problem>) {
    let work = || {
        let mut compiler = Compiler::with_file_resolver(Files(files));
        compiler.include_source_info(source_info);
        match compiler.include_imports(true).open_files(names) {
            Ok(compiler) => (compiler.encode_file_descriptor_set(), None),
            Err(error) => {
                let at = error
                    .labels()
                    .and_then(Iterator::last)
                    .map(|label| label.offset());
                (
                    Vec::new(),
                    Some((error.file().map(str::to_owned), at, error.to_string())),
                )
            }
        }
    };
    // protox recurses for each level of nesting, which the caller has limited.
    let (data, problem) = py.detach(|| tfwire_core::stack::with_room(64 << 20, work));
    (PyBytes::new(py, &data), problem)
}
