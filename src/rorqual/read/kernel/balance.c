/* Which tags do not balance, and which have an id, a name or a URL. The twin of read/html/balance.py. */
#include "tokenizer.h"

#define DEEPEST 512 /* An open element is found by going through all of them, so Python takes a deeper page. */
#define LONGEST_NAME 40

static const char *const VOID[] = {"area", "base",   "basefont", "bgsound", "br",    "col",    "embed", "frame", "hr", "img",
                                   "input", "keygen", "link",     "meta",    "param", "source", "track", "wbr",   NULL};
static const char *const RAW[] = {"script", "iframe", "noembed", "noframes", "style", "textarea", "title", "xmp", NULL};
static const char *const START_IS_OPTIONAL[] = {"html", "head", "body", "colgroup", "tbody", NULL};
static const char *const END_IS_OPTIONAL[] = {"p",      "li",      "dt",    "dd",    "rb", "rt", "rtc", "rp", "optgroup",
                                              "option", "caption", "thead", "tfoot", "tr", "td", "th",  NULL};
static const char *const OF_INTEREST[] = {"id", "name", "href", "src", "itemtype", NULL};

typedef struct {
    const char *page;
    bool is_xml;
    PyObject *steps;
    int depth;
    Span open[DEEPEST]; /* Their names, each right after its `<`. */
} Walk;

static bool is_among(Span name, const char *const *words) {
    for (; *words; words++)
        if (lower(*name.at) == **words && is(name, *words)) return true;
    return false;
}

static bool are_alike(Span one, Span other) {
    if (length(one) != length(other)) return false;
    while (one.at < one.end && lower(*one.at) == lower(*other.at++)) one.at++;
    return one.at == one.end;
}

/* How many elements are open up to the innermost of this name, or 0 if there is none. */
static int depth_of(const Walk *walk, Span name) {
    int depth = walk->depth;
    while (depth && !are_alike(walk->open[depth - 1], name)) depth--;
    return depth;
}

static bool is_open(const Walk *walk, const char *name) { return depth_of(walk, (Span){name, name + strlen(name)}); }

static PyObject *lowered(Span name) {
    char buffer[LONGEST_NAME];
    Py_ssize_t size = length(name) < LONGEST_NAME ? length(name) : LONGEST_NAME;
    for (Py_ssize_t i = 0; i < size; i++) buffer[i] = lower(name.at[i]);
    return decoded((Span){buffer, buffer + size});
}

/* These return false if Python has raised an exception. `add` takes over the reference to `step`. */
static bool add(Walk *walk, const char *at, PyObject *step) {
    PyObject *pair = step ? Py_BuildValue("nN", at - walk->page, step) : NULL;
    bool is_added = pair && PyList_Append(walk->steps, pair) == 0;
    Py_XDECREF(pair);
    return is_added;
}

static bool add_fault(Walk *walk, const char *at, const char *format, Span name) {
    PyObject *shown = lowered(name);
    bool is_added = shown && add(walk, at, PyUnicode_FromFormat(format, shown));
    Py_XDECREF(shown);
    return is_added;
}

static PyObject *parsed(const Tag *tag) {
    Span name, value;
    PyObject *attributes = PyDict_New();
    for (Span rest = tag->attributes; attributes && next_attribute(&rest, &name, &value);) {
        PyObject *key = lowered(name);
        PyObject *text = key ? decoded(value) : NULL;
        int is_known = text ? PyDict_Contains(attributes, key) : -1;
        if (is_known < 0 || (!is_known && PyDict_SetItem(attributes, key, text))) Py_CLEAR(attributes);
        Py_XDECREF(key);
        Py_XDECREF(text);
    }
    return attributes ? Py_BuildValue("NNs", lowered(tag->name), attributes, "") : NULL;
}

static bool start(Walk *walk, const Tag *tag) {
    Span name, value = {NULL, NULL};
    bool is_raw = is_among(tag->name, RAW);
    bool is_of_interest = is_raw;
    bool is_plain = !is_raw && length(tag->name) <= LONGEST_NAME;
    for (Span rest = tag->attributes; next_attribute(&rest, &name, &value);) {
        is_of_interest |= is_among(name, OF_INTEREST);
        is_plain &= length(name) <= LONGEST_NAME;
    }
    if (is_of_interest && !is_open(walk, "template")) {
        is_plain &= !has(tag->attributes, '&') && !has(tag->attributes, '\0');
        PyObject *step = is_plain ? parsed(tag) : PyBytes_FromStringAndSize(tag->source.at, length(tag->source));
        if (!add(walk, tag->source.at, step)) return false;
    }
    name = tag->name;
    bool is_empty = ends(tag->attributes, "/") && value.end != tag->attributes.end; /* In `href=a/`, it is the value's. */
    bool may_be_empty = is_empty && (walk->is_xml || is(name, "svg") || is(name, "math") || is_open(walk, "svg") ||
                                     is_open(walk, "math"));
    if (is_raw || may_be_empty || is_among(name, VOID)) return true;
    bool is_nested = (is(name, "a") || is(name, "form")) && depth_of(walk, name) && !is_open(walk, "svg") &&
                     !is_open(walk, "template") && !is_open(walk, "object");
    walk->open[walk->depth++] = name;
    return !is_nested || add_fault(walk, tag->source.at, "<%U> inside another", name);
}

static bool close_down_to(Walk *walk, int depth) {
    while (walk->depth > depth) {
        Span name = walk->open[--walk->depth];
        bool is_optional = is_among(name, END_IS_OPTIONAL) || is_among(name, START_IS_OPTIONAL);
        if (!is_optional && !add_fault(walk, name.at - 1, "<%U> is not closed", name)) return false;
    }
    return true;
}

static bool end(Walk *walk, const Tag *tag) {
    Span name = tag->name;
    int depth = depth_of(walk, name);
    if (depth) {
        bool is_well = close_down_to(walk, depth);
        walk->depth = depth - 1;
        return is_well;
    }
    bool is_excused = is_among(name, RAW) || is_among(name, START_IS_OPTIONAL) || (walk->is_xml && is_among(name, VOID));
    return is_excused || add_fault(walk, tag->source.at, "</%U> closes nothing", name);
}

PyObject *walk_tags(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Span page;
    int is_xml;
    if (!PyArg_ParseTuple(arguments, "O&p", as_span, &page, &is_xml)) return NULL;
    Walk walk = {.page = page.at, .is_xml = is_xml, .steps = PyList_New(0)};
    Tag tag;
    bool is_well = walk.steps;
    while (is_well && walk.depth < DEEPEST && next_token(&page, &tag)) {
        if (!length(tag.name)) continue;
        if (!tag.is_closed) is_well = add(&walk, tag.source.at, PyUnicode_FromString("the page ends inside a tag"));
        else is_well = tag.is_end ? end(&walk, &tag) : start(&walk, &tag);
    }
    PyObject *result = NULL;
    if (is_well && walk.depth == DEEPEST) result = Py_NewRef(Py_None);
    else if (is_well && close_down_to(&walk, 0)) result = Py_NewRef(walk.steps);
    Py_XDECREF(walk.steps);
    return result;
}
