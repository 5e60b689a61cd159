//! `_datetime`.

mod civil;
mod date;
mod delta;
mod local;
mod moment;
mod text;
mod time;
mod zone;

use brevi_runtime::{Module, R};

pub fn init(module: &Module) -> R<()> {
    module.add_classes(&[&date::DATE, &moment::DATETIME, &time::TIME, &delta::DELTA, &zone::TZINFO, &zone::TIMEZONE]);
    module.add("__doc__", "Dates, times and the spans between them.");
    module.add("MINYEAR", civil::Day::FIRST.year);
    module.add("MAXYEAR", civil::Day::LAST.year);
    module.add("UTC", zone::utc());
    Ok(())
}
