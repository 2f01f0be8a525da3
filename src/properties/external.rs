//! A search that goes a layer at a time gives what a plain queue does: on disk or in memory, in any number of
//! processes, however small its buckets, and wherever it is taken up again.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};

use fastrand::Rng;
use itertools::Itertools;
use tempfile::TempDir;

use super::engines::lively;
use super::families;
use super::harness::{Check, Specimen, ensure, for_all, on_each_engine, on_eval, pick, same, told};
use super::plain::Plain;
use crate::base::limits::{Halt, Limit, Limits, Run, lock};
use crate::engine::{Settings, Space};
use crate::lang::eval::Case;
use crate::lang::typing::rules::Hint;
use crate::proof::invariant::prove;
use crate::search::bfs::Census;
use crate::search::external::{
    Conclusion, ExternalContext, Message, SearchRequest, Transport, UnmarkedFiles, WorkFolder,
};
use crate::search::in_parallel;
use crate::solve::search_at;

const MAX_STATES: u64 = 600;
const MAX_DEPTH: usize = 40;

/// How many searches have kept only two layers.
static FORGETFUL: AtomicU64 = AtomicU64::new(0);

/// The post between threads that stand for processes.
struct Channels {
    to: Vec<Sender<Message>>,
    from: Mutex<Vec<Receiver<Message>>>,
}

impl Transport for Channels {
    fn exchange(&self, messages: Vec<Message>, _: &Limits) -> Run<Vec<Message>> {
        self.to.iter().zip(messages).try_for_each(|(to, message)| to.send(message)).or(Err(Limit::Peer))?;
        lock(&self.from).iter().map(|from| from.recv().or(Err(Limit::Peer.into()))).collect()
    }
}

fn contexts(folders: &[Option<TempDir>]) -> Vec<ExternalContext> {
    let mut inboxes = folders.iter().map(|_| Vec::new()).collect_vec();
    let mut connect = |inbox: usize| {
        let (sender, receiver) = channel();
        inboxes[inbox].push(receiver);
        sender
    };
    let outboxes = folders.iter().map(|_| (0..folders.len()).map(&mut connect).collect()).collect_vec();
    let external = |(process, (to, from))| {
        let folder: &Option<TempDir> = &folders[process];
        let folder = folder.as_ref().map(|folder| WorkFolder {
            path: folder.path().into(),
            stamp: process as u64,
            unmarked: UnmarkedFiles { solve_is_symmetric: false, count_is_symmetric: Some(false) },
            tell: |_| {},
            _lock: None,
        });
        ExternalContext::shared(
            folder,
            process,
            folders.len(),
            Box::new(Channels { to, from: Mutex::new(from) }),
        )
    };
    outboxes.into_iter().zip(inboxes).enumerate().map(external).collect()
}

/// The quest for a count with no limits.
fn count_of(space: &Space) -> SearchRequest {
    let is_symmetric = space.is_symmetric();
    SearchRequest {
        case: 1,
        seeks_goal: false,
        is_symmetric,
        is_plain: false,
        max_depth: None,
        max_states: None,
    }
}

/// What process 0 concludes.
fn search(space: &Space, folders: &[Option<TempDir>], request: SearchRequest) -> Result<Conclusion, String> {
    let conclusions = in_parallel(contexts(folders), |external| {
        if external.process > 0 {
            external.await_instruction(space.limits())?;
        }
        let is_disproved =
            || Ok(request.seeks_goal && external.process == 0 && prove(space, None)?.is_some());
        search_at(&external, space, request, &is_disproved).map_err(Halt::from)
    });
    told(space.case, conclusions.into_iter().next().expect("a process"))
}

fn check(case: &Case, rng: &mut Rng) -> Check {
    let eval = on_eval();
    let Ok(reference) = Space::new(case, &eval) else { return Ok(()) };
    let plain = Plain::search(&reference, MAX_STATES);
    if plain.reached.values().any(|reached| reached.depth() > MAX_DEPTH) {
        return Ok(());
    }
    // A count keeps no paths, so it may pick another state to stand for a form. That shows if the symmetry is wrong.
    let can_count = !reference.is_symmetric() || matches!(reference.find_asymmetry(20_000), Ok(None));
    on_each_engine(rng, None, |settings, rng| {
        let mut settings = Settings {
            engine: settings.engine,
            threads: settings.threads,
            thresholds: settings.thresholds,
            log: Some(|note| _ = FORGETFUL.fetch_add(note.contains("can be undone").into(), Relaxed)),
            ..Settings::default()
        };
        settings.thresholds.search.bucket_words = pick(rng, [1, 8, 64, 1 << 12]);
        settings.thresholds.search.fan_in = pick(rng, [2, 3, 64]);
        let space = told(case, Space::new(case, &settings))?;
        let is_on_disk = rng.u8(..4) == 0;
        let folders =
            (0..rng.usize(1..=3)).map(|_| is_on_disk.then(|| TempDir::new().unwrap())).collect_vec();
        let request =
            SearchRequest { is_plain: rng.u8(..8) == 0, max_states: Some(MAX_STATES), ..count_of(&space) };
        // On disk, each of these goes on from the one before.
        for max_depth in [Some(rng.usize(..6)), None, Some(rng.usize(..6))].into_iter().filter(|_| can_count)
        {
            check_count(&plain, max_depth, search(&space, &folders, SearchRequest { max_depth, ..request }))?;
        }
        if case.rules.goal.is_none() {
            return Ok(());
        }
        let request = SearchRequest { seeks_goal: true, ..request };
        let _ = search(&space, &folders, SearchRequest { max_states: Some(rng.u64(..20)), ..request });
        check_solution(&plain, case, search(&space, &folders, request))
    })
}

fn check_count(plain: &Plain, depth: Option<usize>, found: Result<Conclusion, String>) -> Check {
    let found = found.map(|found| if let Conclusion::Counted(census) = found { Some(census) } else { None });
    let goes_beyond = |depth| plain.sound().any(|reached| reached.depth() > depth);
    let what = format!("the census to {depth:?}");
    match (depth, &plain.halt) {
        (Some(depth), _) if goes_beyond(depth) => {
            same(&what, found, Ok(Some(Census { is_partial: true, ..plain.up_to(depth).0 })))
        }
        (Some(_), Some(_)) => Ok(()),
        // Without paths, nothing says which of a layer's errors comes first.
        (None, Some((halt, _))) => {
            ensure(found.is_err(), || format!("there is {found:?} in place of {halt:?}"))
        }
        (_, None) => same(&what, found, Ok(Some(plain.up_to(usize::MAX).0))),
    }
}

fn check_solution(plain: &Plain, case: &Case, found: Result<Conclusion, String>) -> Check {
    match (found, plain.shortest()) {
        // The limit is held against whole layers, so the last may still have something.
        (_, Err(halt)) if halt.is(Limit::States) => Ok(()),
        (Ok(Conclusion::Hopeless), expected) => same("the path", None, expected.ok().flatten()),
        (found, expected) => {
            let path =
                found.map(|found| if let Conclusion::Solved(path, _) = found { Some(path) } else { None });
            same("the path", path, told(case, expected))
        }
    }
}

#[test]
fn layers_agree_with_a_plain_queue() {
    for_all(80, lively, |_, case, rng| check(case, rng));
}

#[test]
fn so_they_do_where_moves_can_be_undone() {
    for_all(50, families::any, |_, case, rng| check(case, rng));
    let is_whole_run = std::env::var("PUZZLERUN_SEED").is_err();
    assert!(!is_whole_run || FORGETFUL.load(Relaxed) >= 20, "only {FORGETFUL:?} searches kept two layers");
}

#[test]
fn a_state_from_another_process_must_be_inside_its_types() {
    let counting_to = |most| {
        let rules = format!(
            "state.n = {{ type = '0..{most}', start = 0 }}\nmove = [{{ name = 'up', do = 'n += 1' }}]"
        );
        rules.as_str().load().unwrap()
    };
    let (cases, settings) = ([counting_to(70), counting_to(127)], on_eval());
    let results = in_parallel(contexts(&[None, None]).into_iter().zip(&cases), |(external, case)| {
        let space = Space::new(case, &settings)?;
        if external.process > 0 {
            external.await_instruction(space.limits())?;
        }
        Ok(search_at(&external, &space, count_of(&space), &|| Ok(false)).map(drop)?)
    });
    let refusal = told(&cases[0], results[0].clone()).unwrap_err();
    assert!(refusal.contains("`n` has a value outside its type") && refusal.contains("another process"));
}

/// Three dials, whose order does not matter: 27 states, of 10 forms.
const DIALS: &str = "state.dial = { type = '[3] 0..2', start = [0, 0, 0] }
move = [{ name = 'turn {i}', for = 'i in 0..2', do = 'dial[i] = (dial[i] + 1) % 3' }]
symmetry.do = 'dial = sort(dial)'
goal.when = false";

#[test]
fn searches_with_and_without_the_symmetry_go_on_side_by_side_in_one_folder() {
    let (case, settings) = (DIALS.load().unwrap(), on_eval());
    let symmetric = told(&case, Space::new(&case, &settings)).unwrap();
    let spaces = [(told(&case, symmetric.without(&[Hint::Symmetry])).unwrap(), 27), (symmetric, 10)];
    for (processes, seeks_goal) in [1, 2].into_iter().cartesian_product([false, true]) {
        let folders = (0..processes).map(|_| Some(TempDir::new().unwrap())).collect_vec();
        let files = || std::fs::read_dir(folders[0].as_ref().unwrap()).unwrap().count();
        for max_states in [3, 8, 27, 27] {
            for (space, states) in &spaces {
                let request = SearchRequest { seeks_goal, max_states: Some(max_states), ..count_of(space) };
                match search(space, &folders, request) {
                    Ok(Conclusion::Counted(census)) => assert_eq!(census.states, *states),
                    other => assert!(other.is_err() && max_states < *states),
                }
            }
            assert!(files() >= 2, "one search has removed the files of the other");
        }
        assert_eq!(files(), 2, "each search leaves its answer");
    }
}

#[test]
fn processes_must_agree_on_the_symmetry_and_the_starts() {
    let (case, settings) = (DIALS.load().unwrap(), on_eval());
    let first = told(&case, Space::new(&case, &settings)).unwrap();
    let others = [
        (first.without(&[Hint::Symmetry]), "whether to use `[symmetry]`"),
        (first.begun_at(vec![1]), "other start states"),
    ];
    for (second, complaint) in others {
        let second = told(&case, second).unwrap();
        let results =
            in_parallel(contexts(&[None, None]).into_iter().zip([&first, &second]), |(external, space)| {
                if external.process > 0 {
                    external.await_instruction(space.limits())?;
                }
                Ok(search_at(&external, space, count_of(&first), &|| Ok(false)).map(drop)?)
            });
        for result in results {
            let refusal = told(&case, result).unwrap_err();
            assert!(refusal.contains("process 1") && refusal.contains(complaint), "{refusal}");
        }
    }
}
