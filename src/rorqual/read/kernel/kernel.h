/* What the kernel's files share. All of them read bytes through a Span, and never past its end. */
#pragma once

#define Py_LIMITED_API 0x030B0000 /* One build serves every Python from 3.11 on. */
#include <Python.h>
#include <stdbool.h>
#include <string.h>

/* From 3.12 on, the headers' version of this takes no reference, and 3.11 would in the end free None. */
#undef Py_RETURN_NONE

typedef struct {
    const char *at;
    const char *end;
} Span;

PyObject *scan_html(PyObject *module, PyObject *arguments);
PyObject *css_urls(PyObject *module, PyObject *arguments);
PyObject *add_links(PyObject *module, PyObject *arguments);
PyObject *tags_named(PyObject *module, PyObject *arguments);
PyObject *anchors_with_query(PyObject *module, PyObject *arguments);
PyObject *has_text(PyObject *module, PyObject *arguments);

static inline Py_ssize_t length(Span text) { return text.end - text.at; }
static inline char lower(char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }
static inline bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }
static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
static inline bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f'; }
static inline bool is_one_of(char c, const char *characters) { return c && strchr(characters, c); }
static inline Span from(Span text, const char *at) { return (Span){at, text.end}; }

static inline const char *after_spaces(Span text) {
    while (text.at < text.end && is_space(*text.at)) text.at++;
    return text.at;
}

/* The first place of a character, or else the end. */
static inline const char *find(Span text, char c) {
    /* It is often among the first few, and then a call would cost more than the search. */
    for (int tries = 0; tries < 4 && text.at < text.end; tries++, text.at++)
        if (*text.at == c) return text.at;
    const char *found = length(text) > 0 ? memchr(text.at, c, length(text)) : NULL;
    return found ? found : text.end;
}

static inline bool has(Span text, char c) { return find(text, c) < text.end; }

static inline bool starts_exactly(Span text, const char *start) {
    return length(text) >= (Py_ssize_t)strlen(start) && !memcmp(text.at, start, strlen(start));
}

/* From here on, the text may be in any case, and `word` is in lower case. */
static inline bool starts(Span text, const char *word) {
    Py_ssize_t size = strlen(word);
    if (length(text) < size) return false;
    for (Py_ssize_t i = 0; i < size; i++)
        if (lower(text.at[i]) != word[i]) return false;
    return true;
}

static inline bool is(Span text, const char *word) {
    return length(text) == (Py_ssize_t)strlen(word) && starts(text, word);
}

static inline bool ends(Span text, const char *word) {
    return length(text) >= (Py_ssize_t)strlen(word) && starts(from(text, text.end - strlen(word)), word);
}

static inline bool contains(Span text, const char *word) {
    for (; text.at < text.end; text.at++)
        if (starts(text, word)) return true;
    return false;
}

/* For the format `O&`. With the headers of 3.13, `y#` fails on every older Python. */
static inline int as_span(PyObject *bytes, void *span) {
    char *start;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(bytes, &start, &size)) return 0;
    *(Span *)span = (Span){start, start + size};
    return 1;
}

static inline PyObject *decoded(Span text) { return PyUnicode_DecodeUTF8(text.at, length(text), "replace"); }
