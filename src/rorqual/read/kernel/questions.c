/* Quick questions about a page, which would otherwise take Python through all of its markup. */
#include "tokenizer.h"

PyObject *tags_named(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", as_span, &page, &name)) return NULL;
    Tag tag;
    PyObject *found = PyDict_New();
    while (found && next_tag(&page, &tag)) {
        if (!is(tag.name, name)) continue;
        PyObject *source = PyBytes_FromStringAndSize(tag.source.at, length(tag.source));
        if (!source || PyDict_SetItem(found, source, Py_None)) Py_CLEAR(found);
        Py_XDECREF(source);
    }
    return found;
}

static Py_ssize_t size_of(Span text) {
    Py_ssize_t size = 0;
    for (; text.at < text.end; text.at++) size += !is_space(*text.at) && *text.at != '\v';
    return size;
}

/* The name of an element whose text is not shown, or else NULL. */
static const char *unseen_kind(Span name) {
    return is(name, "noscript") ? "noscript" : is(name, "template") ? "template" : is(name, "svg") ? "svg" : NULL;
}

/* The twin of `has_text` in read/html/visible.py. */
PyObject *has_text(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    Py_ssize_t wanted;
    if (!PyArg_ParseTuple(arguments, "O&n", as_span, &page, &wanted)) return NULL;
    const char *unseen = NULL;
    Tag token;
    for (bool has_more = true; has_more && wanted > 0;) {
        const char *start = page.at;
        has_more = next_token(&page, &token);
        if (!unseen) wanted -= size_of((Span){start, has_more ? token.source.at : page.end});
        if (has_more && token.is_end && unseen && is(token.name, unseen)) unseen = NULL;
        else if (has_more && !token.is_end && !unseen) unseen = unseen_kind(token.name);
    }
    return PyBool_FromLong(wanted <= 0);
}

/* The start and the end of each match of `_TAG_WITH_QUERY` in read/html/commands.py. */
PyObject *anchors_with_query(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    if (!PyArg_ParseTuple(arguments, "O&", as_span, &page)) return NULL;
    const char *bytes = page.at;
    PyObject *places = PyList_New(0);
    while (places && (page.at = search(page, "<a")) < page.end) {
        Py_ssize_t start = page.at - bytes;
        Span tag = {page.at + 2, find(from(page, page.at + 2), '<')};
        page.at = tag.end;
        tag.end = find(tag, '>');
        const char *mark = find(tag, '?');
        if (mark == tag.end || tag.end == page.at || !is_space(*tag.at)) continue;
        if (mark - tag.at < 6 || mark - tag.at > 2001 || tag.end - mark > 2001) continue;
        PyObject *place = Py_BuildValue("nn", start, tag.end + 1 - bytes);
        if (!place || PyList_Append(places, place)) Py_CLEAR(places);
        Py_XDECREF(place);
    }
    return places;
}

/* The twin of `has_any` in read/html/glances.py. */
PyObject *has_any(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    const char *start;
    PyObject *endings;
    if (!PyArg_ParseTuple(arguments, "O&yO!", as_span, &page, &start, &PyTuple_Type, &endings)) return NULL;
    for (; *start && (page.at = search(page, start)) < page.end; page.at++) {
        for (Py_ssize_t i = PyTuple_Size(endings) - 1; i >= 0; i--) {
            const char *ending = PyBytes_AsString(PyTuple_GetItem(endings, i));
            if (!ending) return NULL;
            if (starts(from(page, page.at + strlen(start)), ending)) return Py_NewRef(Py_True);
        }
    }
    return Py_NewRef(Py_False);
}

/* The twin of `most_unclosed` in read/html/nesting.py. */
PyObject *most_unclosed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    enum { WINDOW = 8192 };
    Span page;
    if (!PyArg_ParseTuple(arguments, "O&", as_span, &page)) return NULL;
    Py_ssize_t unclosed = 0, most = 0;
    while (page.at < page.end) {
        const char *stop = length(page) > WINDOW ? page.at + WINDOW : page.end;
        while (stop - page.at > BLOCK) {
            Block steps = {0}; /* A byte can hold the sum of 127. */
            for (int i = 0; i < 127 && stop - page.at > BLOCK; i++, page.at += BLOCK) {
                Block opens = block_at(page.at) == '<';
                Block closes = opens & (block_at(page.at + 1) == '/');
                steps += closes + closes - opens;
            }
            for (int i = 0; i < BLOCK; i++) unclosed += steps[i];
        }
        for (; page.at < stop; page.at++) unclosed += (*page.at == '<') - 2 * starts(page, "</");
        if (unclosed > most) most = unclosed;
    }
    return PyLong_FromSsize_t(most);
}

/* `script` is what lies between `<script` and `</script`. */
static Span mark_of(Span script) {
    Span tag = {script.at, find(script, '>')};
    const char *source = search(tag, "src=");
    if (source < tag.end) {
        Span file = from(tag, source + strlen("src="));
        file.at += length(file) && is_one_of(*file.at, "\"'");
        const char *at = file.at;
        for (; at < file.end && !is_space(*at) && *at != '"' && *at != '\'' && *at != '?'; at++)
            if (*at == '/') file.at = at + 1;
        return (Span){file.at, at};
    }
    Span code = from(script, after_spaces(from(script, tag.end + (tag.end < script.end))));
    return (Span){code.at, find((Span){code.at, length(code) > 60 ? code.at + 60 : code.end}, '<')};
}

/* The twin of `_script_marks` in read/html/glances.py. */
PyObject *script_marks(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    if (!PyArg_ParseTuple(arguments, "O&", as_span, &page)) return NULL;
    PyObject *marks = PyList_New(0);
    while (marks && (page.at = search(page, "<script")) < page.end) {
        const char *start = page.at + strlen("<script");
        if ((page.at = search(page, "</script")) == page.end) break;
        Span found = mark_of((Span){start, page.at});
        PyObject *mark = PyBytes_FromStringAndSize(found.at, length(found));
        if (!mark || PyList_Append(marks, mark)) Py_CLEAR(marks);
        Py_XDECREF(mark);
    }
    return marks;
}
