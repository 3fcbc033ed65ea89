// A tree-walking interpreter of valid programs in the book's Lox. It shares nothing with Brolga.
// Usage: student_lox OPTION... FILE
// The option `clox` or `jlox` selects that interpreter's behaviour where they differ. Each other option inserts a bug.
#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEW(type, ...) ((type *)memcpy(malloc(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

typedef struct Node Node;
typedef struct Scope Scope;
typedef struct Object Object;
typedef struct { enum { NIL, BOOL, NUMBER, STRING, FUNCTION, CLASS, INSTANCE } type; double number; char *text; Object *object; } Value;
// `serial` orders the declarations, so that a closure can ignore those after it.
typedef struct Variable { char *name; Value *cell; long serial; struct Variable *next; } Variable;
struct Scope { Variable *variables; Scope *parent; long max_parent_serial; };
// `parent` is a class's superclass or an instance's class. `members` are its methods or fields.
struct Object { Node *declaration; Scope *closure; long serial; Object *parent; Variable *members; };
struct Node { char *kind, *text; int line; Node *child[4], *next; Value *loop_cell; bool is_in_loop, is_method; };

static char **options;
static int option_count;

static bool equals(const char *left, const char *right) { return strcmp(left, right) == 0; }

static bool has_option(const char *name) {
    for (int index = 0; index < option_count; index++)
        if (equals(options[index], name)) return true;
    return false;
}

static char *source, *token = "", *previous;
static int current_line = 1, previous_line, loop_depth;

static char *advance(void) {
    previous = token, previous_line = current_line;
    while (isspace(*source) || !strncmp(source, "//", 2)) {
        current_line += *source == '\n';
        source += *source == '/' ? strcspn(source, "\n") : 1;
    }
    char *start = source;
    if (*source == '"') source = strchr(source + 1, '"') + 1;
    else if (isdigit(*source)) while (isdigit(*source) || (*source == '.' && isdigit(source[1]))) source++;
    else if (isalpha(*source)) while (isalnum(*source) || *source == '_') source++;
    else if (*source) source += strchr("!=<>", *source) && source[1] == '=' ? 2 : 1;
    token = strndup(start, source - start);
    return previous;
}

static bool match(const char *text) { return equals(token, text) && advance(); }

static void expect(const char *text) {
    if (match(text)) return;
    fprintf(stderr, "[line %d] Error at '%s': Expect '%s'.\n", current_line, token, text);
    exit(65);
}

static Node *create_node(char *kind, char *text, Node *first, Node *second) {
    return NEW(Node, kind, text, previous_line, {first, second}, .is_in_loop = loop_depth > 0);
}

static Node *parse_expression(void), *parse_statement(void);

static Node *parse_list(Node *(*parse_item)(void), const char *end) {
    Node *first = NULL;
    for (Node **last = &first; !match(end); last = &(*last)->next) *last = parse_item(), match(",");
    return first;
}

static Node *parse_unary(void) {
    char *text = advance();
    if (equals(text, "-") || equals(text, "!")) return create_node("unary", text, parse_unary(), NULL);
    Node *node = create_node(*text == '"' ? "string" : isdigit(*text) ? "number" : "name", text, NULL, NULL);
    if (equals(text, "(")) node = create_node("group", text, parse_expression(), NULL), expect(")");
    if (equals(text, "super")) expect("."), node = create_node("super", advance(), NULL, NULL);
    while (true) {
        if (match("(")) node = create_node("call", "", node, parse_list(parse_expression, ")"));
        else if (match(".")) node = create_node("get", advance(), node, NULL);
        else return node;
    }
}

static Node *parse_binary(int level) {
    static char *const OPERATORS[][5] = {{"or"}, {"and"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/"}};
    if (level == 6) return parse_unary();
    Node *node = parse_binary(level + 1);
    for (int index = 0; OPERATORS[level][index]; index++) {
        char *text = OPERATORS[level][index];
        if (!match(text)) continue;
        node = create_node("binary", text, node, parse_binary(level + !(level == 4 && has_option("right-associative-sum"))));
        index = -1;
    }
    return node;
}

static Node *parse_expression(void) {
    Node *node = parse_binary(0);
    return match("=") ? create_node("assign", node->text, node, parse_expression()) : node;
}

static Node *parse_clause(const char *end) {
    Node *node = equals(token, end) ? NULL : parse_expression();
    expect(end);
    return node;
}

static Node *parse_function(void) {
    Node *node = create_node("fun", advance(), NULL, NULL);
    int outer_loop_depth = loop_depth;
    loop_depth = 0;
    expect("("), node->child[0] = parse_list(parse_expression, ")");
    expect("{"), node->child[1] = parse_list(parse_statement, "}");
    loop_depth = outer_loop_depth;
    return node;
}

static Node *parse_statement(void) {
    if (match("fun")) return parse_function();
    if (match("{")) return create_node("block", "", parse_list(parse_statement, "}"), NULL);
    if (match("print")) return create_node("print", "", parse_clause(";"), NULL);
    if (match("return")) return create_node("return", "", parse_clause(";"), NULL);
    Node *node = create_node(token, "", NULL, NULL);
    if (match("var")) {
        node->text = advance(), match("="), node->child[0] = parse_clause(";");
    } else if (match("class")) {
        node->text = advance();
        if (match("<")) node->child[0] = parse_unary();
        expect("{"), node->child[1] = parse_list(parse_function, "}");
    } else if (match("if")) {
        expect("("), node->child[0] = parse_clause(")"), node->child[1] = parse_statement();
        if (match("else")) node->child[2] = parse_statement();
    } else if (match("while") || match("for")) {
        expect("(");
        if (equals(node->kind, "for")) node->child[0] = parse_statement(), node->child[1] = parse_clause(";");
        node->child[equals(node->kind, "for") ? 2 : 1] = parse_clause(")");
        node->kind = "for";
        loop_depth++, node->child[3] = parse_statement(), loop_depth--;
    } else {
        node->kind = "expression", node->child[0] = parse_clause(";");
    }
    return node;
}

static Scope globals;
static long serial;
static int call_depth = 1;
static Value returned_value;

static Value raise_error(Node *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n[line %d]%s\n", node->line, has_option("clox") ? " in script" : "");
    exit(70);
}

static Value create_bool(bool value) { return (Value){BOOL, value}; }
static bool is_truthy(Value value) { return value.type > BOOL || (value.type == BOOL && value.number); }
static Scope *create_scope(Scope *parent, long max_serial) { return NEW(Scope, NULL, parent, max_serial); }

static Value *define_variable(Variable **list, char *name, Value value) {
    Value *cell = malloc(sizeof(Value));
    *cell = value;
    *list = NEW(Variable, name, cell, ++serial, *list);
    return cell;
}

static Value *find_cell(Variable *list, char *name, long max_serial) {
    for (; list; list = list->next)
        if (list->serial <= max_serial && equals(list->name, name)) return list->cell;
    return NULL;
}

static Value *resolve_name(Node *node, char *name, Scope *scope) {
    for (long max_serial = serial; scope; scope = scope->parent) {
        Value *cell = find_cell(scope->variables, name, scope == &globals ? serial : max_serial);
        if (cell) return cell;
        if (scope->max_parent_serial && !has_option("no-resolver")) max_serial = scope->max_parent_serial;
    }
    raise_error(node, "Undefined variable '%s'.", name);
    return NULL;
}

static Scope *copy_scope(Scope *scope) {
    if (scope == &globals) return scope;
    Scope *copy = create_scope(copy_scope(scope->parent), scope->max_parent_serial);
    Variable **last = &copy->variables;
    for (Variable *variable = scope->variables; variable; variable = variable->next, last = &(*last)->next) {
        define_variable(last, variable->name, *variable->cell);
        (*last)->serial = variable->serial;
    }
    return copy;
}

static Value create_function(Node *declaration, Scope *closure) {
    return (Value){FUNCTION, .object = NEW(Object, declaration, closure, serial)};
}

static Value *find_method(Object *class, char *name) {
    Value *method = NULL;
    for (; class && !method; class = class->parent) method = find_cell(class->members, name, serial);
    return method;
}

static Value bind_method(Node *node, Object *class, char *name, Value receiver) {
    Value *method = find_method(class, name);
    if (!method) raise_error(node, "Undefined property '%s'.", name);
    Scope *scope = create_scope(method->object->closure, method->object->serial);
    define_variable(&scope->variables, "this", receiver);
    return create_function(method->object->declaration, scope);
}

static Value get_property(Node *node, Value object, const char *noun) {
    if (object.type != INSTANCE) raise_error(node, "Only instances have %s.", noun);
    Value *field = find_cell(object.object->members, node->text, serial);
    if (has_option("method-before-field") && find_method(object.object->parent, node->text)) field = NULL;
    return field ? *field : bind_method(node, object.object->parent, node->text, object);
}

static Value evaluate_expression(Node *node, Scope *scope);
static bool execute_statements(Node *node, Scope *scope);

static Value call_value(Node *node, Value callee, Value *arguments, int count) {
    if (callee.type == CLASS) {
        Value instance = {INSTANCE, .object = NEW(Object, .parent = callee.object)};
        if (find_method(callee.object, "init")) call_value(node, bind_method(node, callee.object, "init", instance), arguments, count);
        else if (count) raise_error(node, "Expected 0 arguments but got %d.", count);
        return instance;
    }
    if (callee.type != FUNCTION) raise_error(node, "Can only call functions and classes.");
    Node *declaration = callee.object->declaration;
    Scope *scope = create_scope(has_option("no-closures") ? &globals : callee.object->closure, callee.object->serial);
    int arity = 0;
    for (Node *parameter = declaration->child[0]; parameter; parameter = parameter->next)
        define_variable(&scope->variables, parameter->text, arguments[arity++]);
    if (arity != count) raise_error(node, "Expected %d arguments but got %d.", arity, count);
    if (++call_depth > 64) raise_error(node, "Stack overflow.");
    Value result = execute_statements(declaration->child[1], scope) ? returned_value : (Value){NIL};
    call_depth--;
    bool is_initializer = declaration->is_method && equals(declaration->text, "init");
    return is_initializer && !has_option("init-returns-nil") ? *resolve_name(node, "this", scope) : result;
}

static Value evaluate_call(Node *node, Scope *scope) {
    Node *callee = node->child[0];
    bool is_invocation = equals(callee->kind, "get") && has_option("clox");
    Value value = evaluate_expression(is_invocation ? callee->child[0] : callee, scope), arguments[16] = {0};
    int count = 0;
    for (Node *argument = node->child[1]; argument; argument = argument->next) arguments[count++] = evaluate_expression(argument, scope);
    return call_value(node, is_invocation ? get_property(callee, value, "methods") : value, arguments, count);
}

static bool are_equal(Value left, Value right) {
    if (left.type != right.type) return false;
    if (left.type == STRING) return equals(left.text, right.text);
    if (left.type == NUMBER && has_option("jlox")) return !memcmp(&left.number, &right.number, sizeof(double));
    return left.number == right.number && left.object == right.object;
}

static Value evaluate_binary(Node *node, Scope *scope) {
    char *text = node->text;
    Value left = evaluate_expression(node->child[0], scope);
    if (isalpha(*text)) return is_truthy(left) == equals(text, "or") ? left : evaluate_expression(node->child[1], scope);
    Value right = evaluate_expression(node->child[1], scope);
    if (*text == '=' || *text == '!') return create_bool(are_equal(left, right) == (*text == '='));
    if (*text == '+' && left.type == STRING && right.type == STRING)
        return (Value){STRING, .text = strcat(strcpy(malloc(strlen(left.text) + strlen(right.text) + 1), left.text), right.text)};
    if (left.type != NUMBER || right.type != NUMBER)
        raise_error(node, *text == '+' ? "Operands must be two numbers or two strings." : "Operands must be numbers.");
    double x = left.number, y = right.number;
    if (*text == '<') return create_bool(!text[1] ? x < y : has_option("clox") ? !(x > y) : x <= y);
    if (*text == '>') return create_bool(!text[1] ? x > y : has_option("clox") ? !(x < y) : x >= y);
    return (Value){NUMBER, *text == '+' ? x + y : *text == '-' ? x - y : *text == '*' ? x * y : x / y};
}

static Value evaluate_expression(Node *node, Scope *scope) {
    if (!node || (equals(node->kind, "name") && equals(node->text, "nil"))) return (Value){NIL};
    char *kind = node->kind, *text = node->text;
    if (equals(kind, "binary")) return evaluate_binary(node, scope);
    if (equals(kind, "call")) return evaluate_call(node, scope);
    if (equals(kind, "number")) return (Value){NUMBER, atof(text)};
    if (equals(kind, "string")) return (Value){STRING, .text = strndup(text + 1, strlen(text) - 2)};
    if (equals(text, "true") || equals(text, "false")) return create_bool(*text == 't');
    if (equals(kind, "name")) return *resolve_name(node, text, scope);
    if (equals(kind, "super")) {
        Value receiver = *resolve_name(node, "this", scope);
        Object *class = has_option("dynamic-super") ? receiver.object->parent->parent : resolve_name(node, "super", scope)->object;
        return bind_method(node, class, text, receiver);
    }
    if (equals(kind, "assign")) {
        Node *receiver = node->child[0]->child[0];
        Value object = evaluate_expression(receiver, scope);
        if (receiver && object.type != INSTANCE && has_option("jlox")) raise_error(node, "Only instances have fields.");
        Value value = evaluate_expression(node->child[1], scope);
        if (!receiver) return *resolve_name(node, text, scope) = value;
        if (object.type != INSTANCE) raise_error(node, "Only instances have fields.");
        return *define_variable(&object.object->members, text, value);
    }
    Value operand = evaluate_expression(node->child[0], scope);
    if (equals(kind, "get")) return get_property(node, operand, "properties");
    if (equals(kind, "group")) return operand;
    if (*text == '!') return create_bool(!is_truthy(operand));
    return operand.type == NUMBER ? (Value){NUMBER, -operand.number} : raise_error(node, "Operand must be a number.");
}

static void print_number(double number) {
    if (has_option("clox")) return (void)printf("%g\n", number);
    char text[32];
    for (int precision = 7; precision <= 17 && (sprintf(text, "%.*g", precision, number), atof(text) != number);) precision++;
    if (number != 0 && number > -1e-3 && number < 1e-3) sprintf(text, "%E", number);
    puts(text);
}

static void print_value(Value value) {
    if (value.type == NUMBER) print_number(value.number);
    else if (value.type == INSTANCE) printf("%s instance\n", value.object->parent->declaration->text);
    else if (value.type == CLASS) puts(value.object->declaration->text);
    else if (value.type == FUNCTION) puts("<a function, in this interpreter's own format>");
    else puts(value.type == STRING ? value.text : value.type == NIL ? "nil" : value.number ? "true" : "false");
}

static void declare_class(Node *node, Scope *scope) {
    Value superclass = evaluate_expression(node->child[0], scope);
    if (node->child[0] && superclass.type != CLASS) raise_error(node->child[0], "Superclass must be a class.");
    Object *class = NEW(Object, node, .parent = superclass.object);
    define_variable(&scope->variables, node->text, (Value){CLASS, .object = class});
    scope = create_scope(scope, 0);
    define_variable(&scope->variables, "super", superclass);
    for (Node *method = node->child[1]; method; method = method->next) {
        method->is_method = true;
        define_variable(&class->members, method->text, create_function(method, scope));
    }
}

// Returns true if a `return` statement ran.
static bool execute_statements(Node *node, Scope *scope) {
    for (; node; node = node->next) {
        char *kind = node->kind;
        if (equals(kind, "class")) {
            declare_class(node, scope);
        } else if (equals(kind, "fun")) {
            Value *cell = define_variable(&scope->variables, node->text, (Value){NIL});
            *cell = create_function(node, scope);
            if (has_option("copied-upvalue")) cell->object->closure = copy_scope(scope);
        } else if (equals(kind, "block")) {
            Scope *inner = create_scope(scope, 0);
            if (execute_statements(node->child[0], inner)) return true;
            for (Variable *variable = inner->variables; variable && has_option("unclosed-upvalue"); variable = variable->next)
                *variable->cell = (Value){NIL};
        } else if (equals(kind, "for")) {
            Scope *inner = create_scope(scope, 0);
            execute_statements(node->child[0], inner);
            while (!node->child[1] || is_truthy(evaluate_expression(node->child[1], inner))) {
                if (execute_statements(node->child[3], inner)) return true;
                if (has_option("fresh-loop-variable") && inner->variables) {
                    Variable *counter = inner->variables;
                    inner = create_scope(scope, 0);
                    define_variable(&inner->variables, counter->name, *counter->cell);
                }
                evaluate_expression(node->child[2], inner);
            }
        } else {
            Value value = evaluate_expression(node->child[0], scope);
            if (equals(kind, "print")) print_value(value);
            if (equals(kind, "return")) return returned_value = value, true;
            if (equals(kind, "if") && execute_statements(node->child[is_truthy(value) ? 1 : 2], scope)) return true;
            if (!equals(kind, "var")) continue;
            Value *cell = define_variable(&scope->variables, node->text, value);
            if (node->is_in_loop && has_option("shared-loop-variable")) {
                if (!node->loop_cell) node->loop_cell = cell;
                *(scope->variables->cell = node->loop_cell) = value;
            }
        }
    }
    return false;
}

int main(int argument_count, char **arguments) {
    options = arguments + 1, option_count = argument_count - 2;
    size_t capacity = 0;
    if (getdelim(&source, &capacity, 0, fopen(arguments[argument_count - 1], "r")) < 0) source = "";
    advance();
    if (has_option("expression")) print_value(evaluate_expression(parse_expression(), &globals));
    else execute_statements(parse_list(parse_statement, ""), &globals);
}
