/* The references and facts of the commonest tags, as read/html/elements.py and read/html/links.py find them.
 *
 * Each tag is either read here in full, or handed to Python as its source. Whatever is rare or in doubt is handed over.
 */
#include "tokenizer.h"

enum {
    HREF, SRC, SRCSET, REL, HREFLANG, TYPE, NAME, PROPERTY,
    DATA_SRC, DATA_LAZY_SRC, DATA_ORIGINAL, DATA_SRCSET, DATA_LAZY_SRCSET, DATA_ORIGINAL_SET,
    STYLE, ONCLICK, CONTENT,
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
    PyObject *references; /* A dictionary, for its order. */
    PyObject *facts;
    PyObject *hand_over;
    PyObject *handed_over;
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
        if (is(name, "content")) return CONTENT;
        break;
    case 'd':
        if (is(name, "data")) return DATA;
        if (is(name, "data-src")) return DATA_SRC;
        if (is(name, "data-srcset")) return DATA_SRCSET;
        if (is(name, "data-lazy-srcset")) return DATA_LAZY_SRCSET;
        if (is(name, "data-original-set")) return DATA_ORIGINAL_SET;
        if (is(name, "data-lazy-src")) return DATA_LAZY_SRC;
        if (is(name, "data-original")) return DATA_ORIGINAL;
        if (is(name, "data-lazy") || is(name, "data-lazyload") || is(name, "data-echo")) return OTHER_LAZY;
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

/* Whether `word` comes before a comment or a quoted URL, as `_HINTS` in read/javascript.py asks. */
static inline bool precedes_specifier(Span script, const char *word) {
    for (; (script.at = search(script, word)) < script.end; script.at++) {
        const char *next = script.at + strlen(word);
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

/* From here on, false means that the tag is for Python, or that Python has raised an exception.
 * What a tag has added by then does no harm, as Python adds the same in the same order.
 */

/* It takes over the references to `name` and `value`. */
static bool add_fact(Scan *scan, PyObject *name, PyObject *value) {
    PyObject *values = name && value ? PyObject_CallMethod(scan->facts, "setdefault", "O[]", name) : NULL;
    bool is_added = values && PyList_Append(values, value) == 0;
    Py_XDECREF(values);
    Py_XDECREF(name);
    Py_XDECREF(value);
    return is_added;
}

static bool is_never_fetched(Span url) {
    const char *colon = find((Span){url.at, length(url) > 11 ? url.at + 11 : url.end}, ':');
    Span scheme = {url.at, colon};
    bool is_opaque = url.end - colon > 1 && *colon == ':' && (is_alphanumeric(colon[1]) || colon[1] == '?');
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
    PyObject *reference = text ? PyTuple_Pack(4, text, kind, rel, language) : NULL;
    bool is_added = reference && PyDict_SetItem(scan->references, reference, Py_None) == 0;
    Py_XDECREF(reference);
    Py_XDECREF(text);
    return is_added;
}

static bool add_asset(Scan *scan, Span url) { return add_reference(scan, url, scan->asset, scan->empty, scan->empty); }

/* A style sheet has escapes of its own, and none of HTML's. */
static bool add_css_url(void *taker, Span url, bool is_imported) {
    Scan *scan = taker;
    if (is_never_fetched(url)) return true;
    if (has(url, '\\') || contains(url, "&#") || contains(url, "&amp;")) return false;
    PyObject *rel = PyUnicode_FromString(is_imported ? "stylesheet" : "");
    bool is_added = rel && add_reference(scan, url, scan->asset, rel, scan->empty);
    Py_XDECREF(rel);
    return is_added;
}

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
    Span rel = value_of(attributes, REL);
    Span href = value_of(attributes, HREF);
    if (contains(rel, "canonical") && length(href)) {
        if (!is(rel, "canonical") || !add_fact(scan, PyUnicode_FromString("canonical"), unescaped(href))) return false;
    }
    PyObject *kind = call_with(scan->kind_of_relation, rel);
    bool is_added = kind && (kind == Py_None || add_link(scan, attributes, kind));
    Py_XDECREF(kind);
    return is_added;
}

static int first_with_value(const Attributes *attributes, int first, int last) {
    while (first < last && !length(value_of(attributes, first))) first++;
    return first;
}

static bool add_picture(Scan *scan, const Attributes *attributes) {
    int which = first_with_value(attributes, DATA_SRC, DATA_ORIGINAL);
    Span lazy = value_of(attributes, which);
    Span lazy_set = value_of(attributes, first_with_value(attributes, DATA_SRCSET, DATA_ORIGINAL_SET));
    bool is_url = starts_exactly(lazy, "https:") || starts_exactly(lazy, "http:") || starts(lazy, "/");
    if (length(lazy) && which != DATA_SRC && !is_url) return false;
    return add_asset(scan, value_of(attributes, SRC)) && add_source_set(scan, value_of(attributes, SRCSET)) &&
           add_asset(scan, lazy) && add_source_set(scan, lazy_set);
}

static bool are_simple(const Attributes *attributes) {
    for (int which = 0; which < STYLE; which++)
        if (attributes->present & BIT(which) && !is_simple(attributes->values[which])) return false;
    return true;
}

/* Whether it is a name that Python would not have to tidy. */
static bool is_tidy(Span name) {
    for (const char *at = name.at; at < name.end; at++)
        if (*at <= ' ' || *at > '~' || *at == '&' || *at != lower(*at)) return false;
    return length(name) < 100;
}

static bool add_preview(Scan *scan, Span name, Span url) {
    if (!is_tidy(name)) return false;
    if (!(is(name, "og:image") || is(name, "og:image:url") || is(name, "og:image:secure_url") ||
          is(name, "twitter:image") || is(name, "twitter:image:src")))
        return true;
    if (!length(url) || *url.at <= ' ' || *url.at > '~' || !is_simple(url)) return false;
    PyObject *rel = decoded(name);
    bool is_added = rel && add_reference(scan, url, scan->asset, rel, scan->empty);
    Py_XDECREF(rel);
    return is_added;
}

static bool add_meta(Scan *scan, const Attributes *attributes) {
    Span name = value_of(attributes, NAME);
    Span property = length(value_of(attributes, PROPERTY)) ? value_of(attributes, PROPERTY) : name;
    Span content = value_of(attributes, CONTENT);
    if (contains(property, "image") && !add_preview(scan, property, content)) return false;
    /* A name with a colon, such as `og:title`, states none of the facts that a crawl keeps. */
    if (!length(name) || has(name, ':') || !(attributes->present & BIT(CONTENT))) return true;
    /* Of several referrer policies the last counts, and a tag that repeats an earlier one is passed over. */
    if (!is_tidy(name) || is(name, "referrer") || !is_simple(content)) return false;
    char fact[128] = "meta ";
    memcpy(fact + strlen(fact), name.at, length(name));
    return add_fact(scan, PyUnicode_FromString(fact), unescaped(content));
}

static bool script_may_import(const Tag *tag, const Attributes *attributes) {
    if (attributes->present & BIT(SRC)) return false;
    return contains(value_of(attributes, TYPE), "map") || precedes_specifier(tag->content, "import") ||
           precedes_specifier(tag->content, "from");
}

/* All but its `style` attribute. */
static bool add_element(Scan *scan, const Tag *tag, const Attributes *attributes) {
    Span name = tag->name;
    unsigned unusual = attributes->present & FOR_PYTHON;
    bool has_href = attributes->present & BIT(HREF);
    if (is(name, "a") || is(name, "area"))
        return !unusual && !may_ask(value_of(attributes, ONCLICK)) && add_link(scan, attributes, scan->link);
    if (is(name, "img") || is(name, "source")) return !unusual && add_picture(scan, attributes);
    if (is(name, "link")) return !unusual && add_relation(scan, attributes);
    if (is(name, "meta")) return !unusual && add_meta(scan, attributes);
    if (is(name, "style")) return read_css(tag->content, add_css_url, scan);
    if (is(name, "script"))
        return !(unusual & ~BIT(CHARSET)) && !has_href && !script_may_import(tag, attributes) &&
               add_asset(scan, value_of(attributes, SRC));
    if (is(name, "iframe"))
        return !unusual && add_reference(scan, value_of(attributes, SRC), scan->link, scan->empty, scan->empty);
    if (is(name, "title")) return scan->has_svg || add_fact(scan, PyUnicode_FromString("title"), decoded(tag->content));
    if (is(name, "svg") && !scan->has_svg) {
        scan->has_svg = true;
        return add_fact(scan, PyUnicode_FromString("svg"), Py_NewRef(scan->empty));
    }
    if (is(name, "use") && starts(value_of(attributes, XLINK_HREF), "#")) return !has_href;
    return !is(name, "html") && !(unusual & ~BIT(OTHER_LAZY)) && !has_href && !(attributes->present & BIT(SRC));
}

static bool read_element(Scan *scan, const Tag *tag) {
    Span name = tag->name;
    bool matters_by_name = length(tag->content) || is(name, "svg") || is(name, "html") || is(name, "title");
    Attributes attributes;
    read_attributes(tag->attributes, is(name, "a") || is(name, "area"), &attributes);
    if (!attributes.present && !matters_by_name) return true; /* As most do, like `<div class="a">`. */
    Span style = value_of(&attributes, STYLE);
    bool is_plain = !has(style, '&') && are_simple(&attributes);
    if (is_plain && add_element(scan, tag, &attributes) && read_css(style, add_css_url, scan)) return true;
    scan->has_svg |= is(name, "svg");
    return false;
}

static void hand_over(Scan *scan, const Tag *tag) {
    PyObject *source = PyBytes_FromStringAndSize(tag->source.at, length(tag->source));
    if (source && PySet_Contains(scan->handed_over, source) == 0 && PySet_Add(scan->handed_over, source) == 0)
        Py_XDECREF(PyObject_CallFunctionObjArgs(scan->hand_over, source, NULL));
    Py_XDECREF(source);
}

PyObject *scan_html(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    Py_ssize_t most;
    Scan scan = {0};
    if (!PyArg_ParseTuple(arguments, "O&O!nO!O(OOOO)", as_span, &page, &PyDict_Type, &scan.references, &most,
                          &PyDict_Type, &scan.facts, &scan.hand_over, &scan.link, &scan.asset, &scan.label,
                          &scan.kind_of_relation))
        return NULL;
    Tag tag;
    scan.handed_over = PySet_New(NULL);
    scan.empty = PyUnicode_FromString("");
    bool is_well = scan.handed_over && scan.empty;
    while (is_well && PyDict_Size(scan.references) <= most && next_tag(&page, &tag)) {
        if (read_element(&scan, &tag)) continue;
        if (!PyErr_Occurred()) hand_over(&scan, &tag);
        is_well = !PyErr_Occurred();
    }
    Py_XDECREF(scan.handed_over);
    Py_XDECREF(scan.empty);
    return is_well ? Py_NewRef(Py_None) : NULL;
}
