/* The URLs in a style sheet. The twin of `located` in read/css.py, which takes one with an escaped keyword or a NUL. */
#include "kernel.h"

static bool is_name_character(char c) { return is_alphanumeric(c) || c == '-' || c == '_' || (signed char)c < 0; }
static bool is_hexadecimal(char c) { return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'f'); }
static bool is_newline(char c) { return c == '\n' || c == '\r' || c == '\f'; }
static bool is_escape(Span css) { return length(css) > 1 && css.at[0] == '\\' && !is_newline(css.at[1]); }

/* After the character that `css` begins with, or after the escape. */
static const char *after_one(Span css) {
    if (*css.at != '\\' || length(css) == 1) return css.at + 1;
    const char *at = css.at + 1;
    while (at < css.end && at - css.at <= 6 && is_hexadecimal(*at)) at++;
    if (starts(from(css, at), "\r\n")) return at + 2;
    return at + (at == css.at + 1 || (at < css.end && is_space(*at)));
}

static const char *after_comment(Span css) {
    for (; (css.at = find(css, '*')) < css.end; css.at++)
        if (starts(css, "*/")) return css.at + 2;
    return css.end;
}

/* These move `css` past a token. One that is broken gives nothing. */
static Span read_string(Span *css) {
    char quote = *css->at++;
    Span string = *css;
    while (css->at < css->end && *css->at != quote && !is_newline(*css->at)) css->at = after_one(*css);
    string.end = css->at < css->end && is_newline(*css->at) ? string.at : css->at;
    css->at += css->at < css->end;
    return string;
}

static Span read_bare_url(Span *css) {
    css->at = after_spaces(*css);
    Span url = *css;
    while (css->at < css->end && (is_escape(*css) || ((unsigned char)*css->at > ' ' && !is_one_of(*css->at, "\"'()\\\x7f"))))
        css->at = after_one(*css);
    url.end = css->at;
    css->at = after_spaces(*css);
    if (css->at < css->end && *css->at != ')') url.end = url.at;
    while (css->at < css->end && *css->at != ')') css->at += *css->at == '\\' && length(*css) > 1 ? 2 : 1;
    css->at += css->at < css->end;
    return url;
}

static Span read_name(Span *css, bool *is_plain) {
    Span name = *css;
    css->at += *css->at == '@' || *css->at == '#';
    *is_plain = true;
    while (css->at < css->end && (is_name_character(*css->at) || is_escape(*css))) {
        *is_plain &= *css->at != '\\' && (signed char)*css->at > 0;
        css->at = after_one(*css);
    }
    name.end = css->at;
    return name;
}

static bool begins_name(Span css) {
    css.at += *css.at == '@' || *css.at == '#';
    return length(css) && (is_name_character(*css.at) || is_escape(css));
}

/* Outside an at-rule, only a bracket, a string, a comment or an escape can matter, with the name that it follows. */
static const char *next_that_may_matter(Span css) {
    const char *at = css.at;
    for (int index = BLOCK; index == BLOCK && css.end - at > BLOCK; at += index) {
        Block block = block_at(at);
        index = first_of((block == '(') | (block == ')') | (block == '"') | (block == '\'') | (block == '/') |
                         (block == '@') | (block == '\\'));
    }
    while (at > css.at && is_name_character(at[-1])) at--;
    return at - (at > css.at && at[-1] == '#');
}

/* `calls` has room for a flag for each open bracket: whether a string in it is a URL. */
static bool collect(Span css, bool *calls, bool (*take)(void *, Span, bool), void *taker) {
    enum { OTHER, IMPORT, NAMESPACE } rule = OTHER;
    size_t depth = 0;
    while (css.at < css.end) {
        if (rule == OTHER) css.at = next_that_may_matter(css);
        Span url = {css.at, css.at};
        char c = *css.at;
        if (begins_name(css)) {
            bool is_plain;
            Span name = read_name(&css, &is_plain);
            bool is_call = starts(css, "(");
            if (!is_plain && (is_call || c == '@')) return false;
            if (c == '@') rule = is(name, "@import") ? IMPORT : is(name, "@namespace") ? NAMESPACE : OTHER;
            if (!is_call) continue;
            css.at++;
            Span argument = from(css, after_spaces(css));
            if (is(name, "url") && !starts(argument, "\"") && !starts(argument, "'"))
                url = read_bare_url(&css);
            else
                calls[depth++] = is(name, "url") || is(name, "image-set") || is(name, "-webkit-image-set");
        } else if (c == '"' || c == '\'') {
            Span string = read_string(&css);
            if (depth ? calls[depth - 1] : rule == IMPORT) url = string;
        } else if (starts(css, "/*")) {
            css.at = after_comment(from(css, css.at + 2));
        } else {
            css.at++;
            if (c == '(') calls[depth++] = false;
            if (c == ')' && depth) depth--;
            if (c == ';' || c == '{' || c == '}') rule = OTHER;
        }
        if (length(url) && rule != NAMESPACE && !take(taker, url, rule == IMPORT)) return false;
    }
    return true;
}

bool read_css(Span sheet, bool (*take)(void *, Span, bool), void *taker) {
    if (!(has(sheet, '\\') || contains(sheet, "url(") || contains(sheet, "@import") || contains(sheet, "image-set(")))
        return true;
    if (has(sheet, '\0')) return false;
    bool *calls = PyMem_Malloc(length(sheet));
    if (!calls) PyErr_NoMemory();
    bool is_read = calls && collect(sheet, calls, take, taker);
    PyMem_Free(calls);
    return is_read;
}

static bool append_url(void *urls, Span url, bool is_imported) {
    PyObject *found = Py_BuildValue("NO", decoded(url), is_imported ? Py_True : Py_False);
    bool is_added = found && PyList_Append(urls, found) == 0;
    Py_XDECREF(found);
    return is_added;
}

PyObject *css_urls(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span sheet;
    if (!PyArg_ParseTuple(arguments, "O&", as_span, &sheet)) return NULL;
    PyObject *urls = PyList_New(0);
    if (urls && read_css(sheet, append_url, urls)) return urls;
    Py_XDECREF(urls);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
