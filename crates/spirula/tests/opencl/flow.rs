//! Control flow without declared structure.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirula_base::Result;
use spirula_interp::Interpreter;
use spirula_ir::{Module, Specialization};
use spirula_opencl::Lowered;
use spirula_runtime::{Address, Control, Dispatch, Engine, Memory};

use crate::harness::{Test, input, prologue};
use crate::shorthand::assembly;

const LANES: usize = 8;

/// The successors of each block. The first block is the entry, and one without successors ends the walk.
struct Graph(Vec<Vec<usize>>);

impl Graph {
    fn random(random: &mut SmallRng) -> Self {
        let (count, backward) = (random.random_range(2..14), random.random_range(0.0..0.5));
        let mut successors = |block| match random.random_range(0..12) {
            _ if block + 1 == count => Vec::new(),
            0 => Vec::new(),
            kind => Vec::from_iter((0..[1, 2, 2, 4][kind % 4]).map(|_| {
                let first = if random.random_bool(backward) { 1 } else { block + 1 };
                random.random_range(first..count)
            })),
        };
        Self((0..count).map(&mut successors).collect())
    }

    /// The blocks that can be reached without going through `avoided`, each after its dominators.
    fn reached(&self, avoided: Option<usize>) -> Vec<usize> {
        let (mut order, mut pending) = (Vec::new(), vec![0]);
        while let Some(block) = pending.pop() {
            if !order.contains(&block) && Some(block) != avoided {
                order.push(block);
                pending.extend(&self.0[block]);
            }
        }
        order
    }

    /// For each block but the entry, the last of those that every path to it goes through.
    fn dominators(&self) -> Vec<usize> {
        let (mut dominators, all) = (vec![0; self.0.len()], self.reached(None));
        for &avoided in &all {
            let others = self.reached(Some(avoided));
            let behind = all.iter().filter(|&block| *block != avoided && !others.contains(block));
            behind.for_each(|&block| dominators[block] = avoided);
        }
        dominators
    }

    /// Whether some cycle has several entries.
    fn is_irreducible(&self) -> bool {
        let (dominators, mut left) = (self.dominators(), self.reached(None));
        let dominates = |above, block| {
            std::iter::successors(Some(block), |&it| (it != 0).then(|| dominators[it]))
                .any(|it| it == above)
        };
        let is_last = |block: usize, left: &[usize]| {
            self.0[block].iter().all(|&next| dominates(next, block) || !left.contains(&next))
        };
        while let Some(position) = left.iter().position(|&block| is_last(block, &left)) {
            left.swap_remove(position);
        }
        !left.is_empty()
    }

    /// Each block hashes what it is passed with what its dominator last made, and branches on that.
    /// `None` for a walk that is too long.
    fn walk(&self, dominators: &[usize], seed: u32) -> Option<u32> {
        let (mut made, mut block, mut hash) = (vec![seed; self.0.len()], 0, seed);
        for _ in 0..100 {
            hash =
                hash.wrapping_mul(69069).wrapping_add(made[dominators[block]] >> 7) ^ block as u32;
            made[block] = hash;
            match &self.0[block][..] {
                [] => return Some(hash),
                next => block = next[(hash >> 20) as usize % next.len()],
            }
        }
        None
    }

    /// With `joins`, every walk ends in one block, which adds the number of lanes that are together there.
    fn kernel(&self, dominators: &[usize], joins: bool) -> String {
        let mut code = prologue("u32", "u32")
            + "%seed = Load %u32 (PtrAccessChain %g_u32 %in %i); %mine = PtrAccessChain %g_u32 %out %i\n";
        let blocks = self.reached(None);
        let phi = |leads: &dyn Fn(&[usize]) -> bool| -> String {
            let sources = blocks.iter().filter(|&&block| leads(&self.0[block]));
            sources.map(|block| format!(" %h{block} %b{block}")).collect()
        };
        for &block in &blocks {
            code += &match block {
                0 => "Branch %b0; %b0:; %h0 = IAdd %u32 (IMul %u32 %seed 69069:u32) (ShiftRightLogical %u32 %seed 7:u32)\n".into(),
                _ => format!(
                    "%b{block}:; %p{block} = Phi %u32{}; %h{block} = BitwiseXor %u32 {block}:u32 \
                     (IAdd %u32 (IMul %u32 %p{block} 69069:u32) (ShiftRightLogical %u32 %h{} 7:u32))\n",
                    phi(&|next| next.contains(&block)),
                    dominators[block]
                ),
            };
            let choice = |mask| {
                format!("(BitwiseAnd %u32 (ShiftRightLogical %u32 %h{block} 20:u32) {mask}:u32)")
            };
            code += &match self.0[block][..] {
                [] if joins => "Branch %end\n".into(),
                [] => format!("Store %mine %h{block}; Return\n"),
                [a, b] if a != b => {
                    format!("BranchConditional (IEqual %bool {} 0:u32) %b{a} %b{b}\n", choice(1))
                }
                [a, b, c, d] => format!("Switch {} %b{d} 0 %b{a} 1 %b{b} 2 %b{c}\n", choice(3)),
                ref next => format!("Branch %b{}\n", next[0]),
            };
        }
        if joins {
            code += &format!("%end:; %last = Phi %u32{}\n", phi(&<[_]>::is_empty));
            code += "Store %mine (IAdd %u32 %last (GroupNonUniformIAdd %u32 3:u32 Reduce 1:u32)); Return";
        }
        code
    }
}

/// A graph, its kernel, a seed for each lane, and where the walks from those end.
fn cases(seed: u64) -> impl Iterator<Item = (Graph, String, Vec<u32>, Vec<u32>)> {
    let mut random = SmallRng::seed_from_u64(seed);
    (0..).filter_map(move |number| {
        let (graph, joins) = (Graph::random(&mut random), number % 2 == 0);
        let dominators = graph.dominators();
        let walks = (0..4 * LANES).filter_map(|_| {
            let seed: u32 = random.random();
            Some((
                seed,
                graph.walk(&dominators, seed)?.wrapping_add(if joins { LANES as u32 } else { 0 }),
            ))
        });
        let (seeds, expected): (Vec<_>, Vec<_>) = walks.take(LANES).unzip();
        let code = (seeds.len() == LANES).then(|| graph.kernel(&dominators, joins))?;
        Some((graph, code, seeds, expected))
    })
}

/// Runs a kernel in place, without the validator and the rest of the library, which take longer.
fn run(engine: &dyn Engine, code: &str, words: &mut [u32]) -> Result<()> {
    let module = Module::import(&spirula_spirv::Module::assemble("graph", assembly(code))?)?;
    let choices = Specialization { local_size: Some([LANES as u32, 1, 1]), ..Default::default() };
    let address = 1u64 << 32;
    let dispatch = Dispatch {
        base: [0; 3],
        groups: [1; 3],
        push: [address.to_le_bytes(); 2].concat(),
        buffers: vec![(Address::new(address)?, Memory::new(bytemuck::cast_slice_mut(words))?)],
        views: Vec::new(),
    };
    Lowered::new(&module, &choices)?.compile(engine)?.run(&dispatch, &Control::default()).map(drop)
}

#[test]
fn ten_thousand_graphs_agree_with_a_plain_walk() {
    let (engine, mut irreducible) = (Interpreter::new(std::num::NonZero::new(1)).unwrap(), 0);
    for (graph, code, mut words, expected) in cases(1).take(10_000) {
        run(&engine, &code, &mut words).unwrap();
        assert_eq!(words, expected, "{code}");
        irreducible += usize::from(graph.is_irreducible());
    }
    assert!(irreducible > 1000, "only {irreducible} were irreducible");
}

#[test]
fn irreducible_graphs_agree_with_a_plain_walk_on_both_engines() {
    for (_, code, seeds, expected) in cases(2).filter(|case| case.0.is_irreducible()).take(40) {
        Test::new(code).grid(1, LANES as u32).reading(&seeds).leaves(&expected);
    }
}

/// Many blocks that each add to `%sum`, and then go on as `branch` says for their number.
fn chain(length: u32, branch: impl Fn(u32) -> String, rest: &str) -> Test {
    let add =
        |n| format!("%b{n}:; Store %sum (IAdd %u32 (Load %u32 %sum) {n}:u32); {}\n", branch(n));
    let blocks: String = (0..length).map(add).collect();
    let start = "%sum = Variable %p_u32 Function 0:u32; Branch %b0";
    Test::of("", &format!("{start}; {blocks} %b{length}:; {rest}; Store %mine (Load %u32 %sum)"))
}

#[test]
fn a_long_chain_of_early_exits_does_not_nest() {
    let leave = |n| format!("BranchConditional (IEqual %bool %x {}:u32) %b400 %b{}", n / 4, n + 1);
    chain(400, leave, "").gives(|_, x| (0..=(4 * x).min(399)).sum());
}

#[test]
fn a_long_chain_of_overlapping_jumps_does_not_nest() {
    let skip = |n: u32| {
        let is_set = format!("(INotEqual %bool (BitwiseAnd %u32 %x {}:u32) 0:u32)", 1 << (n % 5));
        if n == 299 {
            "Branch %b300".into()
        } else {
            format!("BranchConditional {is_set} %b{} %b{}", n + 2, n + 1)
        }
    };
    chain(300, skip, "").gives(|_, x| {
        std::iter::successors(Some(0), |n| Some(n + 1 + (x >> (n % 5) & 1)))
            .take_while(|&n| n < 300)
            .sum()
    });
}

#[test]
fn exits_to_many_places_do_not_nest() {
    let leave = |n| match n {
        ..299 => format!("BranchConditional (IEqual %bool %x {n}:u32) %b{} %b{}", 599 - n, n + 1),
        _ => format!("Branch %b{}", n + 1),
    };
    chain(600, leave, "").gives(|_, x| (0..=x).chain(599 - x..600).sum());
}

#[test]
fn a_barrier_after_a_divergent_loop_and_before_a_return_sees_everyone() {
    let body = "%me = BitwiseAnd %u32 %id 31:u32; Branch %head
        %head:; %n = Phi %u32 0:u32 %main_entry %next %again; %next = IAdd %u32 %n 1:u32
        BranchConditional (IEqual %bool %n %me) %found %again
        %again:; BranchConditional (ULessThan %bool %next 20:u32) %head %after
        %found:; Branch %after
        %after:; Store (AccessChain %l_u32 %tile %me) (IAdd %u32 %x %next)
        ControlBarrier 2:u32 2:u32 272:u32
        BranchConditional (ULessThan %bool %me 30:u32) %write %skip; %skip:; Return
        %write:; Store %mine (Load %u32 (AccessChain %l_u32 %tile (BitwiseXor %u32 %me 31:u32)))";
    Test::of("%tile = Variable %l_u32a32 Workgroup", body)
        .gives(|i, _| if i % 32 < 30 { input(i ^ 31) + ((i ^ 31) % 32 + 1).min(20) } else { 0 });
}
