//! Breakpoints and watchpoints.

use super::Session;
use crate::error::reject_request;
use crate::expression::Expression;
use crate::instrument::SiteKind;
use crate::protocol::{Request, SearchTarget, StorageLocation};
use crate::{Result, SourceLine};

pub type BreakpointId = u32;

#[derive(Clone, Debug)]
pub struct Breakpoint {
    pub id: BreakpointId,
    pub trigger: Trigger,
    pub condition: Option<String>,
    pub(super) target: SearchTarget,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// The first statement on the line.
    Line(SourceLine),
    /// The first step in a call.
    Function(String),
    /// Every write, whether or not it changes the value.
    Write(WatchTarget),
}

/// A variable of one activation, or a child of one object. It is valid at every step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WatchTarget {
    /// The expression that named it.
    pub name: String,
    pub(super) location: StorageLocation,
}

impl Session {
    /// Resolves `expression` to a storage location in the frame at index `frame`, where 0 is the innermost.
    pub fn locate_watch_target(&self, expression: &str, frame: usize) -> Result<WatchTarget> {
        let location = self.current.send_request(&Request::Locate(Expression::parse(expression)?, frame))?;
        Ok(WatchTarget { name: expression.trim().to_owned(), location })
    }

    /// Adds a breakpoint. A line without a statement resolves to the next line that has one.
    pub fn add_breakpoint(&mut self, trigger: Trigger, condition: Option<&str>) -> Result<&Breakpoint> {
        self.add_breakpoint_with_id(self.last_breakpoint_id + 1, trigger, condition)
    }

    /// As [`Session::add_breakpoint`], with an `id` that no other breakpoint has.
    pub fn add_breakpoint_with_id(
        &mut self,
        id: BreakpointId,
        mut trigger: Trigger,
        condition: Option<&str>,
    ) -> Result<&Breakpoint> {
        let target = self.resolve_trigger(&mut trigger, condition)?;
        self.last_breakpoint_id = self.last_breakpoint_id.max(id);
        let condition = condition.map(str::to_owned);
        Ok(self.breakpoints.push_mut(Breakpoint { id, trigger, condition, target }))
    }

    pub fn last_breakpoint_id(&self) -> BreakpointId {
        self.last_breakpoint_id
    }

    pub(super) fn resolve_trigger(
        &self,
        trigger: &mut Trigger,
        condition: Option<&str>,
    ) -> Result<SearchTarget> {
        let expression = condition.map(Expression::parse).transpose()?;
        Ok(match trigger {
            Trigger::Line(line) => {
                let Some((statement_line, sites)) = self.debuggee.find_sites_at_line(*line) else {
                    return reject_request(format!(
                        "there is no statement at or after {}",
                        self.format_line(*line)
                    ));
                };
                line.number = statement_line;
                SearchTarget::Sites(sites, expression)
            }
            Trigger::Function(name) => SearchTarget::Sites(self.find_entry_sites(name)?, expression),
            Trigger::Write(_) if expression.is_some() => {
                return reject_request("a watchpoint cannot have a condition");
            }
            Trigger::Write(watch_target) => SearchTarget::Write(watch_target.location.clone()),
        })
    }

    pub(super) fn find_entry_sites(&self, function: &str) -> Result<Vec<usize>> {
        let sites = self.debuggee.find_function_sites(function, SiteKind::Enter);
        if sites.is_empty() {
            reject_request(format!("the program has no function '{function}'"))
        } else {
            Ok(sites)
        }
    }

    pub fn breakpoints(&self) -> &[Breakpoint] {
        &self.breakpoints
    }

    /// Removes the breakpoints that match `predicate`, and returns their count.
    pub fn remove_breakpoints(&mut self, predicate: impl Fn(&Breakpoint) -> bool) -> usize {
        self.breakpoints.extract_if(.., |breakpoint| predicate(breakpoint)).count()
    }
}
