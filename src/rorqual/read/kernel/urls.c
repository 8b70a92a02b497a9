/* From references to links, where the URL standard only percent-encodes what is beyond ASCII. Python resolves the others. */
#include "kernel.h"

#define LONGEST 2000

typedef struct {
    Span folder;
    Span origin; /* With the slash after it. */
    Span scheme; /* With its colon. */
} Base;

static bool is_plain_host(Span host) {
    const char *last_label = host.at;
    for (const char *at = host.at; at < host.end; at++) {
        if (*at == '.') last_label = at + 1;
        else if (!is_digit(*at) && *at != '-' && (*at < 'a' || *at > 'z')) return false;
    }
    /* A host that ends in a number is an IP address, and one in Punycode must be checked. */
    return length(host) < 200 && last_label < host.end && is_letter(*last_label) && !contains(host, "xn--");
}

/* Passes over letters, digits and the commonest marks, by whole blocks. */
static const char *after_words(Span text) {
    for (int index = BLOCK; index == BLOCK && length(text) > BLOCK; text.at += index) {
        Block block = block_at(text.at);
        Block letters = ((block | 32) >= 'a') & ((block | 32) <= 'z');
        index = first_of(~(letters | ((block >= '/') & (block <= '9')) | (block == '-') | (block == '_')));
    }
    return text.at;
}

/* A path that follows a slash, with its query. */
static bool is_plain_target(Span target) {
    const char *query = find(target, '?');
    for (const char *at = target.at; (at = after_words(from(target, at))) < target.end; at++) {
        if (is_alphanumeric(*at) | (*at == '/') | (*at == '-') | (*at == '_')) continue;
        if ((signed char)*at < 0 && at < query) continue; /* In a query, it would be in the page's encoding. */
        if (*at != '.' && !is_one_of(*at, at < query ? "~!$&'()*+,;=:@%[]" : "~!$&()*+,;=:@%[]?{}|^")) return false;
        bool begins_segment = at < query && (at == target.at || at[-1] == '/');
        if (begins_segment && (*at == '.' || starts(from(target, at), "%2"))) return false;
    }
    return true;
}

static char *copied(char *out, Span text) { return (char *)memcpy(out, text.at, length(text)) + length(text); }

static char *percent_encoded(char *out, Span text) {
    for (; length(text) > BLOCK && first_of(block_at(text.at) < 0) == BLOCK; text.at += BLOCK)
        out = copied(out, (Span){text.at, text.at + BLOCK});
    for (; length(text); text.at++) {
        unsigned char byte = *text.at;
        *out++ = byte < 128 ? byte : '%';
        if (byte < 128) continue;
        *out++ = "0123456789ABCDEF"[byte / 16];
        *out++ = "0123456789ABCDEF"[byte % 16];
    }
    return out;
}

/* Writes the URL to `out`, and returns where it ends; or NULL if the reference is not plain. */
static char *resolve(const Base *base, Span text, char *out) {
    Span start = base->folder;
    if (!length(text) || length(text) + length(start) > LONGEST || *text.at == '?') return NULL;
    Py_ssize_t slashes = starts_exactly(text, "https://") ? 8 : starts_exactly(text, "http://") ? 7 : 2 * starts(text, "//");
    if (length(text) >= length(base->origin) && !memcmp(text.at, base->origin.at, length(base->origin))) {
        start = base->origin;
        text.at += length(start);
    } else if (slashes) {
        Span host = {text.at + slashes, find(from(text, text.at + slashes), '/')};
        host.end = find(host, '?');
        if (!is_plain_host(host)) return NULL;
        if (slashes == 2) out = copied(out, base->scheme);
        out = copied(out, (Span){text.at, host.end});
        start = (Span){base->origin.end - 1, base->origin.end};
        text.at = host.end + starts(from(text, host.end), "/");
    } else if (*text.at == '/') {
        start = base->origin;
        text.at++;
    } else {
        if (has((Span){text.at, find(text, '/')}, ':')) return NULL;
        for (; starts(text, "./") || starts(text, "../"); text.at = find(text, '/') + 1) {
            if (text.at[1] != '.' || start.end == base->origin.end) continue;
            do start.end--;
            while (start.end[-1] != '/');
        }
    }
    return is_plain_target(text) ? percent_encoded(copied(out, start), text) : NULL;
}

static bool read_base(Span folder, Base *base) {
    if (!(starts_exactly(folder, "http://") || starts_exactly(folder, "https://")) || !ends(folder, "/")) return false;
    const char *colon = find(folder, ':');
    const char *root = find(from(folder, colon + 3), '/');
    if (root == folder.end) return false;
    *base = (Base){folder, {folder.at, root + 1}, {folder.at, colon + 1}};
    return true;
}

typedef struct {
    Base base;
    PyObject *link;
    PyObject *asset;
    PyObject *type;
    Span dropped; /* How the names of the parameters to drop begin, in lower case. A NUL ends each. */
    PyObject *cleaned;
    PyObject *resolved;
} Linker;

/* As `drop_parameters` in policy/parameters.py asks first. */
static bool may_be_cleaned(const Linker *linker, Span url) {
    if (has(url, '(') && contains(url, "/(")) return true;
    if (!has(url, '=')) return false;
    for (; url.at + 1 < url.end; url.at++) {
        if (*url.at != '?' && *url.at != '&' && *url.at != ';') continue;
        for (Span names = linker->dropped; length(names); names.at = find(names, '\0') + 1) {
            bool may_fit = !*names.at || *names.at == lower(url.at[1]);
            if (may_fit && starts(from(url, url.at + 1), names.at)) return true;
        }
    }
    return false;
}

/* The reference with the URL in place of its text. Most references are spelt as their URLs are. */
static PyObject *fields_of(const Linker *linker, Span url, Span text, PyObject *reference) {
    bool needs_cleaning = may_be_cleaned(linker, url);
    if (!needs_cleaning && length(url) == length(text) && !memcmp(url.at, text.at, length(url))) return Py_NewRef(reference);
    PyObject *target = decoded(url);
    if (target && needs_cleaning) {
        PyObject *clean = PyObject_CallFunctionObjArgs(linker->cleaned, target, NULL);
        Py_DECREF(target);
        target = clean;
    }
    if (!target) return NULL;
    PyObject *fields =
        PyTuple_Pack(4, target, PyTuple_GetItem(reference, 1), PyTuple_GetItem(reference, 2), PyTuple_GetItem(reference, 3));
    Py_DECREF(target);
    return fields;
}

/* It takes over the reference to `fields`. A named tuple's own constructor is in Python, and would cost more than all the rest. */
static PyObject *new_link(const Linker *linker, PyObject *fields) {
    newfunc new_tuple = (newfunc)PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *arguments = fields ? PyTuple_Pack(1, fields) : NULL;
    PyObject *link = arguments ? new_tuple((PyTypeObject *)linker->type, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    Py_XDECREF(fields);
    return link;
}

static PyObject *link_for(const Linker *linker, bool has_base, PyObject *reference) {
    bool is_whole = has_base && PyTuple_Check(reference) && PyTuple_Size(reference) == 4;
    PyObject *kind = is_whole ? PyTuple_GetItem(reference, 1) : NULL;
    if (kind == linker->link || kind == linker->asset) {
        Py_ssize_t size;
        char url[3 * LONGEST + 8];
        const char *text = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(reference, 0), &size);
        if (!text) PyErr_Clear();
        char *end = text ? resolve(&linker->base, (Span){text, text + size}, url) : NULL;
        /* Cloudflare's stand-in for a `mailto:` link is left to Python. */
        if (end && !contains((Span){url, end}, "/cdn-cgi"))
            return new_link(linker, fields_of(linker, (Span){url, end}, (Span){text, text + size}, reference));
    }
    return PyObject_CallFunctionObjArgs(linker->resolved, reference, NULL);
}

PyObject *add_links(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *links, *references, *reference;
    Span folder;
    Py_ssize_t most;
    Linker linker;
    if (!PyArg_ParseTuple(arguments, "O!nOO&(OOO!)O&OO", &PyDict_Type, &links, &most, &references, as_span, &folder,
                          &linker.link, &linker.asset, &PyType_Type, &linker.type, as_span, &linker.dropped,
                          &linker.cleaned, &linker.resolved))
        return NULL;
    if (!PyType_IsSubtype((PyTypeObject *)linker.type, &PyTuple_Type))
        return PyErr_Format(PyExc_TypeError, "a link is a tuple");
    if (length(linker.dropped) && linker.dropped.end[-1]) return PyErr_Format(PyExc_ValueError, "a NUL ends each name");
    bool has_base = read_base(folder, &linker.base);
    PyObject *each = PyObject_GetIter(references);
    while (each && PyDict_Size(links) <= most && (reference = PyIter_Next(each))) {
        PyObject *link = link_for(&linker, has_base, reference);
        bool is_added = link && PyDict_SetItem(links, link, Py_None) == 0;
        Py_DECREF(reference);
        Py_XDECREF(link);
        if (!is_added) break;
    }
    Py_XDECREF(each);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
