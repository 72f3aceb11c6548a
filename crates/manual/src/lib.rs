//! Writes a command's manual pages and shell completions. Only the commands' tests use this crate, so
//! the commands carry no flag or code for it.

use std::fs;
use std::path::PathBuf;

use clap::Command;
use clap_complete::Shell;

/// Writes the files, and panics if one lacks a flag of the command. They go to a temporary directory,
/// unless `OPDWARF_SHARE` names one, as it does for a release.
pub fn write_and_check(command: Command) {
    let scratch = tempfile::tempdir().unwrap();
    let share = std::env::var_os("OPDWARF_SHARE").map_or(scratch.path().into(), PathBuf::from);
    let directory = |path: &str| {
        fs::create_dir_all(share.join(path)).unwrap();
        share.join(path)
    };
    let mut command = command.disable_help_subcommand(true);
    let name = command.get_name().to_owned();

    let pages = directory("man/man1");
    clap_mangen::generate_to(command.clone(), &pages).unwrap();
    let completions = [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Fish, "fish/vendor_completions.d"),
        (Shell::Zsh, "zsh/site-functions"),
    ]
    .map(|(shell, path)| {
        let file = clap_complete::generate_to(shell, &mut command, &name, directory(path));
        fs::read_to_string(file.unwrap()).unwrap()
    });

    for part in [&command].into_iter().chain(command.get_subcommands()) {
        let page = format!("{}.1", part.get_display_name().unwrap_or(&name));
        let text = fs::read_to_string(pages.join(&page)).unwrap();
        for flag in part.get_arguments().filter_map(clap::Arg::get_long) {
            assert!(text.contains(&flag.replace('-', "\\-")), "{page}: {flag}");
            assert!(
                completions.iter().all(|script| script.contains(flag)),
                "{flag}"
            );
        }
    }
}
