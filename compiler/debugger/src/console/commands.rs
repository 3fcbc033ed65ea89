//! The command table, and the commands that modify the session.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::path::{Path, PathBuf};

use brolga_driver::{OutputFile, OutputKind, read_source};

use super::{Console, Reply, parse_number};
use crate::Direction::{Backward, Forward};
use crate::error::reject_request;
use crate::history::{MAX_EXPORT_STEPS, export_history};
use crate::{Direction, Error, Result, ResumeMode, SourceLine, Trace, Trigger};

pub struct Command {
    pub names: &'static [&'static str],
    /// The argument syntax. Optional arguments are in brackets.
    pub arguments: &'static str,
    pub help: &'static str,
    pub run: fn(&mut Console, &str) -> Reply,
}

const fn define_command(
    names: &'static [&'static str],
    arguments: &'static str,
    help: &'static str,
    run: fn(&mut Console, &str) -> Reply,
) -> Command {
    Command { names, arguments, help, run }
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    define_command(&["step", "s"], "[N]", "Go forward one step, or N", |console, count| console.resume(ResumeMode::Step, Forward, parse_count(count)?)),
    define_command(&["reverse-step", "rs", "back"], "[N]", "Go back one step, or N", |console, count| console.resume(ResumeMode::Step, Backward, parse_count(count)?)),
    define_command(&["next", "n"], "[N]", "Go forward, over calls", |console, count| console.resume(ResumeMode::Next, Forward, parse_count(count)?)),
    define_command(&["reverse-next", "rn"], "[N]", "Go back, over calls", |console, count| console.resume(ResumeMode::Next, Backward, parse_count(count)?)),
    define_command(&["finish", "fin"], "", "Go forward until this call has returned", |console, _| console.resume(ResumeMode::Finish(console.frame), Forward, 1)),
    define_command(&["reverse-finish", "rf"], "", "Go back to where this call was made", |console, _| console.resume(ResumeMode::Finish(console.frame), Backward, 1)),
    define_command(&["continue", "c"], "[N]", "Go forward to a breakpoint", |console, count| console.resume(ResumeMode::Continue, Forward, parse_count(count)?)),
    define_command(&["reverse-continue", "rc"], "[N]", "Go back to a breakpoint", |console, count| console.resume(ResumeMode::Continue, Backward, parse_count(count)?)),
    define_command(&["until", "u", "advance"], "LINE|FUNCTION [if TEST]", "Go forward to there", |console, location| console.run_to(location, Forward)),
    define_command(&["reverse-until", "ru"], "LINE|FUNCTION [if TEST]", "Go back to there", |console, location| console.run_to(location, Backward)),
    define_command(&["goto", "g"], "STEP|BOOKMARK", "Go to a step", |console, step| console.go_to(console.resolve_step(step)?)),
    define_command(&["start"], "", "Go to the first step", |console, _| console.go_to(1)),
    define_command(&["end"], "", "Go to the last step", |console, _| console.go_to(u64::MAX)),
    define_command(&["bookmark", "mark"], "[NAME]", "Give this step a name", Console::add_bookmark),
    define_command(&["break", "b"], "[LINE|FUNCTION] [if TEST]", "Set a breakpoint; a source LINE may be FILE:LINE", Console::set_breakpoint),
    define_command(&["watch"], "PLACE", "Stop at each write to a variable, field or element", Console::add_watchpoint),
    define_command(&["delete", "d"], "[N]", "Delete a breakpoint or watchpoint, or all of them", Console::delete_breakpoints),
    define_command(&["last"], "PLACE", "Find what last wrote it", Console::show_last_write),
    define_command(&["history", "values"], "PLACE [from STEP]", "List every value that it takes", Console::show_writes),
    define_command(&["calls"], "FUNCTION [from STEP]", "List every call, with arguments and result", Console::show_calls),
    define_command(&["printed"], "LINE", "Find the step that printed this line of output", Console::show_output_step),
    define_command(&["print", "p"], "EXPRESSION", "Evaluate, without side effects", Console::print_expression),
    define_command(&["backtrace", "bt", "stack", "where"], "[N]", "Show the stack, or N frames of it", Console::show_backtrace),
    define_command(&["frame", "f"], "[N]", "Show or select a frame", |console, frame| console.select_frame(if frame.is_empty() { console.frame } else { parse_number(frame)? as usize })),
    define_command(&["up"], "", "Select the caller's frame", |console, _| console.select_frame(console.frame + 1)),
    define_command(&["down"], "", "Select the callee's frame", |console, _| console.select_frame(console.frame.saturating_sub(1))),
    define_command(&["locals"], "", "Show the frame's variables", |console, _| console.show_info("locals")),
    define_command(&["globals"], "", "Show the globals", |console, _| console.show_info("globals")),
    define_command(&["heap"], "", "Show the objects that variables lead to", |console, _| console.show_heap()),
    define_command(&["output"], "", "Show the output so far, with line numbers", |console, _| console.show_output()),
    define_command(&["list", "l"], "[LINE]", "Show the source around a line", Console::list_source),
    define_command(&["info", "i"], "TOPIC", "Show step, args, locals, globals, breakpoints or bookmarks", Console::show_info),
    define_command(&["export"], "FILE [FIRST LAST]", "Write steps in Fun's history format", Console::export_steps),
    define_command(&["help", "h", "?"], "", "List the commands", |_, _| Ok(format_help())),
    define_command(&["quit", "q", "exit"], "", "Leave the debugger", Console::request_quit),
];

fn format_help() -> Vec<String> {
    let format_usage = |command: &Command| format!("{} {}", command.names.join(", "), command.arguments);
    let width = COMMANDS.iter().map(|command| format_usage(command).len()).max().unwrap_or(0);
    COMMANDS.iter().map(|command| format!("{:width$}  {}", format_usage(command), command.help)).collect()
}

fn parse_count(count: &str) -> Result<u64> {
    if count.is_empty() { Ok(1) } else { parse_number(count) }
}

impl Console {
    pub(super) fn resolve_step(&self, name: &str) -> Result<u64> {
        match (self.bookmarks.get(name), name) {
            (Some(&step), _) => Ok(step),
            (_, "start" | "begin") => Ok(1),
            (_, "end") => Ok(u64::MAX),
            _ => parse_number(name)
                .or_else(|_| reject_request(format!("'{name}' is neither a step nor a bookmark"))),
        }
    }

    fn add_bookmark(&mut self, name: &str) -> Reply {
        if parse_number(name).is_ok() || name.contains(char::is_whitespace) {
            return reject_request("a bookmark's name is one word, and not a number");
        }
        let find_unused_name =
            || (1..).map(|count| format!("m{count}")).find(|name| !self.bookmarks.contains_key(name));
        let name = if name.is_empty() { find_unused_name().unwrap_or_default() } else { name.to_owned() };
        let step = self.session.position().step;
        self.bookmarks.insert(name.clone(), step);
        Ok(vec![format!("Bookmark {name}: step {step}")])
    }

    fn set_breakpoint(&mut self, text: &str) -> Reply {
        let (trigger, condition) = self.parse_location(text)?;
        self.add_breakpoint(trigger, condition.as_deref())
    }

    fn add_breakpoint(&mut self, trigger: Trigger, condition: Option<&str>) -> Reply {
        let breakpoint = self.session.add_breakpoint(trigger, condition)?.clone();
        Ok(vec![self.describe_breakpoint(&breakpoint)])
    }

    fn run_to(&mut self, text: &str, direction: Direction) -> Reply {
        let (trigger, condition) = self.parse_location(text)?;
        let stop = self.session.resume_until(trigger, condition.as_deref(), direction)?;
        self.report_stop(&stop)
    }

    /// Parses `[[FILE:]LINE|FUNCTION] [if CONDITION]`.
    fn parse_location(&self, text: &str) -> Result<(Trigger, Option<String>)> {
        let padded = format!(" {text} ");
        let (location, condition) = padded
            .split_once(" if ")
            .map_or((text, None), |(location, condition)| (location.trim(), Some(condition.trim())));
        let trigger = match self.parse_source_line(location)? {
            Some(line) => Trigger::Line(line),
            None if location.is_empty() => {
                Trigger::Line(self.session.get_source_line(self.session.position().span))
            }
            None => Trigger::Function(location.to_owned()),
        };
        Ok((trigger, condition.map(str::to_owned)))
    }

    /// Parses `[FILE:]LINE`, whose default file is the selected frame's. Returns `None` if `text` has another form.
    pub(super) fn parse_source_line(&self, text: &str) -> Result<Option<SourceLine>> {
        let (name, number) = text.rsplit_once(':').unwrap_or(("", text));
        let Ok(number) = parse_number(number) else { return Ok(None) };
        let file = if name.is_empty() {
            self.get_selected_line().file
        } else {
            self.session.find_file_index(name)?
        };
        Ok(Some(SourceLine { file, number: number.try_into().unwrap_or(u32::MAX) }))
    }

    fn add_watchpoint(&mut self, location: &str) -> Reply {
        let watch_target = self.session.locate_watch_target(location, self.frame)?;
        self.add_breakpoint(Trigger::Write(watch_target), None)
    }

    fn delete_breakpoints(&mut self, argument: &str) -> Reply {
        let id = (!argument.is_empty()).then(|| parse_number(argument)).transpose()?;
        match (
            self.session.remove_breakpoints(|breakpoint| id.is_none_or(|id| id == u64::from(breakpoint.id))),
            id,
        ) {
            (0, Some(id)) => reject_request(format!("there is no breakpoint {id}")),
            (count, _) => {
                Ok(vec![format!("Deleted {count} breakpoint{}.", if count == 1 { "" } else { "s" })])
            }
        }
    }

    fn export_steps(&mut self, text: &str) -> Reply {
        let (path, steps) = match text.rsplitn(3, ' ').collect::<Vec<_>>()[..] {
            [last, first, path] if parse_number(first).is_ok() => {
                (path.trim(), parse_number(first)?..=parse_number(last)?)
            }
            _ => (text, 1..=MAX_EXPORT_STEPS),
        };
        let output = self.open_export(Path::new(path))?;
        let action = format!("write {path}");
        // An unlinked temporary file needs no cleanup if the process is killed during the export.
        let mut history = tempfile::tempfile().map_err(Error::io(&action))?;
        let written = export_history(&mut self.session, steps, BufWriter::new(&mut history))?;
        history.rewind().map_err(Error::io(&action))?;
        output.write(history)?;
        Ok(vec![format!("Wrote steps {} to {} to {path}.", written.start(), written.end())])
    }

    fn open_export(&self, path: &Path) -> Result<OutputFile> {
        let (sources, mut inputs) = (self.session.sources().files(), self.session.input_paths.clone());
        for (index, source) in sources.iter().enumerate() {
            // A trace stores only the names of its source files, which may also be beside the trace.
            inputs.extend(
                self.session.input_paths.iter().map(|input| self.session.relocate_file(index, input)),
            );
            inputs.push(PathBuf::from(&source.name));
        }
        let output = OutputFile::new(path, OutputKind::Data, inputs)?;
        let is_source = path.is_file()
            && read_source("", File::open(path))
                .is_ok_and(|text| sources.iter().any(|source| source.text == text));
        if is_source || Trace::is_trace_file(path) {
            return reject_request(format!(
                "{} is the program or a trace; name another file",
                path.display()
            ));
        }
        Ok(output)
    }

    fn request_quit(&mut self, _: &str) -> Reply {
        self.has_quit = true;
        Ok(Vec::new())
    }
}
