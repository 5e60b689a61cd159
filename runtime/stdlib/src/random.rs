//! `_random`: the Mersenne Twister, MT19937, seeded and sampled as CPython does it.

use std::cell::RefCell;

use brevi_runtime::objects::int::arithmetic::check_size;
use brevi_runtime::{
    Args, Class, ClassDef, Header, Module, Nullable, R, Ref, Tuple, V, bail, builtins, error, object, ops,
};
use num_bigint::{BigInt, Sign};

pub fn init(module: &Module) -> R<()> {
    module.add_classes(&[&RANDOM]);
    Ok(())
}

static RANDOM: ClassDef = ClassDef::of::<Random>("_random.Random").subclassable().builtins(&[Random::BUILTINS]);

const WORDS: usize = 624;

struct Twister {
    state: [u32; WORDS],
    /// The next word to give. At `WORDS`, they have all been used.
    index: usize,
}

impl Twister {
    /// The reference generator's `init_by_array`. The key is not empty.
    fn seeded(key: &[u32]) -> Twister {
        let spread = |word: u32, factor: u32| (word ^ (word >> 30)).wrapping_mul(factor);
        let mut state = [19_650_218; WORDS];
        (1..WORDS).for_each(|at| state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32));
        let keyed = WORDS.max(key.len());
        for (round, at) in (1..WORDS).cycle().take(keyed + WORDS - 1).enumerate() {
            state[at] = if round < keyed {
                let place = round % key.len();
                (state[at] ^ spread(state[at - 1], 1_664_525)).wrapping_add(key[place]).wrapping_add(place as u32)
            } else {
                (state[at] ^ spread(state[at - 1], 1_566_083_941)).wrapping_sub(at as u32)
            };
            if at == WORDS - 1 {
                state[0] = state[at];
            }
        }
        state[0] = 1 << 31;
        Twister { state, index: WORDS }
    }

    #[inline(never)]
    fn twist(&mut self) {
        const OFFSET: usize = 397;
        let state = &mut self.state;
        let mut renew = |at: usize, next: usize, far: usize| {
            let joined = (state[at] & 1 << 31) | (state[next] & !(1 << 31));
            state[at] = state[far] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        };
        // In three stretches, so that no index wraps within a loop.
        (0..WORDS - OFFSET).for_each(|at| renew(at, at + 1, at + OFFSET));
        (WORDS - OFFSET..WORDS - 1).for_each(|at| renew(at, at + 1, at + OFFSET - WORDS));
        renew(WORDS - 1, 0, OFFSET - 1);
        self.index = 0;
    }

    /// The top `count` bits of the next word, for a count from 1 to 32.
    #[inline]
    fn bits(&mut self, count: u32) -> u32 {
        if self.index >= WORDS {
            self.twist();
        }
        let mut word = self.state[self.index];
        self.index += 1;
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        (word ^ (word >> 18)) >> (32 - count)
    }
}

#[object(RANDOM)]
struct Random {
    #[untraced]
    twister: Box<RefCell<Twister>>,
}

fn entropy() -> Vec<u32> {
    use std::hash::{BuildHasher, RandomState};
    // The hasher's keys are the operating system's randomness, but a forked child shares them with its parent.
    let (keys, moment) = (RandomState::new(), (std::process::id(), std::time::SystemTime::now()));
    (0..WORDS).map(|index| keys.hash_one((moment, index)) as u32).collect()
}

#[builtins]
impl Random {
    fn __new__(class: &Class, _args: Args) -> Ref<Random> {
        let twister = Box::new(RefCell::new(Twister { state: [0; WORDS], index: 0 }));
        Ref::with_class(class, Random { header: Header::new(), twister })
    }

    fn __init__(&self, args: Args) -> R<()> {
        match args.only_positional("Random")? {
            seed @ ([] | [_]) => self.seed(seed.first().filter(|seed| !seed.is_none())),
            _ => bail!(TypeError, "Random() requires 0 or 1 argument"),
        }
    }

    fn seed(&self, n: Nullable<&V>) -> R<()> {
        let key = match n.map(|seed| (seed, seed.as_int())) {
            None => entropy(),
            Some((_, Some(int))) => int.to_big().magnitude().to_u32_digits(),
            Some((seed, None)) => BigInt::from(ops::hash(seed)? as u64).magnitude().to_u32_digits(),
        };
        self.twister.replace(Twister::seeded(if key.is_empty() { &[0] } else { &key }));
        Ok(())
    }

    fn random(&self) -> f64 {
        let mut twister = self.twister.borrow_mut();
        let (high, low) = (twister.bits(27), twister.bits(26));
        (i64::from(high) << 26 | i64::from(low)) as f64 / (1i64 << 53) as f64
    }

    fn getrandbits(&self, k: i32) -> R<V> {
        let count = u32::try_from(k).map_err(|_| error!(ValueError, "number of bits must be non-negative"))?;
        let mut twister = self.twister.borrow_mut();
        if (1..=32).contains(&count) {
            return Ok(twister.bits(count).into());
        }
        check_size(count.into())?;
        let words = (0..count).step_by(32).map(|at| (at, twister.bits((count - at).min(32))));
        Ok(match count {
            ..128 => words.map(|(at, word)| i128::from(word) << at).sum::<i128>().into(),
            _ => BigInt::new(Sign::Plus, words.map(|(_, word)| word).collect()).into(),
        })
    }

    fn getstate(&self) -> Ref<Tuple> {
        let twister = self.twister.borrow();
        Tuple::from_vec(twister.state.iter().map(|&word| word.into()).chain([twister.index.into()]).collect())
    }

    fn setstate(&self, state: &V) -> R<()> {
        let Some(state) = state.downcast::<Tuple>() else { bail!(TypeError, "state vector must be a tuple") };
        let Some((words, [index])) = state.items().split_first_chunk::<WORDS>() else {
            bail!(ValueError, "state vector is the wrong size");
        };
        let mut state = [0; WORDS];
        for (word, value) in state.iter_mut().zip(words) {
            *word = ops::to_machine_int::<u64>(value, "unsigned long")? as u32;
        }
        let index = usize::try_from(ops::to_machine_int::<i64>(index, "long")?).ok().filter(|&index| index <= WORDS);
        self.twister.replace(Twister { state, index: index.ok_or_else(|| error!(ValueError, "invalid state"))? });
        Ok(())
    }
}
