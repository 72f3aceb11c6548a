//! Debug files that are fetched by build id, from servers that behave well and badly.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use object::build::elf::{Builder, SectionData};

use crate::support::debuginfod::{Mock, client};
use crate::support::{BUNDLE, Dir, Ran, try_build};

/// As text, this build id would lead out of the cache.
const ID: &[u8] = b"../x";
const CACHED: &str = "cache/2e2e2f78/debuginfo";
const LOOKUP: &str = "inline-chain --pc 0x1000 --op-index 1";
const ANSWER: &str = "bar_inl[bar.h:10]\ninlined @ main[main.c:3]\n";

/// The example with this build id, and with or without its DWARF.
fn example(id: &[u8], has_dwarf: bool) -> Vec<u8> {
    let built = try_build(BUNDLE).unwrap();
    let mut builder = Builder::read(&*built).unwrap();
    for section in builder.sections.iter_mut() {
        section.delete = !has_dwarf && section.name.starts_with(b".debug");
    }
    let note = [
        &[4, 0, 0, 0, id.len() as u8, 0, 0, 0, 3, 0, 0, 0],
        &b"GNU\0"[..],
        id,
    ]
    .concat();
    let section = builder.sections.add();
    (section.sh_type, section.sh_addralign) = (object::elf::SHT_NOTE, 4);
    (section.name, section.data) = (".note.gnu.build-id".into(), SectionData::Data(note.into()));
    let mut bytes = Vec::new();
    builder.write(&mut bytes).unwrap();
    bytes
}

fn stripped() -> Dir {
    let dir = Dir::new();
    dir.write("a.out", example(ID, false));
    dir
}

/// The client may hang up at any time, so a failure to write is none of the test's.
fn send(mut stream: &TcpStream, status: u16, length: Option<usize>, body: &[u8]) {
    let length = length.map_or(String::new(), |length| {
        format!("Content-Length: {length}\r\n")
    });
    let head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\n{length}\r\n");
    _ = stream.write_all(&[head.as_bytes(), body].concat());
}

fn serving(status: u16, body: Vec<u8>) -> Mock {
    Mock::new(move |stream, _| send(&stream, status, Some(body.len()), &body))
}

fn wait_for_hang_up(mut stream: TcpStream) {
    _ = stream.read(&mut [0]);
}

fn look_up(dir: &Dir, urls: &str, variables: &[(&str, &str)]) -> Ran {
    let named = variables
        .iter()
        .map(|(name, value)| (format!("DEBUGINFOD_{name}"), value));
    Ran::of(client(dir, urls, LOOKUP).envs(named))
}

/// The lookup has only a symbol to go by, says `why`, and leaves nothing in the cache.
#[track_caller]
fn is_refused(server: &Mock, variables: &[(&str, &str)], why: &str) {
    let dir = stripped();
    let ran = look_up(&dir, &server.url, variables);
    assert!(ran.code == 1 && ran.out.contains(why), "{ran:?}");
    let left = fs::read_dir(dir.path(CACHED).parent().unwrap());
    assert_eq!(left.map_or(0, Iterator::count), 0);
}

#[test]
fn a_file_is_fetched_once_and_only_when_asked_for() {
    let (dir, server) = (stripped(), serving(200, example(ID, true)));
    assert_eq!(look_up(&dir, " ", &[]).code, 1);
    for (line, code) in [(LOOKUP, 1), ("dwlint a.out", 2)] {
        let line = format!("{line} --no-debuginfod");
        assert_eq!(Ran::of(&mut client(&dir, &server.url, &line)).code, code);
    }
    dir.write("whole", example(ID, true));
    Ran::of(&mut client(&dir, &server.url, "dwlint whole")).ok();
    assert!(server.requests().is_empty() && !dir.path("cache").exists());

    Ran::of(&mut client(
        &dir,
        &format!("{}/", server.url),
        "dwlint a.out",
    ))
    .ok();
    let ran = look_up(&dir, &server.url, &[]);
    assert_eq!((&*ran.out, &*ran.err), (ANSWER, ""));
    assert_eq!(dir.read(CACHED), example(ID, true));
    let requests = server.requests();
    assert!(requests.len() == 1 && requests[0].starts_with("get /buildid/2e2e2f78/debuginfo "));
}

#[test]
fn the_stand_ins_fetch_unless_they_are_told_not_to() {
    for name in ["addr2line", "llvm-symbolizer"] {
        let (dir, server) = (stripped(), serving(200, example(ID, true)));
        for (flag, requests) in [("--no-debuginfod", 0), ("", 1)] {
            let line = format!("inline-chain --as {name} -e a.out {flag} 0x1000");
            let ran = Ran::of(&mut client(&dir, &server.url, &line));
            assert_eq!(ran.out.contains("foo.h:2"), requests == 1, "{ran:?}");
            assert_eq!(server.requests().len(), requests);
        }
    }
}

#[test]
fn a_miss_is_remembered_for_as_long_as_the_cache_says() {
    let (dir, server) = (stripped(), serving(404, Vec::new()));
    assert!(
        look_up(&dir, &server.url, &[])
            .out
            .contains("does not have it")
    );
    assert!(
        look_up(&dir, &server.url, &[])
            .out
            .contains("a short while ago")
    );
    assert_eq!((server.requests().len(), dir.read(CACHED).len()), (1, 0));
    dir.write("cache/cache_miss_s", "0\n");
    assert_eq!(
        look_up(&dir, &serving(200, example(ID, true)).url, &[]).ok(),
        ANSWER
    );
}

#[test]
fn a_wrong_or_cut_file_never_enters_the_cache() {
    let wrong = serving(200, example(b"else", true));
    is_refused(
        &wrong,
        &[],
        "sent a file that has build id 656c7365, not 2e2e2f78",
    );
    assert_eq!(wrong.requests().len(), 1);
    is_refused(
        &serving(200, b"<html>".into()),
        &[],
        "sent a file that cannot be read",
    );
    for (states_length, why) in [(true, "broke off its reply"), (false, "cut short")] {
        let file = example(ID, true);
        let length = states_length.then_some(file.len());
        let cut = Mock::new(move |stream, _| send(&stream, 200, length, &file[..file.len() - 9]));
        is_refused(&cut, &[], why);
    }
}

#[test]
fn a_file_without_dwarf_does_not_hide_a_later_servers() {
    let dir = stripped();
    assert_ne!(
        look_up(&dir, &serving(200, example(ID, false)).url, &[]).code,
        0
    );
    assert_eq!(
        look_up(&dir, &serving(200, example(ID, true)).url, &[]).ok(),
        ANSWER
    );
}

#[test]
fn a_wrong_file_in_the_cache_is_replaced() {
    let dir = stripped();
    fs::create_dir_all(dir.path(CACHED).parent().unwrap()).unwrap();
    dir.write(CACHED, example(b"else", true));
    assert_eq!(
        look_up(&dir, &serving(200, example(ID, true)).url, &[]).ok(),
        ANSWER
    );
}

#[test]
fn each_server_is_tried_and_errors_are_retried() {
    let file = example(ID, true);
    let flaky = Mock::new(move |stream, earlier| {
        send(&stream, if earlier < 2 { 503 } else { 200 }, None, &file);
    });
    let (missing, wrong) = (
        serving(404, Vec::new()),
        serving(200, example(b"else", true)),
    );
    let urls = format!(
        "{} {}\n{}",
        missing.url,
        wrong.url,
        flaky.url.replace("http://", "")
    );
    assert_eq!(look_up(&stripped(), &urls, &[]).ok(), ANSWER);
    assert_eq!(
        [missing, wrong, flaky].map(|server| server.requests().len()),
        [1, 1, 3]
    );

    let failing = serving(503, Vec::new());
    is_refused(&failing, &[("RETRY_LIMIT", "4")], "gave HTTP status 503");
    assert_eq!(failing.requests().len(), 5);
}

#[test]
fn a_silent_server_times_out_and_is_then_left_alone() {
    let (dir, silent) = (stripped(), Mock::new(|stream, _| wait_for_hang_up(stream)));
    dir.write("b.out", example(b".two", false));
    let mut command = client(&dir, &silent.url, "dwlint a.out b.out");
    let ran = Ran::of(
        command
            .env("DEBUGINFOD_TIMEOUT", "1")
            .env("DEBUGINFOD_RETRY_LIMIT", "0"),
    );
    assert_eq!(
        ran.err
            .matches("did not reply within DEBUGINFOD_TIMEOUT")
            .count(),
        2,
        "{ran:?}"
    );
    assert!(silent.requests().len() == 1 && !dir.path(CACHED).exists());
}

#[test]
fn a_slow_reply_is_given_up() {
    let dripping = Mock::new(|mut stream, _| {
        send(&stream, 200, None, &[]);
        while stream.write_all(&[0]).is_ok() {
            std::thread::sleep(Duration::from_millis(50));
        }
    });
    is_refused(
        &dripping,
        &[("TIMEOUT", "1"), ("RETRY_LIMIT", "0")],
        "DEBUGINFOD_TIMEOUT",
    );
    is_refused(
        &dripping,
        &[("MAXTIME", "1")],
        "did not finish within DEBUGINFOD_MAXTIME",
    );
}

#[test]
fn a_file_may_not_exceed_the_size_limit() {
    let unsized_reply = Mock::new(|stream, _| send(&stream, 200, None, &example(ID, true)));
    for server in [
        serving(200, example(ID, true)),
        serving(406, Vec::new()),
        unsized_reply,
    ] {
        is_refused(
            &server,
            &[("MAXSIZE", "100")],
            "larger than DEBUGINFOD_MAXSIZE",
        );
        assert!(server.requests()[0].contains("x-debuginfod-maxsize: 100"));
    }
}

#[test]
fn headers_and_passwords_are_sent_and_not_shown() {
    let (dir, server) = (stripped(), serving(200, example(ID, true)));
    dir.write(
        "headers",
        "\u{feff}X-Token: a:secret\r\n \r\nX-Other: 2\r\n",
    );
    let variables = [
        ("HEADERS_FILE", "headers"),
        ("VERBOSE", "1"),
        ("PROGRESS", "1"),
    ];
    let ran = look_up(&dir, &server.url.replace("//", "//me:secret@"), &variables);
    let size = example(ID, true).len();
    let progress = format!("{size} of {size} bytes from {}", server.url);
    assert!(
        ran.err.contains(&progress) && ran.err.contains("saved as"),
        "{ran:?}"
    );
    assert!(ran.out == ANSWER && !ran.err.contains("secret"), "{ran:?}");
    let request = &server.requests()[0];
    for header in ["x-token: a:secret", "x-other: 2", "authorization: basic "] {
        assert!(request.contains(header), "{request}");
    }
}

#[test]
fn nothing_is_asked_with_a_setting_that_cannot_be_followed() {
    let server = serving(200, example(ID, true));
    is_refused(
        &server,
        &[("MAXSIZE", "10M")],
        "DEBUGINFOD_MAXSIZE is `10M`",
    );
    is_refused(
        &server,
        &[("HEADERS_FILE", "absent")],
        "DEBUGINFOD_HEADERS_FILE absent",
    );
    let dir = stripped();
    let ran = look_up(&dir, &format!("ima:enforcing {}", server.url), &[]);
    assert!(ran.out.contains("cannot check the signatures"), "{ran:?}");
    dir.write("a.out", example(&[7; 68], false));
    assert!(
        look_up(&dir, &server.url, &[])
            .out
            .contains("the build id has 68 bytes")
    );
    assert!(server.requests().is_empty());
}

#[test]
fn the_cache_has_elfutils_default_places() {
    let (dir, server) = (stripped(), serving(200, example(ID, true)));
    let fetches_into = |xdg: &str, cache: &str| {
        let mut command = client(&dir, &server.url, LOOKUP);
        Ran::of(
            command
                .env_remove("DEBUGINFOD_CACHE_PATH")
                .env("XDG_CACHE_HOME", xdg),
        )
        .ok();
        assert!(
            dir.path(cache).join("2e2e2f78/debuginfo").exists(),
            "{cache}"
        );
    };
    fetches_into("", "home/.cache/debuginfod_client");
    fetches_into("xdg", "xdg/debuginfod_client");
    fs::create_dir(dir.path("home/.debuginfod_client_cache")).unwrap();
    fetches_into("xdg", "home/.debuginfod_client_cache");
}
