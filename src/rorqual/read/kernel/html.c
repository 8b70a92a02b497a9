/* The references of the commonest tags, as read/html/elements.py finds them.
 *
 * Each tag is either read here in full, or handed to Python as its source. Whatever is rare or in doubt is handed over.
 */
#include "tokenizer.h"

enum {
    HREF, SRC, SRCSET, REL, HREFLANG, TYPE, NAME, PROPERTY,
    DATA_SRC, DATA_SRCSET, DATA_LAZY_SRCSET, DATA_ORIGINAL_SET,
    STYLE, ONCLICK,
    /* Any of these hands a tag over. */
    XLINK_HREF, BACKGROUND, POSTER, DATA, SRCDOC, IMAGESRCSET, REFERRERPOLICY, CHARSET, HTTP_EQUIV,
    OTHER_LAZY, ACTING,
    KNOWN,
};

#define BIT(attribute) (1u << (attribute))
#define FOR_PYTHON (BIT(KNOWN) - BIT(XLINK_HREF))

typedef struct {
    unsigned present;
    Span values[KNOWN];
} Attributes;

typedef struct {
    PyObject *found; /* A dictionary, for its order. */
    PyObject *link;
    PyObject *asset;
    PyObject *label;
    PyObject *kind_of_relation;
    PyObject *empty;
    bool has_svg;
} Scan;

static int attribute_named(Span name) {
    switch (lower(*name.at)) {
    case 'b': if (is(name, "background")) return BACKGROUND; break;
    case 'c':
        if (is(name, "class")) return KNOWN;
        if (is(name, "charset")) return CHARSET;
        break;
    case 'd':
        if (is(name, "data")) return DATA;
        if (is(name, "data-src")) return DATA_SRC;
        if (is(name, "data-srcset")) return DATA_SRCSET;
        if (is(name, "data-lazy-srcset")) return DATA_LAZY_SRCSET;
        if (is(name, "data-original-set")) return DATA_ORIGINAL_SET;
        if (starts(name, "data-lazy") || is(name, "data-original") || is(name, "data-echo")) return OTHER_LAZY;
        break;
    case 'h':
        if (is(name, "href")) return HREF;
        if (is(name, "hreflang")) return HREFLANG;
        if (is(name, "http-equiv")) return HTTP_EQUIV;
        break;
    case 'i': if (is(name, "imagesrcset")) return IMAGESRCSET; break;
    case 'n': if (is(name, "name")) return NAME; break;
    case 'o': if (is(name, "onclick")) return ONCLICK; break;
    case 'p':
        if (is(name, "property")) return PROPERTY;
        if (is(name, "poster")) return POSTER;
        break;
    case 'r':
        if (is(name, "rel")) return REL;
        if (is(name, "referrerpolicy")) return REFERRERPOLICY;
        break;
    case 's':
        if (is(name, "src")) return SRC;
        if (is(name, "style")) return STYLE;
        if (is(name, "srcset")) return SRCSET;
        if (is(name, "srcdoc")) return SRCDOC;
        break;
    case 't': if (is(name, "type")) return TYPE; break;
    case 'x': if (is(name, "xlink:href")) return XLINK_HREF; break;
    }
    return KNOWN;
}

/* As `sign_in_markup` in policy/actions.py might find. */
static bool may_act(Span name) {
    return ends(name, "confirm") || ends(name, "-method") || ends(name, "onclick") || (has(name, '-') && contains(name, "hx-"));
}

static bool may_ask(Span script) {
    return has(script, '&') || contains(script, "confirm") || contains(script, "post") || contains(script, "put") ||
           contains(script, "patch") || contains(script, "delete");
}

static void read_attributes(Span text, bool is_anchor, Attributes *attributes) {
    Span name, value;
    attributes->present = 0;
    while (next_attribute(&text, &name, &value)) {
        int which = attribute_named(name);
        if (is_anchor && which != ONCLICK && length(name) >= 6 && may_act(name)) which = ACTING;
        if (which != KNOWN && !(attributes->present & BIT(which))) {
            attributes->present |= BIT(which);
            attributes->values[which] = value;
        }
    }
}

/* Empty if the tag lacks it. */
static Span value_of(const Attributes *attributes, int which) {
    static const char nothing[1];
    return attributes->present & BIT(which) ? attributes->values[which] : (Span){nothing, nothing};
}

static bool css_may_refer(Span css) {
    if (has(css, '\\') || has(css, '@')) return true;
    for (const char *at = css.at; (at = find(from(css, at), '(')) < css.end; at++)
        if (ends((Span){css.at, at}, "url") || ends((Span){css.at, at}, "image-set")) return true;
    return false;
}

/* Whether `word` comes before a comment or a quoted URL, as `_HINTS` in read/javascript.py asks. */
static bool precedes_specifier(Span script, const char *word, size_t rare_letter) {
    for (const char *at = script.at; (at = find(from(script, at), word[rare_letter])) < script.end; at++) {
        if (at - script.at < (Py_ssize_t)rare_letter || !starts_exactly(from(script, at - rare_letter), word)) continue;
        const char *next = at - rare_letter + strlen(word);
        while (next < script.end && ((signed char)*next <= ' ' || *next == '(')) next++;
        if (script.end - next < 2) break;
        if (*next == '/' ? is_one_of(next[1], "/*") : is_one_of(*next, "\"'`") && is_one_of(next[1], "./h")) return true;
    }
    return false;
}

/* The length of the character reference for `&` that the text begins with, or 0. */
static size_t ampersand_in(Span text) {
    if (starts_exactly(text, "&amp;") || starts_exactly(text, "&#38;")) return 5;
    return starts_exactly(text, "&#038;") ? 6 : 0;
}

/* Whether it has no NUL, and no character reference but those for `&`. */
static bool is_simple(Span value) {
    if (has(value, '\0')) return false;
    for (; (value.at = find(value, '&')) < value.end; value.at++) {
        const char *next = value.at + 1;
        while (next < value.end && is_alphanumeric(*next)) next++;
        /* Before `=`, as in `&copy=2`, a name is no reference. Nor is `utm`, which is in so many links. */
        bool has_name = next > value.at + 1;
        bool is_plain = has_name ? starts(from(value, next), "=") || starts_exactly(value, "&utm_")
                                 : !starts(from(value, next), "#");
        if (!is_plain && !ampersand_in(value)) return false;
    }
    return true;
}

/* Of a simple value. */
static PyObject *unescaped(Span value) {
    if (!has(value, '&')) return decoded(value);
    char *buffer = PyMem_Malloc(length(value));
    if (!buffer) return PyErr_NoMemory();
    char *out = buffer;
    while (value.at < value.end) {
        size_t escaped = ampersand_in(value);
        *out++ = *value.at;
        value.at += escaped ? escaped : 1;
    }
    PyObject *text = decoded((Span){buffer, out});
    PyMem_Free(buffer);
    return text;
}

/* These return false if Python has raised an exception. `add` takes over the reference to `item`. */
static bool add(Scan *scan, PyObject *item) {
    bool is_added = item && PyDict_SetItem(scan->found, item, Py_None) == 0;
    Py_XDECREF(item);
    return is_added;
}

static bool is_never_fetched(Span url) {
    const char *colon = find((Span){url.at, length(url) > 11 ? url.at + 11 : url.end}, ':');
    Span scheme = {url.at, colon};
    bool is_opaque = url.end - colon > 1 && *colon == ':' && is_alphanumeric(colon[1]);
    return is_opaque && (is(scheme, "data") || is(scheme, "javascript") || is(scheme, "mailto") || is(scheme, "tel"));
}

/* A route stays, and so does the mark after a blank, which a URL parser would strip from the end. */
static Span without_place(Span url) {
    const char *mark = url.at;
    while ((mark = find(from(url, mark), '#')) < url.end && mark > url.at && ampersand_in(from(url, mark - 1))) mark++;
    Span fragment = from(url, mark);
    if (!length(fragment) || contains(fragment, "#/") || contains(fragment, "#!")) return url;
    return (Span){url.at, mark + (mark > url.at && (unsigned char)mark[-1] <= ' ')};
}

static bool add_reference(Scan *scan, Span url, PyObject *kind, PyObject *rel, PyObject *language) {
    url = without_place(url);
    if (!length(url) || is_never_fetched(url)) return true;
    PyObject *text = unescaped(url);
    bool is_added = text && add(scan, PyTuple_Pack(4, text, kind, rel, language));
    Py_XDECREF(text);
    return is_added;
}

static bool add_asset(Scan *scan, Span url) { return add_reference(scan, url, scan->asset, scan->empty, scan->empty); }

static bool add_source_set(Scan *scan, Span set) {
    while (set.at < set.end) {
        while (set.at < set.end && (is_space(*set.at) || is_one_of(*set.at, "\v,"))) set.at++;
        Span url = {set.at, set.at};
        while (url.end < set.end && !is_space(*url.end) && *url.end != '\v') url.end++;
        set.at = url.end;
        bool has_size = !ends(url, ",");
        while (ends(url, ",")) url.end--;
        for (; has_size && set.at < set.end && *set.at != ','; set.at += set.at < set.end)
            if (*set.at == '(') set.at = find(set, ')');
        if (!add_asset(scan, url)) return false;
    }
    return true;
}

static PyObject *call_with(PyObject *function, Span value) {
    PyObject *text = unescaped(value);
    PyObject *answer = text ? PyObject_CallFunctionObjArgs(function, text, NULL) : NULL;
    Py_XDECREF(text);
    return answer;
}

static PyObject *label_of(Scan *scan, Span value) {
    return length(value) ? call_with(scan->label, value) : Py_NewRef(scan->empty);
}

static bool add_link(Scan *scan, const Attributes *attributes, PyObject *kind) {
    PyObject *rel = label_of(scan, value_of(attributes, REL));
    PyObject *language = rel ? label_of(scan, value_of(attributes, HREFLANG)) : NULL;
    bool is_added = language && add_reference(scan, value_of(attributes, HREF), kind, rel, language);
    Py_XDECREF(rel);
    Py_XDECREF(language);
    return is_added;
}

static bool add_relation(Scan *scan, const Attributes *attributes) {
    PyObject *kind = call_with(scan->kind_of_relation, value_of(attributes, REL));
    bool is_added = kind && (kind == Py_None || add_link(scan, attributes, kind));
    Py_XDECREF(kind);
    return is_added;
}

static bool add_picture(Scan *scan, const Attributes *attributes) {
    int lazy_set = DATA_SRCSET;
    while (lazy_set < DATA_ORIGINAL_SET && !length(value_of(attributes, lazy_set))) lazy_set++;
    return add_asset(scan, value_of(attributes, SRC)) && add_source_set(scan, value_of(attributes, SRCSET)) &&
           add_asset(scan, value_of(attributes, DATA_SRC)) && add_source_set(scan, value_of(attributes, lazy_set));
}

static bool are_simple(const Attributes *attributes) {
    for (int which = 0; which < STYLE; which++)
        if (attributes->present & BIT(which) && !is_simple(attributes->values[which])) return false;
    return true;
}

/* A name with a colon, such as `og:title`, states none of the facts that a crawl keeps. */
static bool meta_may_matter(const Attributes *attributes) {
    Span name = value_of(attributes, NAME);
    return (length(name) && !has(name, ':')) || contains(name, "image") ||
           contains(value_of(attributes, PROPERTY), "image");
}

static bool script_may_import(const Tag *tag, const Attributes *attributes) {
    if (attributes->present & BIT(SRC)) return false;
    return contains(value_of(attributes, TYPE), "map") || precedes_specifier(tag->content, "import", 1) ||
           precedes_specifier(tag->content, "from", 3);
}

static bool read_element(Scan *scan, const Tag *tag) {
    Span name = tag->name;
    bool matters_by_name = length(tag->content) || is(name, "svg") || is(name, "html") || is(name, "title");
    bool is_anchor = is(name, "a") || is(name, "area");
    bool is_first_svg = !scan->has_svg && is(name, "svg");
    Attributes attributes;
    read_attributes(tag->attributes, is_anchor, &attributes);
    if (!attributes.present && !matters_by_name) return true; /* As most do, like `<div class="a">`. */
    Span style = value_of(&attributes, STYLE);
    unsigned unusual = attributes.present & FOR_PYTHON;
    scan->has_svg |= is_first_svg;

    bool states_fact = is_first_svg || is(name, "html") || is(name, "title");
    if (states_fact || has(style, '&') || css_may_refer(style) || !are_simple(&attributes)) {
        /* It is handed over. */
    } else if (is_anchor) {
        if (!unusual && !may_ask(value_of(&attributes, ONCLICK))) return add_link(scan, &attributes, scan->link);
    } else if (is(name, "img") || is(name, "source")) {
        if (!unusual) return add_picture(scan, &attributes);
    } else if (is(name, "link")) {
        if (!unusual && !contains(value_of(&attributes, REL), "canonical")) return add_relation(scan, &attributes);
    } else if (is(name, "script")) {
        bool is_usual = !(unusual & ~BIT(CHARSET)) && !(attributes.present & BIT(HREF));
        if (is_usual && !script_may_import(tag, &attributes)) return add_asset(scan, value_of(&attributes, SRC));
    } else if (is(name, "meta")) {
        if (!unusual && !meta_may_matter(&attributes)) return true;
    } else if (is(name, "style")) {
        if (!css_may_refer(tag->content)) return true;
    } else if (is(name, "use") && starts(value_of(&attributes, XLINK_HREF), "#")) {
        if (!(attributes.present & BIT(HREF))) return true;
    } else if (!(unusual & ~BIT(OTHER_LAZY)) && !(attributes.present & (BIT(HREF) | BIT(SRC)))) {
        return true;
    }
    return add(scan, PyBytes_FromStringAndSize(tag->source.at, length(tag->source)));
}

PyObject *scan_html(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    Py_ssize_t start, most;
    Scan scan = {0};
    if (!PyArg_ParseTuple(arguments, "O&nn(OOOO)", as_span, &page, &start, &most, &scan.link, &scan.asset, &scan.label,
                          &scan.kind_of_relation))
        return NULL;
    if (start < 0 || start > length(page)) return PyErr_Format(PyExc_ValueError, "the start is outside the page");
    const char *bytes = page.at;
    page.at += start;
    Tag tag;
    scan.found = PyDict_New();
    scan.empty = PyUnicode_FromString("");
    bool is_well = scan.found && scan.empty;
    while (is_well && PyDict_Size(scan.found) < most && next_tag(&page, &tag)) is_well = read_element(&scan, &tag);
    PyObject *result = is_well ? Py_BuildValue("On", scan.found, page.at - bytes) : NULL;
    Py_XDECREF(scan.found);
    Py_XDECREF(scan.empty);
    return result;
}
