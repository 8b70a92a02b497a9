/* The URLs in a style sheet. The twin of `located` in read/css.py, which takes a sheet that escapes a keyword. */
#include "kernel.h"

static bool is_name_character(char c) { return is_alphanumeric(c) || c == '-' || c == '_' || (signed char)c < 0; }
static bool is_hexadecimal(char c) { return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'f'); }
static bool is_escape(Span css) { return length(css) > 1 && css.at[0] == '\\' && css.at[1] != '\n'; }

/* After the character that `css` begins with, or after the escape. */
static const char *after_one(Span css) {
    if (*css.at != '\\' || length(css) == 1) return css.at + 1;
    const char *at = css.at + 1;
    if (!is_hexadecimal(*at)) return at + 1;
    while (at < css.end && at - css.at <= 6 && is_hexadecimal(*at)) at++;
    return at + (at < css.end && is_space(*at));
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
    while (css->at < css->end && *css->at != quote && *css->at != '\n') css->at = after_one(*css);
    string.end = starts(*css, "\n") ? string.at : css->at;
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

/* `calls` has room for a flag for each open bracket: whether a string in it is a URL. */
static PyObject *collect(Span css, bool *calls, PyObject *urls) {
    enum { OTHER, IMPORT, NAMESPACE } rule = OTHER;
    size_t depth = 0;
    while (css.at < css.end) {
        Span url = {css.at, css.at};
        char c = *css.at;
        if (begins_name(css)) {
            bool is_plain;
            Span name = read_name(&css, &is_plain);
            bool is_call = starts(css, "(");
            if (!is_plain && (is_call || c == '@')) return Py_NewRef(Py_None);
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
        if (length(url) && rule != NAMESPACE) {
            PyObject *found = Py_BuildValue("NO", decoded(url), rule == IMPORT ? Py_True : Py_False);
            bool is_added = found && PyList_Append(urls, found) == 0;
            Py_XDECREF(found);
            if (!is_added) return NULL;
        }
    }
    return Py_NewRef(urls);
}

PyObject *css_urls(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span sheet;
    if (!PyArg_ParseTuple(arguments, "O&", as_span, &sheet)) return NULL;
    bool *calls = PyMem_Malloc(length(sheet) + 1);
    PyObject *urls = calls ? PyList_New(0) : PyErr_NoMemory();
    PyObject *result = urls ? collect(sheet, calls, urls) : NULL;
    Py_XDECREF(urls);
    PyMem_Free(calls);
    return result;
}
