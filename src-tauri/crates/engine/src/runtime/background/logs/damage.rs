//! A seeded property of reading logs of any bytes, with lines about as long as the blocks that are read.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const PIECES: [&[u8]; 9] =
    [b"\n", b"\r", b"\r\n", b"word ", b"\xff", "é".as_bytes(), b"\x1b[31m", b"\x1b]", b" plum-and-pear "];

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        cases: Config::default().cases / 16,
        ..Config::default()
    })]

    #[test]
    fn paging_ends_keeps_its_order_and_shows_no_secret(
        runs in prop::collection::vec((select(&PIECES[..]), select(&[1, 1, 1, 1, 2, 600, BLOCK as usize / 5][..])), 1..8),
    ) {
        let file = tempfile::NamedTempFile::new().unwrap();
        let bytes: Vec<_> = runs.iter().flat_map(|&(piece, times)| piece.repeat(if piece.ends_with(b"\n") { times.min(600) } else { times })).collect();
        std::fs::write(&file, bytes).unwrap();
        let log = Log::file(file.path());
        for mut place in [Some(LogPlace::From { at: 0 }), Some(LogPlace::End { unless: None })] {
            while let Some(now) = place {
                let page = log.page(&now, Redactor::new(vec!["plum-and-pear".into()], Vec::new())).unwrap();
                prop_assert!(page.lines.is_sorted_by(|one, next| one.at < next.at));
                prop_assert!(page.lines.iter().all(|line| !line.text().contains("plum-and-pear")));
                place = match now {
                    LogPlace::From { at } => page.later.inspect(|&later| assert!(later > at)).map(|at| LogPlace::From { at }),
                    LogPlace::Before { at } if page.earlier >= Some(at) => panic!("it stays at {at}"),
                    _ => page.earlier.map(|at| LogPlace::Before { at }),
                };
            }
        }
    }
}
