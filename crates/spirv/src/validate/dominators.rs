//! A graph of blocks and its dominator tree, by Lengauer and Tarjan's simple algorithm.

pub(super) const NONE: u32 = u32::MAX;

/// Lists of nodes, one for each node, end to end.
pub(super) struct Edges {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Edges {
    /// Each list keeps the order that `pairs` gives it.
    pub fn new(nodes: usize, pairs: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 1];
        pairs.clone().for_each(|(from, _)| starts[from as usize] += 1);
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        let mut targets = vec![0; starts[nodes] as usize];
        for (from, to) in pairs.rev() {
            starts[from as usize] -= 1;
            targets[starts[from as usize] as usize] = to;
        }
        Self { starts, targets }
    }

    pub fn of(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

/// The tree of the nodes that node 0 reaches.
pub(super) struct Dominators {
    /// The reached nodes in depth-first order, in which a node comes after its dominators.
    pub order: Vec<u32>,
    parent: Vec<u32>,
    /// Where each subtree starts in a walk of the tree, and how many nodes it has.
    spans: Vec<(u32, u32)>,
    /// When the search left each node.
    finished: Vec<u32>,
}

impl Dominators {
    pub fn new(nodes: usize, edges: &[(u32, u32)]) -> Self {
        let successors = Edges::new(nodes, edges.iter().copied());
        let predecessors = Edges::new(nodes, edges.iter().map(|&(from, to)| (to, from)));
        let (mut number, mut finished, mut clock) = (vec![NONE; nodes], vec![NONE; nodes], 0);
        let (mut order, mut searched_from) = (vec![0], vec![0]);
        number[0] = 0;
        let mut stack = vec![(0, successors.of(0).iter())];
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| number[next as usize] == NONE) {
                number[next as usize] = order.len() as u32;
                order.push(next);
                searched_from.push(number[*node as usize] as usize);
                stack.push((next, successors.of(next).iter()));
            } else {
                (finished[*node as usize], clock) = (clock, clock + 1);
                stack.pop();
            }
        }
        let dominators = immediate(&searched_from, |node| {
            let numbers = predecessors.of(order[node]).iter().map(|&from| number[from as usize]);
            numbers.filter(|&from| from != NONE).map(|from| from as usize)
        });
        let (mut parent, mut spans) = (vec![NONE; nodes], vec![(NONE, 1); nodes]);
        for index in (1..order.len()).rev() {
            let (node, above) = (order[index] as usize, order[dominators[index]]);
            parent[node] = above;
            spans[above as usize].1 += spans[node].1;
        }
        let mut next_start = vec![1; nodes];
        spans[0].0 = 0;
        for &node in &order[1..] {
            let (node, above) = (node as usize, parent[node as usize] as usize);
            spans[node].0 = next_start[above];
            next_start[above] += spans[node].1;
            next_start[node] = spans[node].0 + 1;
        }
        Self { order, parent, spans, finished }
    }

    pub fn reaches(&self, node: u32) -> bool {
        self.spans[node as usize].0 != NONE
    }

    /// The immediate dominator.
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.parent[node as usize]).filter(|&parent| parent != NONE)
    }

    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let ((start, size), (at, _)) = (self.spans[above as usize], self.spans[below as usize]);
        at != NONE && at >= start && at - start < size
    }

    /// Whether an edge from a reached node closes a cycle.
    pub fn is_back_edge(&self, from: u32, to: u32) -> bool {
        self.finished[to as usize] >= self.finished[from as usize]
    }
}

/// The immediate dominators of nodes that are numbered in the order of a depth-first search.
fn immediate<I: Iterator<Item = usize>>(
    searched_from: &[usize],
    predecessors: impl Fn(usize) -> I,
) -> Vec<usize> {
    let count = searched_from.len();
    let (mut semi, mut best): (Vec<_>, Vec<_>) = (0..count).map(|node| (node, node)).unzip();
    let (mut ancestor, mut dominator, mut path) =
        (searched_from.to_vec(), vec![0; count], Vec::new());
    // The nodes that wait on each semidominator, as linked lists that end at 0.
    let (mut first_waiting, mut next_waiting) = (vec![0; count], vec![0; count]);
    // The node of least semidominator above `node`, among those numbered past `linked`.
    let mut least = |node: usize, linked: usize, semi: &[usize]| {
        let mut top = node;
        while ancestor[top] > linked {
            path.push(top);
            top = ancestor[top];
        }
        while let Some(below) = path.pop() {
            if semi[best[top]] < semi[best[below]] {
                best[below] = best[top];
            }
            (ancestor[below], top) = (ancestor[top], below);
        }
        best[node]
    };
    for node in (1..count).rev() {
        let mut waiting = first_waiting[node];
        while waiting != 0 {
            let lowest = least(waiting, node, &semi);
            dominator[waiting] = if semi[lowest] < node { lowest } else { node };
            waiting = next_waiting[waiting];
        }
        for from in predecessors(node) {
            semi[node] = semi[node].min(semi[least(from, node, &semi)]);
        }
        next_waiting[node] = std::mem::replace(&mut first_waiting[semi[node]], node);
    }
    for node in 1..count {
        if dominator[node] != semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
    }
    dominator
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By the definition: without `above`, node 0 does not reach `below`.
    fn reaches_without(edges: &[(u32, u32)], above: u32, below: u32) -> bool {
        let mut reached = u32::from(above != 0);
        for &(from, to) in edges.iter().cycle().take(edges.len() * 12) {
            reached |= (reached >> from & u32::from(to != above)) << to;
        }
        reached >> below & 1 == 1
    }

    #[test]
    fn random_graphs_agree_with_the_definition() {
        let mut state = 1u64;
        let mut node = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as u32 % 12
        };
        for _ in 0..500 {
            let edges: Vec<_> = (0..22).map(|_| (node(), node())).collect();
            let tree = Dominators::new(12, &edges);
            for (above, below) in (0..144).map(|pair| (pair / 12, pair % 12)) {
                let expected =
                    reaches_without(&edges, NONE, below) && !reaches_without(&edges, above, below);
                assert_eq!(tree.dominates(above, below), expected, "{above} {below} in {edges:?}");
            }
        }
    }
}
