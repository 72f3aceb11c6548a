//! A command's manual pages and shell completions. Only tests compile this, so the commands carry no
//! flag or code for it. `tools/release` keeps the files by setting `OPDWARF_SHARE`.

use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;

#[test]
fn the_manual_and_completions_have_every_flag() {
    let scratch = tempfile::tempdir().unwrap();
    let share = std::env::var_os("OPDWARF_SHARE").map_or(scratch.path().into(), PathBuf::from);
    let directory = |path: &str| {
        fs::create_dir_all(share.join(path)).unwrap();
        share.join(path)
    };
    let mut command = crate::Args::command().disable_help_subcommand(true);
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
            assert!(completions.iter().all(|it| it.contains(flag)), "{flag}");
        }
    }
}
