//! `traceback`: one entry for each frame that an exception has passed through, outermost first.

use brevi_bytecode::{Label, Span};

use super::frame::FrameObject;
use crate::{Class, ClassDef, Field, Header, Nullable, Object, R, Ref, bail, builtins, object};

pub static TRACEBACK: ClassDef = ClassDef::of::<Traceback>("traceback").builtins(&[Traceback::BUILTINS]);

#[object(TRACEBACK)]
pub struct Traceback {
    pub next: Field<Option<Ref<Traceback>>>,
    pub frame: Ref<FrameObject>,
    /// Twice the instruction's index, which is how Python code expects to find its entry in `co_positions`.
    offset: i64,
    /// Set only when Python code makes an entry.
    line: Option<i64>,
}

impl Traceback {
    pub fn new(next: Option<Ref<Traceback>>, frame: Ref<FrameObject>, at: Label) -> Ref<Traceback> {
        Ref::new(Traceback {
            header: Header::new(),
            next: Field::new(next),
            frame,
            offset: 2 * i64::from(at.0),
            line: None,
        })
    }

    /// For an exception thrown into a generator that has not started, which is still at its definition.
    pub(crate) fn before_start(next: Option<Ref<Traceback>>, frame: Ref<FrameObject>) -> Ref<Traceback> {
        let line = Some(frame.code().bytecode.first_line.into());
        Ref::new(Traceback { header: Header::new(), next: Field::new(next), frame, offset: -1, line })
    }

    pub fn span(&self) -> Option<Span> {
        self.frame.code().bytecode.body().spans.get(usize::try_from(self.offset).ok()? / 2).copied()
    }

    pub fn line(&self) -> i64 {
        self.line.or_else(|| self.span().map(|span| span.line.into())).unwrap_or(-1)
    }
}

#[builtins]
impl Traceback {
    fn __new__(
        _class: &Class,
        #[keyword] tb_next: &crate::V,
        tb_frame: Ref<FrameObject>,
        tb_lasti: i64,
        tb_lineno: i64,
    ) -> R<Ref<Traceback>> {
        let Ok(next) = tb_next.clone().non_none().map(crate::V::into_ref).transpose() else {
            bail!(TypeError, "expected traceback object or None, got '{}'", tb_next.class_name());
        };
        Ok(Ref::new(Traceback {
            header: Header::new(),
            next: Field::new(next),
            frame: tb_frame,
            offset: tb_lasti,
            line: Some(tb_lineno),
        }))
    }

    #[getter]
    fn tb_next(&self) -> Option<Ref<Traceback>> {
        self.next.get()
    }

    #[setter]
    fn set_tb_next(&self, next: Nullable<Ref<Traceback>>) -> R<()> {
        if std::iter::successors(next.clone(), |entry| entry.next.get()).any(|entry| entry.address() == self.address())
        {
            bail!(ValueError, "traceback loop detected");
        }
        self.next.set(next);
        Ok(())
    }

    #[getter]
    fn tb_frame(&self) -> &FrameObject {
        &self.frame
    }

    #[getter]
    fn tb_lasti(&self) -> i64 {
        self.offset
    }

    #[getter]
    fn tb_lineno(&self) -> i64 {
        self.line()
    }
}
