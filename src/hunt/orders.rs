//! Orders that cover the pairs of a suite's tests. All but [`scattered`] keep each file and each class in one piece.
//!
//! The usual order and its reverse put every test before every other. That misses a polluter whose work a *cleaner*
//! between the two undoes. [`Tree::orders_past_cleaners`] adds a few orders so that, for any polluter, victim and
//! cleaner, one has the polluter before the victim and the cleaner elsewhere.

use crate::model::TestId;
use std::collections::HashMap;

/// A wider group is split into runs of its members. The number of orders grows with the widest.
const WIDEST_GROUP: usize = 16;

/// Tests in their files, classes and parameters. No group has just one member.
#[derive(Debug)]
pub enum Tree {
    Test(TestId),
    Group(Vec<Tree>),
}

/// Where a group stands, for a rule that puts its members in order.
#[derive(Clone, Copy)]
struct Place<'a> {
    members: &'a [Tree],
    depth: usize,
}

impl Tree {
    /// A tree whose groups are at most [`WIDEST_GROUP`] wide.
    pub fn narrow(tests: &[TestId]) -> Self {
        Self::grown(tests, 0, WIDEST_GROUP)
    }

    /// A tree with the groups that the tests themselves have.
    pub fn natural(tests: &[TestId]) -> Self {
        Self::grown(tests, 0, usize::MAX)
    }

    /// `level` counts the names that all these tests have in common.
    fn grown(tests: &[TestId], level: usize, widest: usize) -> Self {
        let mut branches: Vec<Vec<TestId>> = Vec::new();
        let mut positions = HashMap::new();
        for test in tests {
            // A test that has no further name is a branch by itself.
            let name = names_of(test).nth(level).ok_or(test);
            let position = *positions.entry(name).or_insert(branches.len());
            if position == branches.len() {
                branches.push(Vec::new());
            }
            branches[position].push(test.clone());
        }
        let grow = |branch: &Vec<TestId>| match &branch[..] {
            [first, rest @ ..] if rest.iter().all(|other| other == first) => Self::Test(first.clone()),
            _ => Self::grown(branch, level + 1, widest),
        };
        Self::group_of(branches.iter().map(grow).collect(), widest)
    }

    fn group_of(mut members: Vec<Self>, widest: usize) -> Self {
        if members.len() == 1 {
            return members.remove(0);
        }
        if members.len() <= widest {
            return Self::Group(members);
        }
        let mut runs = Vec::new();
        let mut members = members.into_iter().peekable();
        while members.peek().is_some() {
            runs.push(Self::group_of(members.by_ref().take(widest).collect(), widest));
        }
        Self::group_of(runs, widest)
    }

    fn members(&self) -> &[Self] {
        match self {
            Self::Test(_) => &[],
            Self::Group(members) => members,
        }
    }

    /// The most members that any group has.
    pub fn width(&self) -> usize {
        self.members().iter().map(Self::width).fold(self.members().len(), usize::max)
    }

    /// The most groups that lie within each other.
    fn height(&self) -> usize {
        self.members().iter().map(|member| member.height() + 1).max().unwrap_or_default()
    }

    fn has_any(&self, is_wanted: &dyn Fn(&TestId) -> bool) -> bool {
        match self {
            Self::Test(test) => is_wanted(test),
            Self::Group(members) => members.iter().any(|member| member.has_any(is_wanted)),
        }
    }

    /// The tests, with the members of each group at the positions that `arrange` gives.
    fn order(&self, arrange: &dyn Fn(Place) -> Vec<usize>) -> Vec<TestId> {
        let mut order = Vec::new();
        self.add_to(&mut order, 0, arrange);
        order
    }

    fn add_to(&self, order: &mut Vec<TestId>, depth: usize, arrange: &dyn Fn(Place) -> Vec<usize>) {
        match self {
            Self::Test(test) => order.push(test.clone()),
            Self::Group(members) => {
                for position in arrange(Place { members, depth }) {
                    members[position].add_to(order, depth + 1, arrange);
                }
            }
        }
    }

    fn shuffle_into(self, order: &mut Vec<TestId>, rng: &mut fastrand::Rng) {
        match self {
            Self::Test(test) => order.push(test),
            Self::Group(mut members) => {
                rng.shuffle(&mut members);
                for member in members {
                    member.shuffle_into(order, rng);
                }
            }
        }
    }

    /// The orders that the usual one and its reverse need beside them to get past any one cleaner.
    pub fn orders_past_cleaners(&self) -> Vec<Vec<TestId>> {
        // Where the cleaner shares a group with just one of the two, that group must run against the direction of the
        // group around all three. Any two depths differ in some bit.
        let by_depth = (0..bits_to_count(self.height())).map(|bit| {
            self.order(&|place| {
                let positions = 0..place.members.len();
                if has_bit(place.depth, bit) { positions.rev().collect() } else { positions.collect() }
            })
        });
        // Otherwise all three are in different members of one group, with the cleaner's in between. The highest bit in
        // which the outer two differ puts them in different halves, and each half then turns the cleaner away.
        let by_halves = (0..bits_to_count(self.width())).map(|bit| {
            self.order(&|place| {
                let bit = bit % bits_to_count(place.members.len()).max(1);
                let mut positions: Vec<usize> = (0..place.members.len()).rev().collect();
                positions.sort_by_key(|&position| has_bit(position, bit));
                positions
            })
        });
        let with_reverse = |order: Vec<TestId>| [reversed(&order), order];
        by_depth.chain(by_halves).flat_map(with_reverse).collect()
    }

    /// How many of [`Tree::adjacent_order`] it takes until each member of a group has run right before each other.
    pub fn adjacent_orders(&self) -> usize {
        self.width().next_multiple_of(2)
    }

    /// One row of a Williams square for each group. These get past any number of cleaners.
    pub fn adjacent_order(&self, row: usize) -> Vec<TestId> {
        self.order(&|place| {
            // The square needs an even size, and leaving out a member that was made up breaks no pair of the others.
            let size = place.members.len().next_multiple_of(2);
            let zigzag = |column: usize| if column % 2 == 1 { column.div_ceil(2) } else { size - column / 2 };
            let positions = (0..size).map(|column| (zigzag(column) + row) % size);
            positions.filter(|&position| position < place.members.len()).collect()
        })
    }

    /// Four orders: with the chosen tests first and last, and with the rest in both directions.
    pub fn orders_around(&self, is_chosen: &dyn Fn(&TestId) -> bool) -> [Vec<TestId>; 4] {
        let chosen_first = |is_backwards: bool| {
            self.order(&|place| {
                let mut positions: Vec<usize> = (0..place.members.len()).collect();
                if is_backwards {
                    positions.reverse();
                }
                positions.sort_by_cached_key(|&position| !place.members[position].has_any(is_chosen));
                positions
            })
        };
        let (forwards, backwards) = (chosen_first(false), chosen_first(true));
        [reversed(&backwards), reversed(&forwards), forwards, backwards]
    }
}

/// A random order with each file cut into at most so many `pieces`.
///
/// Where a file's set-up is the cleaner, only the last test of the file can harm those of other files. Each piece
/// gives one more test that place.
pub fn scattered(tests: &[TestId], pieces: usize, rng: &mut fastrand::Rng) -> Vec<TestId> {
    let mut all_pieces = Vec::new();
    for of_one_file in tests.chunk_by(|one, other| one.path() == other.path()) {
        let mut shuffled = Vec::new();
        Tree::natural(of_one_file).shuffle_into(&mut shuffled, rng);
        all_pieces.extend(shuffled.chunks(shuffled.len().div_ceil(pieces)).map(<[TestId]>::to_vec));
    }
    rng.shuffle(&mut all_pieces);
    all_pieces.concat()
}

pub fn reversed(order: &[TestId]) -> Vec<TestId> {
    order.iter().rev().cloned().collect()
}

fn names_of(test: &TestId) -> impl Iterator<Item = &str> {
    [test.path()].into_iter().chain(test.suites()).chain([test.bare_name()])
}

/// How many bits tell so many things apart.
fn bits_to_count(count: usize) -> u32 {
    count.next_power_of_two().trailing_zeros()
}

fn has_bit(number: usize, bit: u32) -> bool {
    number >> bit & 1 == 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    fn random_suite(rng: &mut fastrand::Rng, size: usize) -> Vec<TestId> {
        let (files, classes) = (rng.usize(1..25), rng.usize(1..4));
        let mut tests: Vec<TestId> = (0..size)
            .map(|number| {
                let class = ["", "A::", "A::B::"][rng.usize(..classes)];
                let name = if rng.bool() { format!("test_{number}") } else { format!("test_rows[{number}]") };
                TestId::new(&format!("{}.py", rng.usize(..files)), &format!("{class}{name}"))
            })
            .collect();
        tests.sort();
        tests
    }

    fn covering_orders(tests: &[TestId]) -> Vec<Vec<TestId>> {
        [vec![tests.to_vec(), reversed(tests)], Tree::narrow(tests).orders_past_cleaners()].concat()
    }

    #[test]
    fn some_order_gets_each_polluter_past_each_cleaner_to_each_victim() {
        let mut rng = fastrand::Rng::with_seed(16);
        for _ in 0..25 {
            let size = rng.usize(3..45);
            let tests = random_suite(&mut rng, size);
            let positions_in = |order: &Vec<TestId>| -> Vec<usize> {
                assert_eq!(order.len(), tests.len());
                tests.iter().map(|test| order.iter().position(|other| other == test).unwrap()).collect()
            };
            let orders: Vec<Vec<usize>> = covering_orders(&tests).iter().map(positions_in).collect();
            for (polluter, victim) in (0..size).flat_map(|one| (0..size).map(move |other| (one, other))) {
                for cleaner in (0..size).filter(|&cleaner| ![polluter, victim].contains(&cleaner)) {
                    let shows_it = |at: &Vec<usize>| {
                        at[polluter] < at[victim] && !(at[polluter]..at[victim]).contains(&at[cleaner])
                    };
                    assert!(
                        polluter == victim || orders.iter().any(shows_it),
                        "{polluter} {cleaner} {victim} {tests:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn five_thousand_tests_take_few_orders_however_they_are_laid_out() {
        for per_file in [1, 50, 5000] {
            let test = |number| TestId::new(&format!("{}.py", number / per_file), &format!("test_{number}"));
            let tests: Vec<TestId> = (0..5000).map(test).collect();
            assert_eq!(Tree::narrow(&tests).orders_past_cleaners().len(), 12);
        }
    }

    #[test]
    fn no_order_takes_a_file_apart() {
        let tests = random_suite(&mut fastrand::Rng::with_seed(3), 300);
        let files = tests.iter().map(TestId::path).collect::<HashSet<_>>().len();
        for order in covering_orders(&tests) {
            assert_eq!(order.chunk_by(|one, other| one.path() == other.path()).count(), files);
        }
    }

    #[test]
    fn a_scattered_order_has_each_test_once_and_no_more_pieces_than_allowed() {
        let mut rng = fastrand::Rng::with_seed(4);
        let tests = random_suite(&mut rng, 300);
        let files = tests.iter().map(TestId::path).collect::<HashSet<_>>().len();
        for pieces in [1, 4] {
            let mut order = scattered(&tests, pieces, &mut rng);
            let stretches = order.chunk_by(|one, other| one.path() == other.path()).count();
            assert!((files * pieces / 2..=files * pieces).contains(&stretches), "{stretches} of {files} files");
            order.sort();
            assert_eq!(order, tests);
        }
    }

    #[test]
    fn each_test_of_a_file_runs_right_before_each_other() {
        for size in 2..20 {
            let tests: Vec<TestId> = (0..size).map(|number| TestId::new("a.py", &format!("test_{number}"))).collect();
            let tree = Tree::natural(&tests);
            let orders: Vec<Vec<TestId>> = (0..tree.adjacent_orders()).map(|row| tree.adjacent_order(row)).collect();
            let pairs: HashSet<&[TestId]> = orders.iter().flat_map(|order| order.windows(2)).collect();
            assert_eq!(pairs.len(), size * (size - 1));
        }
    }

    #[test]
    fn a_chosen_test_runs_before_and_after_all_others() {
        let tests = random_suite(&mut fastrand::Rng::with_seed(5), 40);
        let orders = Tree::natural(&tests).orders_around(&|test| *test == tests[17]);
        let positions = orders.map(|order| order.iter().position(|test| *test == tests[17]).unwrap());
        assert_eq!(positions, [39, 39, 0, 0]);
    }
}
