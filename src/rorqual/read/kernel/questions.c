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

/* Where each `<a ` begins that has a `?` before the next bracket. Only there can `_ANCHOR_WITH_QUERY` match. */
PyObject *anchors_with_query(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    if (!PyArg_ParseTuple(arguments, "O&", as_span, &page)) return NULL;
    const char *bytes = page.at;
    PyObject *places = PyList_New(0);
    while (places && (page.at = find(page, '?')) < page.end) {
        const char *opening = page.at;
        while (opening > bytes && *opening != '<' && *opening != '>') opening--;
        if (starts(from(page, opening), "<a") && is_space(opening[2])) {
            PyObject *place = PyLong_FromSsize_t(opening - bytes);
            if (!place || PyList_Append(places, place)) Py_CLEAR(places);
            Py_XDECREF(place);
        }
        while (page.at < page.end && *page.at != '<' && *page.at != '>') page.at++;
    }
    return places;
}
