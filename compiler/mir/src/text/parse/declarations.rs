//! Parses the lines outside function bodies.

use brolga_abi::layout::ObjectKind;
use brolga_abi::native::Native;
use cranelift_entity::EntityRef;

use super::cursor::{Cursor, Result};
use super::module::ModuleParser;
use crate::ir::*;
use crate::text::keywords::list_dialect_fields;

/// The attributes of a function that apply to its body.
pub struct FunctionHeader {
    pub function: FuncId,
    /// None if they are those of the entry block.
    pub parameters: Option<Vec<Type>>,
    pub keeps_variables: bool,
    pub salvages_variables: bool,
    pub has_body: bool,
}

impl ModuleParser {
    pub fn parse_module_header(&mut self, cursor: &mut Cursor) -> Result<Unit> {
        use CompilationMode::*;
        cursor.expect("module")?;
        let mode = cursor.parse_variant([Program, Interactive, Library])?;
        let entry = cursor.parse_optional("entry", |cursor| self.parse_function(cursor))?;
        self.program.is_stripped = cursor.eat("stripped");
        self.program.is_editable = cursor.eat("editable");
        self.program.is_for_checker = cursor.eat("for_checker");
        self.program.marks_writes = cursor.eat("marks_writes");
        self.program.uses_c_stdout = cursor.eat("uses_c_stdout");
        Ok(Unit { functions: self.program.functions.keys().collect(), entry, mode })
    }

    /// Parses any declaration other than a function.
    pub fn parse_declaration(&mut self, cursor: &mut Cursor) -> Result<()> {
        match cursor.parse_word()? {
            "native" => {
                let symbol = cursor.parse_name()?;
                self.program
                    .natives
                    .push(Native::from_symbol(&symbol).ok_or(format!("{symbol} is not a native's symbol"))?);
            }
            "dialect" => {
                let (texts, fields) = (
                    cursor.parse_list(Cursor::parse_string)?,
                    list_dialect_fields(&mut self.program.dialect),
                );
                if texts.len() != fields.len() {
                    return Err(format!("a dialect has {} strings", fields.len()));
                }
                fields.into_iter().zip(texts).for_each(|(field, text)| *field = text);
            }
            "scope" => {
                cursor.expect(&self.program.scopes.next_key().to_string())?;
                let parent = cursor.parse_optional("in", |cursor| self.parse_scope(cursor))?;
                self.program.scopes.push(Scope { parent, span: cursor.parse_span()? });
            }
            "enumeration" => {
                cursor.expect(&self.program.enumerations.next_key().to_string())?;
                let (name, literals) = (cursor.parse_string()?, cursor.parse_list(Cursor::parse_string)?);
                self.program.enumerations.push(Enumeration { name, literals });
            }
            "variable" => self.parse_variable_declaration(cursor)?,
            "shape" => self.parse_shape_declaration(cursor)?,
            "global" => self.parse_global_declaration(cursor)?,
            other => return Err(format!("'{other}' does not start a declaration")),
        }
        Ok(())
    }

    pub fn parse_function_header(&mut self, cursor: &mut Cursor) -> Result<FunctionHeader> {
        use Linkage::*;
        let id = self.parse_function(cursor)?;
        cursor.expect("->")?;
        let result = self.parse_type(cursor)?;
        let linkage = cursor.eat_variant([Internal, Dynamic, Open, Exported]).unwrap_or(Open);
        let parameters = cursor.parse_optional("parameters", |it| it.parse_list(|it| self.parse_type(it)))?;
        let shape = cursor.parse_optional("closure", |cursor| self.parse_shape(cursor))?;
        let keeps_variables = cursor.eat("keeps_variables");
        let salvages_variables = cursor.eat("salvages_variables");
        let absent =
            cursor.eat_variant([Definition::Declared, Definition::Eliminated, Definition::Discarded]);
        let trace_name = cursor.parse_optional("trace", |cursor| self.parse_string_id(cursor))?;
        let result_debug_type = self.parse_debug_type(cursor)?.unwrap_or(DebugType::from_type(&result));
        let (span, scope) = match self.parse_location(cursor, 0)? {
            Some(location) => (location.span, location.scope),
            None => (
                Default::default(),
                self.program.scopes.push(Scope { parent: None, span: Default::default() }),
            ),
        };
        let has_body = absent.is_none();
        let function = &mut self.program.functions[id];
        *function = Function {
            trace_name,
            shape,
            linkage,
            result_debug_type,
            definition: absent.unwrap_or(Definition::Declared),
            ..Function::new(
                function.name.clone(),
                span,
                scope,
                parameters.clone().unwrap_or_default(),
                result,
            )
        };
        Ok(FunctionHeader { function: id, parameters, keeps_variables, salvages_variables, has_body })
    }

    fn parse_variable_declaration(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.expect(&self.program.variables.next_key().to_string())?;
        let name = cursor.parse_string()?;
        let storage = match cursor.parse_word()? {
            "local" => VariableStorage::Local,
            "cell" => VariableStorage::Cell(self.parse_shape(cursor)?),
            "global" => VariableStorage::Global(self.parse_global(cursor)?),
            other => return Err(format!("'{other}' is not a variable's storage")),
        };
        cursor.expect("in")?;
        let scope = self.parse_scope(cursor)?;
        cursor.expect("from")?;
        let (visible_from, is_parameter) = (cursor.parse_integer()?, cursor.eat("parameter"));
        let debug_type = self.parse_debug_type(cursor)?.unwrap_or(DebugType::Dynamic);
        let span = cursor.parse_span()?;
        self.program.variables.push(Variable {
            name,
            span,
            scope,
            visible_from,
            is_parameter,
            debug_type,
            storage,
        });
        Ok(())
    }

    fn parse_global_declaration(&mut self, cursor: &mut Cursor) -> Result<()> {
        let id = self.parse_global(cursor)?;
        cursor.expect(":")?;
        self.program.globals[id].ty = self.parse_type(cursor)?;
        self.program.promoted_globals.extend(cursor.eat("promoted").then_some(id));
        self.program.globals[id].debug_type = self.parse_debug_type(cursor)?;
        if cursor.is_at("@") {
            self.program.globals[id].span = cursor.parse_span()?;
        }
        Ok(())
    }

    fn parse_shape_declaration(&mut self, cursor: &mut Cursor) -> Result<()> {
        let shape = self.parse_shape(cursor)?;
        let (kind, text) = (cursor.parse_variant(ObjectKind::ALL)?, self.parse_string_id(cursor)?);
        let fields = cursor.parse_list(|cursor| {
            let field = self.parse_field(cursor)?;
            cursor.expect(":")?;
            Ok((field, self.parse_type(cursor)?))
        })?;
        let role = self.parse_role(cursor, kind)?;
        *self.program.shape_mut(shape) = ShapeData { shape, text, fields, role };
        Ok(())
    }

    fn parse_role(&mut self, cursor: &mut Cursor, kind: ObjectKind) -> Result<Role> {
        Ok(match kind {
            ObjectKind::Closure => {
                cursor.expect("calls")?;
                let function = self.parse_function(cursor)?;
                cursor.expect("arity")?;
                let arity = cursor.parse_integer()?;
                Role::Closure {
                    function,
                    arity,
                    bound: cursor.parse_optional("bound", |it| self.parse_shape(it))?,
                }
            }
            ObjectKind::Class => {
                cursor.expect("creates")?;
                let instance = self.parse_shape(cursor)?;
                cursor.expect("with")?;
                let initializer = self.parse_property(cursor)?;
                let methods = self.parse_methods(cursor)?.unwrap_or_default();
                Role::Class(Class { instance, methods, initializer, runs_once: cursor.eat("once") })
            }
            ObjectKind::Instance => {
                cursor.expect("of")?;
                Role::Instance { class: self.parse_shape(cursor)?, methods: self.parse_methods(cursor)? }
            }
            ObjectKind::Cell if cursor.eat("like") => {
                Role::CellVariant { original: self.parse_shape(cursor)? }
            }
            _ if cursor.eat("foreign") => Role::Foreign,
            _ if cursor.eat("biased") => Role::Biased,
            _ => Role::Plain,
        })
    }

    fn parse_methods(&mut self, cursor: &mut Cursor) -> Result<Option<Vec<(StringId, FuncId)>>> {
        cursor.parse_optional("methods", |cursor| {
            cursor.parse_list(|cursor| {
                let name = self.parse_property(cursor)?;
                cursor.expect(":")?;
                Ok((name, self.parse_function(cursor)?))
            })
        })
    }

    fn parse_debug_type(&self, cursor: &mut Cursor) -> Result<Option<DebugType>> {
        use DebugType::*;
        cursor.parse_optional("as", |cursor| {
            match cursor.eat_variant([Dynamic, Number, Integer, Character, Boolean]) {
                Some(debug_type) => Ok(debug_type),
                None => Ok(Enumeration(EnumerationId::new(
                    cursor.parse_index("enumeration", self.program.enumerations.len())?,
                ))),
            }
        })
    }
}
