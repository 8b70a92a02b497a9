/* What the kernel's files share. All of them read bytes through a Span, and never past its end. */
#pragma once

#define Py_LIMITED_API 0x030B0000 /* One build serves every Python from 3.11 on. */
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>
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
PyObject *walk_tags(PyObject *module, PyObject *arguments);
PyObject *has_text(PyObject *module, PyObject *arguments);
PyObject *has_any(PyObject *module, PyObject *arguments);
PyObject *most_unclosed(PyObject *module, PyObject *arguments);
PyObject *script_marks(PyObject *module, PyObject *arguments);

/* Gives each URL of a style sheet to `take`. False if `take` returns that, or if Python must read the sheet. */
bool read_css(Span sheet, bool (*take)(void *taker, Span url, bool is_imported), void *taker);

static inline Py_ssize_t length(Span text) { return text.end - text.at; }
static inline char lower(char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }
static inline bool is_letter(char c) { return (unsigned char)((c | 32) - 'a') < 26; }
static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }
static inline bool is_alphanumeric(char c) { return is_letter(c) | is_digit(c); }
static inline bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f'; }
static inline bool is_one_of(char c, const char *characters) { return c && strchr(characters, c); }
static inline Span from(Span text, const char *at) { return (Span){at, text.end}; }

static inline const char *after_spaces(Span text) {
    while (text.at < text.end && is_space(*text.at)) text.at++;
    return text.at;
}

/* GCC and Clang compare all bytes of a block at once, and give -1 for each that is equal. */
enum { BLOCK = 16 };
typedef signed char Block __attribute__((vector_size(BLOCK)));

static inline Block block_at(const char *at) {
    Block block;
    memcpy(&block, at, BLOCK);
    return block;
}

/* The index of the first byte that is set, or else BLOCK. */
static inline int first_of(Block hits) {
    uint64_t halves[2];
    memcpy(halves, &hits, BLOCK);
    if (!(halves[0] | halves[1])) return BLOCK;
    uint64_t half = halves[0] ? halves[0] : halves[1];
    return 8 * !halves[0] + (PY_LITTLE_ENDIAN ? __builtin_ctzll(half) : __builtin_clzll(half)) / 8;
}

/* The first place of a character, or else the end. */
static inline const char *find(Span text, char c) {
    /* It is often in the first block, and then a call would cost more than the search. */
    int index = length(text) >= BLOCK ? first_of(block_at(text.at) == (signed char)c) : BLOCK;
    if (index < BLOCK) return text.at + index;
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

/* The first place of a word, or else the end. It looks closely only where the first and the last character fit. */
static inline const char *search(Span text, const char *word) {
    Py_ssize_t last = strlen(word) - 1;
    signed char first_folded = word[0] | 32;
    signed char last_folded = word[last] | 32;
    for (; length(text) > last; text.at++) {
        for (; length(text) > last + BLOCK; text.at += BLOCK) {
            int index = first_of(((block_at(text.at) | 32) == first_folded) & ((block_at(text.at + last) | 32) == last_folded));
            if (index == BLOCK) continue;
            text.at += index;
            break;
        }
        if (starts(text, word)) return text.at;
    }
    return text.end;
}

static inline bool contains(Span text, const char *word) { return search(text, word) < text.end; }

/* For the format `O&`. With the headers of 3.13, `y#` fails on every older Python. */
static inline int as_span(PyObject *bytes, void *span) {
    Py_buffer view;
    if (PyObject_GetBuffer(bytes, &view, PyBUF_SIMPLE)) return 0;
    *(Span *)span = (Span){view.buf, (char *)view.buf + view.len};
    PyBuffer_Release(&view); /* Bytes stay where they are, and the caller holds them. */
    return 1;
}

static inline PyObject *decoded(Span text) { return PyUnicode_DecodeUTF8(text.at, length(text), "replace"); }
