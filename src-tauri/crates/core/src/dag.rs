//! Walks over things that depend on each other: the one topological sort, reach and longest path.

use std::collections::BTreeSet;

/// What a task is taken to need when no task has an estimate.
const ASSUMED_MINUTES: u32 = 15;

/// For a task without an estimate: the mean of those that have one.
pub fn assumed_minutes(known: impl Iterator<Item = u32>) -> u32 {
    let (sum, count) = known.fold((0_u64, 0), |(sum, count), minutes| (sum + u64::from(minutes), count + 1));
    sum.checked_div(count).map_or(ASSUMED_MINUTES, |mean| mean as u32)
}

/// The `starts`, and all that `next` leads to from them.
pub fn reach<N: Copy + Ord, Next: IntoIterator<Item = N>>(
    starts: impl IntoIterator<Item = N>,
    next: impl Fn(N) -> Next,
) -> BTreeSet<N> {
    let mut reached = BTreeSet::new();
    let mut frontier = Vec::from_iter(starts);
    while let Some(node) = frontier.pop() {
        if reached.insert(node) {
            frontier.extend(next(node));
        }
    }
    reached
}

/// Nodes are numbered from 0. It may hold cycles, so that they can be reported.
#[derive(Debug, Clone)]
pub struct Dag<N = usize> {
    parents: Vec<Vec<N>>,
    children: Vec<Vec<N>>,
}

impl<N: Copy + Ord + From<usize> + Into<usize>> Dag<N> {
    /// `parents` lists what each node waits for.
    pub fn new(parents: Vec<Vec<N>>) -> Self {
        let mut children = vec![Vec::new(); parents.len()];
        for (child, own) in parents.iter().enumerate() {
            own.iter().for_each(|&parent| children[parent.into()].push(child.into()));
        }
        Self { parents, children }
    }

    pub fn parents(&self, node: N) -> &[N] {
        &self.parents[node.into()]
    }

    pub fn children(&self, node: N) -> &[N] {
        &self.children[node.into()]
    }

    /// Those that are reached through `passable` nodes alone.
    pub fn ancestors(&self, node: N, passable: impl Fn(N) -> bool) -> Vec<N> {
        let next = |node| self.parents(node).iter().copied().filter(|&parent| passable(parent));
        Vec::from_iter(reach(next(node), next))
    }

    pub fn descendants(&self, node: N) -> Vec<N> {
        Vec::from_iter(self.with_descendants(self.children(node).iter().copied()))
    }

    pub fn with_ancestors(&self, nodes: impl IntoIterator<Item = N>) -> BTreeSet<N> {
        reach(nodes, |node| self.parents(node).iter().copied())
    }

    pub fn with_descendants(&self, nodes: impl IntoIterator<Item = N>) -> BTreeSet<N> {
        reach(nodes, |node| self.children(node).iter().copied())
    }

    /// Each node after its parents. Those in or behind a cycle are left out.
    pub fn sorted(&self) -> Vec<N> {
        let mut waits_for: Vec<_> = self.parents.iter().map(Vec::len).collect();
        let mut sorted: Vec<_> =
            (0..waits_for.len()).filter(|&place| waits_for[place] == 0).map(N::from).collect();
        let mut next = 0;
        while let Some(&done) = sorted.get(next) {
            for &child in self.children(done) {
                waits_for[child.into()] -= 1;
                if waits_for[child.into()] == 0 {
                    sorted.push(child);
                }
            }
            next += 1;
        }
        sorted
    }

    /// For each node, the weight of the heaviest chain that ends with it.
    pub fn longest_to(&self, weight: impl Fn(N) -> u64) -> Vec<u64> {
        longest(self.sorted().into_iter(), &self.parents, weight)
    }

    /// For each node, the weight of the heaviest chain that starts with it.
    pub fn longest_from(&self, weight: impl Fn(N) -> u64) -> Vec<u64> {
        longest(self.sorted().into_iter().rev(), &self.children, weight)
    }
}

fn longest<N: Copy + Into<usize>>(
    order: impl Iterator<Item = N>,
    earlier: &[Vec<N>],
    weight: impl Fn(N) -> u64,
) -> Vec<u64> {
    let mut lengths = vec![0; earlier.len()];
    for node in order {
        let before = earlier[node.into()].iter().map(|&other| lengths[other.into()]).max();
        lengths[node.into()] = before.unwrap_or(0) + weight(node);
    }
    lengths
}

impl Dag {
    /// Cycles that share no node, each starting from its earliest node.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        let mut stuck = vec![true; self.parents.len()];
        self.sorted().into_iter().for_each(|at| stuck[at] = false);
        let mut visited = vec![false; self.parents.len()];
        let mut cycles = Vec::new();
        for start in (0..self.parents.len()).filter(|&at| stuck[at]) {
            let (mut path, mut at) = (Vec::new(), start);
            while !std::mem::replace(&mut visited[at], true) {
                path.push(at);
                at = self.parents[at].iter().copied().find(|&other| stuck[other]).unwrap_or(at);
            }
            if let Some(entry) = path.iter().position(|&node| node == at) {
                let mut cycle = path.split_off(entry);
                let earliest = (0..cycle.len()).min_by_key(|&place| cycle[place]).unwrap_or(0);
                cycle.rotate_left(earliest);
                cycles.push(cycle);
            }
        }
        cycles
    }
}
