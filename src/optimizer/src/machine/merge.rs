//! Where paths meet: at a forward join, and at the header of a loop.
//!
//! The state after a join starts as the first path's. Wherever another path disagrees, that place is given a
//! [`Form`] loose enough for both and becomes a block parameter. A loop's back edges are seen only after its body has
//! been emitted, so its forms are kept in a plan, and the translation starts again if they change.

use brevi_bytecode::{Label, Reg};
use brevi_ir::{Block, Type, Value};
use brevi_runtime::tier::Blueprint;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Boxed, Dead, Flow, Hold, Kinds, Node, NodeId, Path, Range, ShapeRef, State, Translator, Wide};

/// A root's position, then the fields that lead from it.
type Place = SmallVec<[u16; 4]>;

/// What a block parameter can hold.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Int(Range),
    /// An unsigned word.
    Wide,
    Float,
    Bool,
    Boxed {
        kinds: Kinds,
        hold: Hold,
        shape: Option<ShapeRef>,
    },
}

#[derive(Default)]
struct Plan {
    forms: FxHashMap<Place, Form>,
    is_for_loop: bool,
}

/// What earlier attempts at a translation have learnt.
#[derive(Default)]
pub struct Plans {
    loops: FxHashMap<(Vec<usize>, Label), Plan>,
    /// Loops whose bodies proved too large to copy.
    pub(super) unpeeled: Vec<(Vec<usize>, Label)>,
    pub(super) is_frugal: bool,
}

/// A block that paths can jump to, and the state that it starts in.
pub struct Junction {
    block: Block,
    state: State,
    /// The nodes that are its parameters, in order.
    parameters: Vec<NodeId>,
}

impl Form {
    fn of(node: &Node) -> Form {
        match *node {
            Node::Int { range, .. } => Form::Int(range),
            Node::Wide(Wide { bits: ..=64, .. }) => Form::Wide,
            Node::Float { .. } => Form::Float,
            Node::Bool(_) => Form::Bool,
            _ => Form::boxed(node),
        }
    }

    /// The form of the node once it has a word.
    fn boxed(node: &Node) -> Form {
        let hold = match *node {
            Node::Boxed(boxed) => boxed.hold,
            Node::Virtual(..) | Node::Wide(_) => Hold::Owned,
            Node::Float { word: None, .. } => Hold::Shared,
            Node::Int { range, .. } if !range.is_small() => Hold::Shared,
            _ => Hold::Kept,
        };
        Form::Boxed { kinds: node.kinds(), hold, shape: node.shape() }
    }

    /// The least form that admits both this one's values and the node.
    fn admitting(self, node: &Node) -> Form {
        match (self, Form::of(node), Form::boxed(node)) {
            (Form::Int(range), Form::Int(other), _) => Form::Int(range.hull(other)),
            (Form::Wide, Form::Int(range), _) | (Form::Int(range), Form::Wide, _) if range.low >= 0 => Form::Wide,
            (Form::Wide, Form::Wide, _) | (Form::Float, Form::Float, _) | (Form::Bool, Form::Bool, _) => self,
            (
                Form::Boxed { kinds, hold, shape },
                _,
                Form::Boxed { kinds: more, hold: other_hold, shape: other_shape },
            ) => Form::Boxed {
                kinds: kinds | more,
                hold: hold.max(other_hold),
                shape: shape.filter(|_| shape == other_shape),
            },
            // The nodes that had the unboxed form disagree in their turn, and loosen this further.
            (_, _, boxed) => boxed,
        }
    }
}

impl Plan {
    fn admit(&mut self, place: &Place, nodes: [&Node; 2]) {
        let start = self.forms.get(place).copied().unwrap_or_else(|| Form::of(nodes[0]));
        let form = [nodes[0], nodes[1], nodes[0]].into_iter().fold(start, Form::admitting);
        let form = match form {
            Form::Int(range) if self.is_for_loop => Form::Int(range.widened()),
            form => form,
        };
        self.forms.insert(place.clone(), form);
    }
}

/// Whether everything that `assumed` says is true of `actual`, which is the same machine value.
fn is_still_true(assumed: &Node, actual: &Node) -> bool {
    let has_word = |word: Option<Value>, actual: Option<Value>| word.is_none() || word == actual;
    match (assumed, actual) {
        (&Node::Int { value, range, word }, &Node::Int { value: same, range: narrower, word: own }) => {
            value == same && narrower.is_within(range) && has_word(word, own)
        }
        (&Node::Float { value, word }, &Node::Float { value: same, word: own }) => value == same && has_word(word, own),
        (Node::Bool(_) | Node::Wide(_), _) => assumed == actual,
        (
            Node::Boxed(boxed),
            &(Node::Boxed(Boxed { word, .. })
            | Node::Int { word: Some(word), .. }
            | Node::Float { word: Some(word), .. }),
        ) => boxed.word == word && Form::boxed(assumed).admitting(actual) == Form::boxed(assumed),
        _ => false,
    }
}

/// How one path's nodes correspond to a junction's.
#[derive(Default)]
struct Matching {
    /// The path's node for each of the junction's, in the order in which they were met.
    pairs: Vec<(NodeId, NodeId)>,
    sources: FxHashMap<NodeId, NodeId>,
    /// The path's virtual objects that stay virtual.
    kept_virtual: Vec<NodeId>,
    /// Those that a parameter takes, which must be allocated first.
    escaping: Vec<NodeId>,
    disagrees: bool,
}

impl Translator<'_> {
    /// Continues from the point where the paths meet.
    pub fn join(&mut self, paths: Vec<Path>) -> Flow<()> {
        let mut paths: Vec<_> = paths.into_iter().map(|path| self.on_path(path, Self::sweep)).collect();
        if paths.len() <= 1 {
            return paths.pop().map(|path| self.resume(path)).ok_or(Dead);
        }
        let mut junction = self.settle(&mut paths, &mut Plan::default());
        let first = &paths[0].state;
        let state = &mut junction.state;
        state.linked_frames =
            first.linked_frames.filter(|_| paths.iter().all(|path| path.state.linked_frames == first.linked_frames));
        state.may_be_linked = paths.iter().any(|path| path.state.may_be_linked);
        state.may_have_to_leave = paths.iter().any(|path| path.state.may_have_to_leave);
        // An edge may take references that an older checkpoint does not know of, so this is decided afterwards.
        let checkpoints: Vec<_> = paths.into_iter().map(|path| self.connect(path, &junction).checkpoint).collect();
        junction.state.checkpoint = checkpoints[0].filter(|_| checkpoints.iter().all(|&each| each == checkpoints[0]));
        self.resume(Path { block: junction.block, state: junction.state });
        Ok(())
    }

    /// Continues at the header of a loop, which `entry` leads to. `assigned` are the registers that its body writes.
    pub(super) fn open_loop(&mut self, entry: Path, assigned: &[Reg]) -> Junction {
        let key = (self.context.clone(), entry.state.frame().at);
        let mut plan = self.plans.loops.remove(&key).unwrap_or_else(|| self.first_plan(&entry.state, assigned));
        let mut paths = [entry];
        let mut header = self.settle(&mut paths, &mut plan);
        self.plans.loops.insert(key, plan);
        (header.state.checkpoint, header.state.linked_frames, header.state.may_be_linked) = (None, None, true);
        let [entry] = paths;
        self.connect(entry, &header);
        self.resume(Path { block: header.block, state: header.state.clone() });
        header
    }

    /// Saves an attempt by expecting that assigned locals and the positions of iterators will change.
    fn first_plan(&self, entry: &State, assigned: &[Reg]) -> Plan {
        let mut plan = Plan { is_for_loop: true, ..Plan::default() };
        let registers = &entry.frame().registers;
        let first = entry.roots().count() - entry.stack.len() - registers.len();
        for (index, &id) in registers.iter().enumerate() {
            let place = Place::from_slice(&[(first + index) as u16]);
            match self.node_in(entry, id) {
                Node::Virtual(blueprint @ (Blueprint::RangeIterator | Blueprint::SequenceIterator), fields)
                    if assigned.contains(&Reg(index as u16)) =>
                {
                    let field = usize::from(*blueprint == Blueprint::SequenceIterator);
                    let bounds = if field == 0 { Range::SMALL } else { Range::LENGTH };
                    if let Node::Int { value, range, .. } = *self.node_in(entry, fields[field]) {
                        let later = Node::Int { value, range: Range { high: bounds.high, ..range }, word: None };
                        plan.admit(&place.into_iter().chain([field as u16]).collect(), [&later, &later]);
                    }
                }
                Node::Virtual(..) => {}
                node if id != NodeId::UNBOUND && assigned.contains(&Reg(index as u16)) => {
                    plan.admit(&place, [node, node])
                }
                _ => {}
            }
        }
        plan
    }

    /// Connects a back edge, or asks for another attempt if the header promised too much.
    pub(super) fn close_loop(&mut self, mut path: Path, header: &Junction) {
        let key = (self.context.clone(), header.state.frame().at);
        let mut plan = self.plans.loops.remove(&key).expect("the loop is open");
        if self.conform(&mut path, header, &mut plan) {
            self.connect(path, header);
        } else {
            self.must_restart = true;
        }
        self.plans.loops.insert(key, plan);
    }

    fn on_path(&mut self, path: Path, action: impl FnOnce(&mut Self)) -> Path {
        self.resume(path);
        self.is_merging = true;
        action(self);
        self.is_merging = false;
        self.suspend()
    }

    /// Loosens the plan until all the paths agree with the junction that it gives.
    fn settle(&mut self, paths: &mut [Path], plan: &mut Plan) -> Junction {
        loop {
            let allocated =
                |paths: &[Path]| paths[0].state.nodes.values().filter(|node| matches!(node, Node::Virtual(..))).count();
            let (junction, before) = (self.junction(&paths[0].state, plan), allocated(paths));
            let agree = paths.iter_mut().fold(true, |all, path| self.conform(path, &junction, plan) & all);
            if agree && allocated(paths) == before {
                return junction;
            }
        }
    }

    fn junction(&mut self, model: &State, plan: &Plan) -> Junction {
        let mut junction = Junction { block: self.b.create_block(), state: model.clone(), parameters: Vec::new() };
        junction.state.nodes.clear();
        let mut copies = FxHashMap::default();
        let roots: Vec<_> = (0..)
            .zip(model.roots())
            .map(|(index, id)| {
                self.generalize(model, id, &mut Place::from_slice(&[index]), plan, &mut junction, &mut copies)
            })
            .collect();
        junction.state.roots_mut().zip(roots).for_each(|(root, id)| *root = id);
        junction
    }

    /// The junction's node for one place. It keeps the model's id where it can, so that an instruction's own nodes
    /// survive a join inside it.
    fn generalize(
        &mut self,
        model: &State,
        id: NodeId,
        place: &mut Place,
        plan: &Plan,
        junction: &mut Junction,
        copies: &mut FxHashMap<NodeId, NodeId>,
    ) -> NodeId {
        let form = plan.forms.get(place).copied();
        match (form, id, copies.get(&id)) {
            (None, NodeId::Constant(_), _) => return id,
            (None, _, Some(&copy)) => return copy,
            _ => {}
        }
        let is_free = matches!(id, NodeId::Local(_)) && !junction.state.nodes.contains_key(&id);
        let own = if is_free { id } else { self.fresh_id() };
        let mut parameter = |ty| {
            junction.parameters.push(own);
            self.b.add_param(junction.block, ty)
        };
        let node = match form {
            Some(Form::Int(range)) => Node::Int { value: parameter(Type::I64), range, word: None },
            Some(Form::Wide) => Node::Wide(Wide { low: parameter(Type::I64), high: self.b.iconst(0), bits: 64 }),
            Some(Form::Float) => Node::Float { value: parameter(Type::F64), word: None },
            Some(Form::Bool) => Node::Bool(parameter(Type::Bool)),
            Some(Form::Boxed { kinds, hold, shape }) => {
                Node::Boxed(Boxed { word: parameter(Type::I64), kinds, hold, shape, constant: None })
            }
            None => {
                copies.insert(id, own);
                let mut node = model.nodes[&id].clone();
                if let Node::Virtual(_, fields) = &mut node {
                    for (index, field) in (0..).zip(fields) {
                        place.push(index);
                        *field = self.generalize(model, *field, place, plan, junction, copies);
                        place.pop();
                    }
                }
                node
            }
        };
        junction.state.nodes.insert(own, node);
        own
    }

    /// Allocates what must exist at the junction. Returns whether the path agrees with it; if not, loosens the plan.
    fn conform(&mut self, path: &mut Path, junction: &Junction, plan: &mut Plan) -> bool {
        loop {
            let matching = self.match_up(&path.state, junction, plan);
            if matching.disagrees || matching.escaping.is_empty() {
                return !matching.disagrees;
            }
            let taken = Path { block: path.block, state: std::mem::take(&mut path.state) };
            *path = self.on_path(taken, |t| {
                t.words(&matching.escaping);
                t.sweep();
            });
        }
    }

    fn match_up(&self, state: &State, junction: &Junction, plan: &mut Plan) -> Matching {
        let mut matching = Matching::default();
        for (index, (wanted, actual)) in (0..).zip(junction.state.roots().zip(state.roots())) {
            self.match_place(state, junction, [wanted, actual], &mut Place::from_slice(&[index]), plan, &mut matching);
        }
        matching
    }

    fn match_place(
        &self,
        state: &State,
        junction: &Junction,
        [wanted, actual]: [NodeId; 2],
        place: &mut Place,
        plan: &mut Plan,
        matching: &mut Matching,
    ) {
        if matches!(wanted, NodeId::Constant(_)) && wanted == actual {
            return;
        }
        let (assumed, node) = (self.node_in(&junction.state, wanted), self.node_in(state, actual));
        let agrees = match (matching.sources.get(&wanted), assumed, node) {
            (Some(&source), ..) => source == actual,
            _ if matches!(wanted, NodeId::Constant(_)) => false,
            _ if junction.parameters.contains(&wanted) => {
                matching.escaping.extend(matches!(node, Node::Virtual(..)).then_some(actual));
                Form::of(assumed).admitting(node) == Form::of(assumed)
            }
            (None, Node::Virtual(blueprint, fields), Node::Virtual(own, own_fields)) => {
                let is_alike =
                    blueprint == own && fields.len() == own_fields.len() && !matching.kept_virtual.contains(&actual);
                if is_alike {
                    matching.kept_virtual.push(actual);
                    for (index, (&field, &own_field)) in (0..).zip(fields.iter().zip(own_fields)) {
                        place.push(index);
                        self.match_place(state, junction, [field, own_field], place, plan, matching);
                        place.pop();
                    }
                }
                is_alike
            }
            _ => is_still_true(assumed, node),
        };
        if !agrees {
            matching.disagrees = true;
            plan.admit(place, [assumed, node]);
        } else if matching.sources.insert(wanted, actual).is_none() {
            matching.pairs.push((wanted, actual));
        }
    }

    /// Emits the edge: boxes what the junction takes boxed, and gives a reference to each of its owning nodes.
    /// Returns the state at its end.
    fn connect(&mut self, path: Path, junction: &Junction) -> State {
        let matching = self.match_up(&path.state, junction, &mut Plan::default());
        debug_assert!(!matching.disagrees && matching.escaping.is_empty());
        let end = self.on_path(path, |t| {
            let unboxed = |node: &Node| match *node {
                Node::Int { value, .. }
                | Node::Wide(Wide { low: value, .. })
                | Node::Float { value, .. }
                | Node::Bool(value) => Some(value),
                _ => None,
            };
            let sources = junction
                .parameters
                .iter()
                .map(|parameter| (&junction.state.nodes[parameter], matching.sources[parameter]));
            // Boxing a number changes its node, so the unboxed uses are read first.
            let args: Vec<_> =
                sources.map(|(wanted, source)| unboxed(wanted).and(unboxed(t.node(source))).ok_or(source)).collect();
            let args: Vec<_> = args.into_iter().map(|arg| arg.unwrap_or_else(|source| t.word(source))).collect();
            for (wanted, source) in &matching.pairs {
                if matches!(junction.state.nodes[wanted], Node::Boxed(boxed) if boxed.hold.is_owning()) {
                    t.note_effect();
                    t.give(*source);
                }
            }
            t.b.jump(junction.block, &args);
        });
        end.state
    }
}
