//! Which variable each name means.

mod collect;

use std::collections::BTreeSet;

use ruff_python_ast::Mod;
use ruff_python_ast::name::Name;
use ruff_text_size::TextRange;
use rustc_hash::FxHashMap;

use crate::Options;
use crate::error::Fault;

pub(crate) const CLASS_CELL: Name = Name::new_static("__class__");

pub(crate) struct Scopes {
    scopes: Vec<Scope>,
    /// By the address of the statement or expression that opens the scope.
    by_node: FxHashMap<usize, ScopeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct ScopeId(u32);

const MODULE: ScopeId = ScopeId(0);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ScopeKind {
    #[default]
    Module,
    Class,
    Function,
    AsyncFunction,
    Lambda,
    /// With what error messages call it.
    Comprehension(&'static str),
}

impl ScopeKind {
    pub fn is_function(self) -> bool {
        !matches!(self, ScopeKind::Module | ScopeKind::Class)
    }

    pub fn is_comprehension(self) -> bool {
        matches!(self, ScopeKind::Comprehension(_))
    }
}

#[derive(Default)]
pub(crate) struct Scope {
    pub kind: ScopeKind,
    parent: Option<ScopeId>,
    /// The class whose name goes in front of private names.
    class_name: Option<Name>,
    /// Parameters first, then in the order of first mention.
    pub symbols: Vec<Symbol>,
    index: FxHashMap<Name, usize>,
    /// The variables of enclosing scopes that this scope, or one within it, uses.
    pub free: BTreeSet<Name>,
    pub has_class_cell: bool,
    pub has_annotations: bool,
    pub has_walrus: bool,
    pub is_generator: bool,
    pub is_coroutine: bool,
    /// Whether it lies within a function.
    pub is_nested: bool,
}

#[derive(Default)]
pub(crate) struct Symbol {
    pub name: Name,
    pub is_parameter: bool,
    pub is_deleted: bool,
    pub is_cell: bool,
    is_assigned: bool,
    is_imported: bool,
    is_read: bool,
    is_annotated: bool,
    is_iteration_variable: bool,
    pub is_global: bool,
    is_nonlocal: bool,
    /// The first `global` or `nonlocal` statement that names it.
    declaration: Option<TextRange>,
}

impl Symbol {
    pub fn is_local(&self) -> bool {
        (self.is_parameter || self.is_assigned || self.is_imported) && !self.is_global && !self.is_nonlocal
    }
}

impl Scope {
    pub fn symbol(&self, mangled: &str) -> Option<&Symbol> {
        self.index.get(mangled).map(|&index| &self.symbols[index])
    }

    fn mention(&mut self, mangled: Name) -> &mut Symbol {
        let index = *self.index.entry(mangled).or_insert_with_key(|name| {
            self.symbols.push(Symbol { name: name.clone(), ..Symbol::default() });
            self.symbols.len() - 1
        });
        &mut self.symbols[index]
    }

    /// Within class `C`, `__x` is `_C__x`.
    pub fn mangle(&self, name: &str) -> Name {
        let is_private = name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
        match self.class_name.as_ref().filter(|_| is_private).map(|class| class.trim_start_matches('_')) {
            None | Some("") => Name::new(name),
            Some(class) => Name::new(format!("_{class}{name}")),
        }
    }
}

impl Scopes {
    pub fn of(tree: &Mod, options: &Options) -> Result<Scopes, Fault> {
        let mut scopes = collect::collect(tree, options)?;
        for id in (0..scopes.scopes.len() as u32).map(ScopeId) {
            for index in 0..scopes.get(id).symbols.len() {
                scopes.resolve(id, index)?;
            }
        }
        Ok(scopes)
    }

    pub fn module(&self) -> &Scope {
        self.get(MODULE)
    }

    /// The scope that a `Stmt` or an `Expr` opens. There is none for an annotation that is kept as a string.
    pub fn opened_by<Node>(&self, node: &Node) -> Option<&Scope> {
        self.by_node.get(&std::ptr::from_ref(node).addr()).map(|&id| self.get(id))
    }

    fn get(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }

    fn get_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.scopes[id.0 as usize]
    }

    fn resolve(&mut self, user: ScopeId, index: usize) -> Result<(), Fault> {
        let symbol = &self.get(user).symbols[index];
        let name = &symbol.name;
        let refuse = |message: String| Err(Fault::new(message, symbol.declaration.unwrap_or_default()));
        if symbol.is_nonlocal && symbol.is_global {
            return refuse(format!("name '{name}' is nonlocal and global"));
        }
        if symbol.is_nonlocal && user == MODULE {
            return refuse("nonlocal declaration not allowed at module level".into());
        }
        if symbol.is_local() || symbol.is_global {
            return Ok(());
        }
        match self.owner(user, name) {
            Some(owner) => self.share(name.clone(), owner, user),
            None if symbol.is_nonlocal => return refuse(format!("no binding for nonlocal '{name}' found")),
            None => {}
        }
        Ok(())
    }

    /// The enclosing scope that has a variable of this name for inner scopes to see.
    fn owner(&self, user: ScopeId, name: &Name) -> Option<ScopeId> {
        for id in std::iter::successors(self.get(user).parent, |&id| self.get(id).parent) {
            let scope = self.get(id);
            if scope.kind == ScopeKind::Class && *name == CLASS_CELL {
                return Some(id);
            }
            match scope.kind.is_function().then(|| scope.symbol(name)).flatten() {
                Some(symbol) if symbol.is_local() => return Some(id),
                Some(symbol) if symbol.is_global => return None,
                _ => {}
            }
        }
        None
    }

    fn share(&mut self, name: Name, owner: ScopeId, mut user: ScopeId) {
        while user != owner {
            let scope = self.get_mut(user);
            scope.free.insert(name.clone());
            user = scope.parent.expect("the owner encloses the user");
        }
        match self.get_mut(owner) {
            class if class.kind == ScopeKind::Class => class.has_class_cell = true,
            function => function.mention(name).is_cell = true,
        }
    }
}
