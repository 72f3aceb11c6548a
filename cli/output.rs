//! Writes the output whole or not at all.

use std::io::{self, Write};
use std::path::Path;

/// Refuses to write over an input.
pub fn check(output: &Path, input: &Path, what: &str) -> Result<(), String> {
    match output
        .canonicalize()
        .is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output))
    {
        true => Err(format!(
            "the output {} is the {what} itself",
            output.display()
        )),
        false => Ok(()),
    }
}

pub fn write(path: &Path, bytes: &[u8], is_executable: bool) -> Result<(), String> {
    match replace(path, bytes, is_executable) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write {}: {error}", path.display()))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    if path == Path::new("-") {
        return io::stdout()
            .write_all(bytes)
            .and_then(|()| io::stdout().flush());
    }
    // A device or a pipe must be written to, not replaced.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes);
    }
    // So must the target of a link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(
        if is_executable { 0o777 } else { 0o666 },
    ));
    // tempfile's errors would name its own file, which the user never asked for.
    let directory = path.parent().unwrap_or(&path).canonicalize()?;
    let mut file = builder
        .tempfile_in(directory)
        .map_err(|error| error.kind())?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
